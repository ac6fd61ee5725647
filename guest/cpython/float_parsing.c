/* The float nearest to a symbolic decimal. dtoa.c corrects a guess with long integers, and forks at
 * each of their words. This is Eisel and Lemire's method, which Mushtak and Lemire have proved
 * exact for 19 digits. It forks only on how large the result is. */
#include <string.h>

#include "chef_cpython.h"
#include "powers_of_five.h"

#define GREATEST_EXPONENT 308
#define INFINITY_BITS ((uint64_t)0x7ff << 52)

static uint64_t nearest_bits(uint64_t digits, int exponent) {
    const int zeros = __builtin_clzll(digits), row = exponent - LEAST_EXPONENT;
    digits <<= zeros;
    unsigned __int128 product = (unsigned __int128)digits * powers_of_five[row].high;
    const uint64_t may_carry = -(uint64_t)((product >> 64 & 0x1ff) == 0x1ff);
    product += (uint64_t)((unsigned __int128)digits * powers_of_five[row].low >> 64) & may_carry;

    /* The mantissa, with one more bit to round by. */
    const uint64_t high = (uint64_t)(product >> 64);
    const int top = (int)(high >> 63), biased = binary_exponent(exponent) + 1086 + top - zeros;
    uint64_t mantissa = high >> (top + 9);
    if (chef_branch(biased <= 0)) {
        return chef_branch(biased <= -63) ? 0 : ((mantissa >> (1 - biased)) + 1) >> 1;
    }
    const uint64_t is_tie_above_even = ((uint64_t)product <= 1) & ((unsigned)(exponent + 4) <= 27) &
                                       ((mantissa & 3) == 1) & (mantissa << (top + 9) == high);
    mantissa = (mantissa + 1 - is_tie_above_even) >> 1;
    return ((uint64_t)(biased - 1) << 52) + mantissa;
}

int chef_decimal_to_float(uint64_t digits, int exponent, double *result) {
    if (chef_branch(exponent > GREATEST_EXPONENT)) {
        return 0;
    }
    const uint64_t bits = chef_branch(exponent < LEAST_EXPONENT) ? 0 : nearest_bits(digits, exponent);
    memcpy(result, &bits, sizeof bits);
    return chef_branch(bits < INFINITY_BITS);
}
