/* libm's functions that round to a whole number, by conversions that intervals can follow. libm's
 * own mask the bits by the exponent. Like the byte loops, these also serve extension modules.
 *
 * Compile with -fno-builtin, or the compiler turns them back into calls. */

#include <math.h>

#include "chef_patch.h"

/* False of infinities and NaNs too. */
static int may_have_fraction(double x) { return chef_branch(__builtin_fabs(x) < 0x1p52); }

/* As in libm, a signalling NaN comes back quiet. */
static double quiet(double x) { return chef_branch(x != x) ? x + x : x; }

static double whole_size(double x) { return (double)(int64_t)__builtin_fabs(x); }

/* The whole part of `x`, one further from zero if `goes_outwards`. */
static double moved(double x, int goes_outwards) {
    return __builtin_copysign((double)((int64_t)__builtin_fabs(x) + goes_outwards), x);
}

double trunc(double x) { return may_have_fraction(x) ? moved(x, 0) : quiet(x); }

double floor(double x) { return may_have_fraction(x) ? moved(x, moved(x, 0) > x) : quiet(x); }

double ceil(double x) { return may_have_fraction(x) ? moved(x, moved(x, 0) < x) : quiet(x); }

double round(double x) {
    return may_have_fraction(x) ? moved(x, __builtin_fabs(x) - whole_size(x) >= 0.5) : quiet(x);
}

double modf(double x, double *whole) {
    *whole = trunc(x);
    if (may_have_fraction(x)) {
        return __builtin_copysign(__builtin_fabs(x) - whole_size(x), x);
    }
    return chef_branch(x != x) ? *whole : __builtin_copysign(0, x);
}
