/* The decimal digits of a symbolic float. dtoa.c works in integers of any size, and forks on the
 * exponent, on each word and on each digit. Most floats need only a few exact float operations. */
#include "chef_cpython.h"

/* Integers below this are exact, and as decimals they round to different floats. */
#define MOST_DIGITS 15
#define LIMIT 1e15
/* The powers of ten that a float holds exactly. */
#define MOST_PLACES 22

enum { SHORTEST = 0, SIGNIFICANT = 2, AFTER_THE_POINT = 3 };

static double ten_to(int power) {
    double result = 1;
    while (power-- > 0) {
        result *= 10;
    }
    return result;
}

/* For 0 <= x < LIMIT. A tie goes to the even one. */
static double nearest_whole(double x) { return x + 0x1p52 - 0x1p52; }

static double upper_half(double x) {
    double spread = x * (0x1p27 + 1);
    return spread - (spread - x);
}

/* The exact product less its rounded value, by Dekker's method. */
static double product_error(double a, double b) {
    double a_high = upper_half(a), a_low = a - a_high, b_high = upper_half(b), b_low = b - b_high;
    return a_high * b_high - a * b + a_high * b_low + a_low * b_high + a_low * b_low;
}

/* The whole number nearest to the exact product. Rounding the product first matters only if that
 * makes it a tie. */
static double round_product(double x, double scale) {
    double product = x * scale, whole = nearest_whole(product);
    double error = product_error(x, scale), rest = product - whole;
    /* One path, since a tie is a rare condition that later ones, such as on x's bits, may need. */
    if (chef_branch(((rest != 0.5) | (error <= 0)) & ((rest != -0.5) | (error >= 0)))) {
        return whole;
    }
    return product + rest;
}

/* Writes the `count` digits of `rest` without its last zeros, and returns how many are left. */
static int write_numerals(uint64_t rest, int count, char *digits) {
    for (int at = count - 1; at >= 0; at--, rest /= 10) {
        digits[at] = (char)('0' + rest % 10);
    }
    while (count > 1 && chef_branch(digits[count - 1] == '0')) {
        count--;
    }
    digits[count] = '\0';
    return count;
}

/* Writes `whole` / 10^`places`. */
static int write_digits(double whole, int places, char *digits, int *point) {
    int count = 0;
    while (chef_branch(whole >= ten_to(count))) {
        count++;
    }
    *point = count - places;
    return write_numerals((uint64_t)(int64_t)whole, count, digits);
}

static int write_shortest(double x, char *digits, int *point) {
    int exponent, count = 17;
    const uint64_t whole = chef_shortest_decimal(x, &exponent);
    while (chef_branch(whole < (uint64_t)ten_to(count - 1))) {
        count--;
    }
    *point = count + exponent;
    return write_numerals(whole, count, digits);
}

int chef_float_digits(double x, int mode, int wanted, char digits[static 18], int *point) {
    if (mode == AFTER_THE_POINT && wanted >= 0 && wanted <= MOST_PLACES &&
        chef_branch(x * ten_to(wanted) < LIMIT)) {
        return write_digits(round_product(x, ten_to(wanted)), wanted, digits, point);
    }
    if (mode == SIGNIFICANT && wanted >= 1 && wanted <= MOST_DIGITS &&
        chef_branch(x < ten_to(wanted))) {
        for (int places = 0; places <= MOST_PLACES; places++) {
            if (chef_branch(x * ten_to(places) >= ten_to(wanted - 1))) {
                return write_digits(round_product(x, ten_to(places)), places, digits, point);
            }
        }
    }
    for (int places = 0; mode == SHORTEST && places <= MOST_PLACES; places++) {
        double scale = ten_to(places), whole = nearest_whole(x * scale);
        if (!chef_branch(x * scale < LIMIT)) {
            break;
        }
        /* A division of exact operands rounds as reading the decimal does. */
        if (chef_branch(whole / scale == x)) {
            return write_digits(whole, places, digits, point);
        }
    }
    return mode == SHORTEST ? write_shortest(x, digits, point) : -1;
}
