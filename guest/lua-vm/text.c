/* Stand-ins for libc's strcoll, strtod and printf on symbolic data, where those fork on how they
 * work rather than on what they return. */

#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "chef_lua.h"

/* A double holds every integer of this many digits, and each of these powers, exactly. One product
 * or quotient of the two is therefore rounded as strtod rounds. */
#define EXACT_DIGITS 15
#define EXACT_POWER 22
static const double powers_of_ten[EXACT_POWER + 1] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
};
#define LONGEST_NUMERAL 200

static int uses_c_locale(int category) {
    return strcmp(setlocale(category, NULL), "C") == 0;
}

int chef_compare_text(const char *left, size_t left_len, const char *right, size_t right_len,
                      int *order) {
    const size_t common = left_len < right_len ? left_len : right_len;
    if (!(chef_is_symbolic(left, left_len) || chef_is_symbolic(right, right_len)) ||
        !uses_c_locale(LC_COLLATE)) {
        return 0;
    }
    int result = 0, undecided = -1;
    for (size_t i = 0; i < common && !chef_is_surely(undecided == 0); i++) {
        const int difference = (unsigned char)left[i] - (unsigned char)right[i];
        result |= difference & undecided;
        undecided &= -(difference == 0);
    }
    *order = result | (((left_len > right_len) - (left_len < right_len)) & undecided);
    return 1;
}

int chef_write_float(char *buffer, double *number) {
    uint64_t bits;
    memcpy(&bits, number, sizeof bits);
    if (chef_is_concrete(bits)) {
        return 0;
    }
    /* "%.14g" shows these as integers, but for the sign of -0. */
    const long long whole = (long long)*number;
    if (chef_branch((*number > -1e14) & (*number < 1e14) & ((double)whole == *number) &
                    (bits != (uint64_t)1 << 63))) {
        return chef_write_integer(buffer, "%lld", whole);
    }
    bits = chef_enumerate(bits);
    memcpy(number, &bits, sizeof bits);
    return 0;
}

static int is_digit(char letter) {
    return chef_branch((unsigned char)(letter - '0') < 10);
}

static const char *skip_spaces(const char *text) {
    while (chef_branch((*text == ' ') | ((unsigned char)(*text - '\t') < 5))) {
        text++;
    }
    return text;
}

/* 1 after a minus sign, as a value that may be symbolic. */
static int read_sign(const char **text) {
    const int is_minus = **text == '-';
    *text += chef_branch(is_minus | (**text == '+'));
    return is_minus;
}

/* Appends the digits to `value`, and returns how many there were. */
static int read_digits(const char **text, uint64_t *value) {
    int count = 0;
    for (; is_digit(**text); (*text)++, count++) {
        *value = *value * 10 + (uint64_t)(**text - '0');
    }
    return count;
}

/* One path for each text, since strtod's long arithmetic would defeat the solver. */
static int read_by_enumeration(const char *start, const char *end, double *number) {
    char copy[LONGEST_NUMERAL + 1] = "";
    if (end - start > LONGEST_NUMERAL) {
        return 0;
    }
    chef_enumerate_bytes(memcpy(copy, start, (size_t)(end - start)), (size_t)(end - start));
    *number = strtod(copy, NULL);
    return 1;
}

static int is_concrete_text(const char *text) {
    while (chef_is_surely((unsigned char)*text)) {
        text++;
    }
    return chef_is_concrete((unsigned char)*text);
}

int chef_read_float(const char *text, double *number, const char **end) {
    if (is_concrete_text(text) || !uses_c_locale(LC_NUMERIC)) {
        return 0;
    }
    const char *start = text = skip_spaces(text);
    const uint64_t sign = (uint64_t)read_sign(&text) << 63;
    uint64_t digits = 0, exponent = 0;
    const int whole_count = read_digits(&text, &digits);
    if (whole_count == 1 && chef_branch((text[-1] == '0') & ((*text | 0x20) == 'x'))) {
        return 0;
    }
    text += chef_branch(*text == '.');
    const int fraction_count = read_digits(&text, &digits);
    *end = NULL;
    if (whole_count + fraction_count == 0) {
        return 1;
    }
    int64_t power = -fraction_count;
    int exponent_count = 0;
    if (chef_branch((*text | 0x20) == 'e')) {
        text++;
        const uint64_t minus = -(uint64_t)read_sign(&text);
        exponent_count = read_digits(&text, &exponent);
        if (exponent_count == 0) {
            return 1;
        }
        power = (int64_t)((uint64_t)power + ((exponent ^ minus) - minus));
    }
    const char *after = skip_spaces(text);
    if (chef_branch(*after != 0)) {
        return 1;
    }
    *end = after;
    if (whole_count + fraction_count > EXACT_DIGITS || exponent_count > EXACT_DIGITS ||
        chef_branch((uint64_t)(power + EXACT_POWER) > 2 * EXACT_POWER)) {
        return read_by_enumeration(start, text, number);
    }
    double size = (double)(int64_t)digits;
    if (chef_branch(power < 0)) {
        size /= powers_of_ten[-power];
    } else if (exponent_count > 0) {
        size *= powers_of_ten[power];
    }
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    bits |= sign;
    memcpy(number, &bits, sizeof bits);
    return 1;
}
