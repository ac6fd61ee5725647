/* Writes a symbolic integer as text, with one path for each sign and printed length. libc would
 * look each digit up in a table, and fork on its address. */

#include <stdio.h>
#include <string.h>

#include "chef_patch.h"

static uint64_t base_of(char conversion) {
    if (chef_branch((conversion | 0x20) == 'x')) {
        return 16;
    }
    return chef_branch(conversion == 'o') ? 8 : 10;
}

/* How many digits a number has at least, with the zeros that `format` puts before it. */
static int least_digits(char *buffer, const char *format, int is_negative) {
    if (strchr(format, '#') != NULL) {
        return 1;
    }
    sprintf(buffer, format, is_negative ? -1LL : 1LL);
    const char *one = strrchr(buffer, '1'), *first = one;
    /* The zeros of a field follow the text before the conversion, which holds no other `%`. */
    while (first > buffer + (strchr(format, '%') - format) && first[-1] == '0') {
        first--;
    }
    return (int)(one - first) + 1;
}

int chef_write_integer(char *buffer, const char *format, long long value) {
    if (chef_is_concrete((uint64_t)value)) {
        return sprintf(buffer, format, value);
    }
    /* With a precision or a `#`, zero is laid out unlike the other digits. */
    if (strpbrk(format, ".#") != NULL && chef_branch(value == 0)) {
        return sprintf(buffer, format, 0LL);
    }
    const char conversion = format[strlen(format) - 1];
    const int is_negative = chef_branch(((conversion == 'd') | (conversion == 'i')) & (value < 0));
    const uint64_t base = base_of(conversion);
    uint64_t rest = is_negative ? -(uint64_t)value : (uint64_t)value, weight = 1;
    uint64_t sample = 1;
    int count = least_digits(buffer, format, is_negative);
    for (int digits = 1; weight <= UINT64_MAX / base; digits++) {
        weight *= base;
        if (digits == count) {
            if (!chef_branch(rest >= weight)) {
                break;
            }
            sample = weight;
            count++;
        }
    }

    /* libc lays out a concrete number of the same shape, whose digits are then replaced. */
    const int len = sprintf(buffer, format, (long long)(is_negative ? -sample : sample));
    char *end = buffer + len;
    while (end[-1] == ' ') {
        end--;
    }
    const unsigned to_letters = base == 16 ? (conversion == 'x' ? 'a' : 'A') - ('9' + 1) : 0;
    for (char *place = end - 1; place >= end - count; place--, rest /= base) {
        const unsigned digit = (unsigned)(rest % base);
        *place = (char)('0' + digit + (to_letters & -((digit + 6) >> 4)));
    }
    return len;
}
