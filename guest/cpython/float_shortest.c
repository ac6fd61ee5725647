/* The shortest decimal that reads back as a given float, by Giulietti's Schubfach method. It takes
 * three multiplications, and never forks. */
#include <string.h>

#include "chef_cpython.h"
#include "powers_of_five.h"

#define FRACTION_BITS 52

/* The top word of `number` times a power of ten, made odd if the product is not whole. */
static uint64_t scale(uint64_t number, int exponent) {
    const int row = exponent - LEAST_EXPONENT;
    /* The method needs the power rounded up. No row's low word is all ones. */
    const unsigned __int128 low = (unsigned __int128)number * (powers_of_five[row].low + 1);
    const unsigned __int128 product =
        (unsigned __int128)number * powers_of_five[row].high + (uint64_t)(low >> 64);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

uint64_t chef_shortest_decimal(double x, int *exponent) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    const int biased = (int)(bits >> FRACTION_BITS), is_normal = biased > 0;
    const uint64_t fraction = bits & (((uint64_t)1 << FRACTION_BITS) - 1);
    const uint64_t mantissa = fraction | (uint64_t)is_normal << FRACTION_BITS;
    const int twos = biased - is_normal - 1074;
    /* The float below a power of two is half as far away as the one above. */
    const int is_lopsided = (fraction == 0) & (biased > 1);
    /* In units of 2^-22: the decimal logarithms of 2 and of 4/3. */
    const int tens = (twos * 1262611 - is_lopsided * 524031) >> 22;
    const int shift = twos + binary_exponent(-tens) + 1;

    /* In quarters of the last digit: the float, and the least and most that round to it. */
    const uint64_t middle = scale(4 * mantissa << shift, -tens), is_odd = mantissa & 1;
    const uint64_t least = scale((4 * mantissa - 2 + is_lopsided) << shift, -tens) + is_odd;
    const uint64_t most = scale((4 * mantissa + 2) << shift, -tens) - is_odd;

    const uint64_t below = middle / 4, ten_below = below / 10 * 10;
    const uint64_t is_nearer_above = middle % 4 + below % 2 > 2;
    const uint64_t nearest =
        below + ((least > 4 * below) | (is_nearer_above & (4 * below + 4 <= most)));
    /* At most one multiple of ten is in the range, and it has a digit less. */
    const uint64_t has_ten_above = 4 * ten_below + 40 <= most;
    const uint64_t is_shorter = -((below >= 10) & ((least <= 4 * ten_below) | has_ten_above));
    *exponent = tens;
    return ((ten_below + 10 * has_ten_above) & is_shorter) | (nearest & ~is_shorter);
}
