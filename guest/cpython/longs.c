/* Conversions to and from a symbolic int that fork on its size, and not on its bits. */

#include "module.h"

/* Private to the core. */
extern unsigned char _PyLong_DigitValue[256];

int chef_is_symbolic_long(PyLongObject *number) {
    PyObject *object = (PyObject *)number;
    return !chef_is_concrete((uint64_t)LONG_SHAPE(object)) ||
           chef_has_symbolic_byte(LONG_DIGITS(object), long_digit_count(object) * sizeof(digit));
}

long chef_count_numerals(PyLongObject *number, int bits) {
    const size_t last = chef_enumerate(long_digit_count((PyObject *)number)) - 1;
    const size_t below = last * PyLong_SHIFT;
    size_t count = below / bits + 1;
    while (count * bits < below + PyLong_SHIFT &&
           chef_branch(LONG_DIGITS(number)[last] >> (count * bits - below) != 0)) {
        count++;
    }
    return (long)count;
}

int chef_long_to_bytes(PyLongObject *number, unsigned char *bytes, size_t len, int is_little,
                       int is_signed) {
    PyObject *object = (PyObject *)number;
    const size_t digits = long_digits_to_read(object);
    const int is_negative = chef_branch(long_is_negative(object));
    const unsigned char sign = is_negative ? 0xff : 0;
    twodigits pending = 0;
    unsigned carry = (unsigned)is_negative, lost = 0;
    int pending_bits = 0;
    /* The two's complement, a byte at a time, until both the digits and the room have run out. */
    for (size_t at = 0, read = 0; at < len || 8 * at < digits * PyLong_SHIFT; at++) {
        if (pending_bits < 8) {
            const digit next = read < digits ? LONG_DIGITS(object)[read++] : 0;
            const digit sum = (is_negative ? next ^ PyLong_MASK : next) + carry;
            carry = sum >> PyLong_SHIFT;
            pending |= (twodigits)(sum & PyLong_MASK) << pending_bits;
            pending_bits += PyLong_SHIFT;
        }
        const unsigned char byte = (unsigned char)pending;
        pending >>= 8;
        pending_bits -= 8;
        if (at < len) {
            bytes[is_little ? at : len - 1 - at] = byte;
        }
        lost |= (byte ^ sign) & (at >= len ? 0xff : at + 1 == len && is_signed ? 0x80 : 0);
    }
    return chef_branch(lost == 0);
}

void chef_offer_plain_numeral(const char *text, size_t len, int base, int has_point) {
    /* Shorter text has few enough shapes to try them all. */
    const size_t shortest = 5;
    if (len < shortest || base < 2 || base > 36 || !chef_has_symbolic_byte(text, len)) {
        return;
    }
    int is_plain = 1;
    for (size_t i = 0; i < len; i++) {
        const unsigned char character = (unsigned char)text[i];
        is_plain &= (_PyLong_DigitValue[character] < base) | ((i == 0) & (character == '-')) |
                    (has_point & (character == '.'));
    }
    chef_branch(is_plain);
}
