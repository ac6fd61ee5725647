/* The leading 128 bits of the powers of five, which are also those of the powers of ten. */
#ifndef CHEF_POWERS_OF_FIVE_H
#define CHEF_POWERS_OF_FIVE_H

#include <stdint.h>

#define LEAST_EXPONENT (-342)

static const struct {
    uint64_t high, low;
} powers_of_five[] = {
#include "powers_of_five.inc"
};

/* The floor of the binary logarithm of ten to `exponent`. */
static inline int binary_exponent(int exponent) { return 217706 * exponent >> 16; }

#endif
