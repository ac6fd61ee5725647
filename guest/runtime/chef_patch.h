/* What patches to any interpreter have in common: small idioms on top of chef.h. */
#ifndef CHEF_PATCH_H
#define CHEF_PATCH_H

#include "chef.h"

/* Turns off a fast path that forks on something the interpreted program cannot see. */
#define CHEF_FAST_PATHS 0

/* Forks here and returns a concrete 0 or 1. Left alone, the compiler may use cmov, which makes a
 * symbolic pointer or size, or reuse the symbolic register whose value it has just learnt. */
CHEF_INLINE int chef_branch(int condition) {
    int result;
    if (condition) {
        __asm__ __volatile__("movl $1, %0" : "=r"(result));
    } else {
        __asm__ __volatile__("movl $0, %0" : "=r"(result));
    }
    return result;
}

/* The empty asm keeps the compiler from moving a test of `value` ahead of this one. */
CHEF_INLINE int chef_is_concrete(uint64_t value) {
    if (chef_is_symbolic_value(value)) {
        return 0;
    }
    __asm__ __volatile__("");
    return 1;
}

/* Whether `value` is non-zero for every input. Never forks. */
CHEF_INLINE int chef_is_surely(uint64_t value) {
    return chef_is_concrete(value) && value != 0;
}

/* `chef_is_symbolic`, cheaper for short text, since it stays in compiled code. */
CHEF_INLINE int chef_has_symbolic_byte(const void *buf, size_t len) {
    const size_t longest = 64;
    if (!chef_is_concrete(len) || len > longest) {
        return chef_is_symbolic(buf, len);
    }
    for (size_t i = 0; i < len; i++) {
        if (!chef_is_concrete(((const unsigned char *)buf)[i])) {
            return 1;
        }
    }
    return 0;
}

/* A concrete size to allocate in place of `size`. A large one is exact, since a bound could
 * exhaust memory where the real size would not. */
CHEF_INLINE size_t chef_allocation_size(size_t size) {
    const size_t cap = 64 * 1024;
    if (chef_is_concrete(size)) {
        return size;
    }
    return size <= cap ? chef_upper_bound(size) : chef_enumerate(size);
}

/* Makes `buf` concrete without losing inputs: there is one path for each content. */
CHEF_INLINE void chef_enumerate_bytes(void *buf, size_t len) {
    unsigned char *bytes = buf;
    for (size_t i = 0; i < len; i++) {
        bytes[i] = (unsigned char)chef_enumerate(bytes[i]);
    }
}

/* Whether two buffers are equal, as a value that may be symbolic. Never forks: only a concrete
 * difference ends the loop early. */
CHEF_INLINE int chef_equal_value(const void *a, const void *b, size_t len) {
    const unsigned char *left = a, *right = b;
    unsigned difference = 0;
    for (size_t i = 0; i < len; i++) {
        unsigned here = left[i] ^ right[i];
        if (chef_is_surely(here)) {
            return 0;
        }
        difference |= here;
    }
    return difference == 0;
}

/* Whether two buffers are equal, with one fork at most. */
CHEF_INLINE int chef_equal(const void *a, const void *b, size_t len) {
    return chef_branch(chef_equal_value(a, b, len));
}

/* Whether `needle` occurs in `haystack`, with one fork at most. Lengths count units of `width`
 * bytes. */
CHEF_INLINE int chef_occurs(const void *haystack, size_t haystack_len, const void *needle,
                            size_t needle_len, size_t width) {
    int found = 0;
    for (size_t i = 0; i + needle_len <= haystack_len; i++) {
        int here = chef_equal_value((const char *)haystack + i * width, needle, needle_len * width);
        if (chef_is_surely(here)) {
            return 1;
        }
        found |= here;
    }
    return chef_branch(found);
}

/* Concrete bytes, gathered so that a symbolic one is tested against them all in a few steps. */
struct chef_byte_set {
    uint64_t words[4];
};

/* Adds `value` if it is a concrete byte, and says whether it was. */
CHEF_INLINE int chef_set_add(struct chef_byte_set *set, uint32_t value) {
    if (!chef_is_concrete(value) || value > 255) {
        return 0;
    }
    set->words[value / 64] |= (uint64_t)1 << value % 64;
    return 1;
}

/* Whether `value` is a member, as a value that may be symbolic. Never forks. */
CHEF_INLINE int chef_set_has(const struct chef_byte_set *set, uint32_t value) {
    uint64_t found = 0;
    for (uint32_t i = 0; i < 4; i++) {
        if (set->words[i] != 0) {
            found |= (value / 64 == i) & set->words[i] >> value % 64;
        }
    }
    return (int)found;
}

/* write_integer.c: `sprintf` for a format that ends in its one conversion, of an integer. */
int chef_write_integer(char *buffer, const char *format, long long value);

/* How many bytes hold `value`. The fewer an input has, the less often the engine needs its solver. */
CHEF_INLINE size_t chef_bytes_for(uint64_t value) {
    size_t width = 1;
    while (width < sizeof value && value >> (8 * width) != 0) {
        width++;
    }
    return width;
}

/* One path for each length, from an input that tests leave out: the value shows it. */
CHEF_INLINE size_t chef_choose_length(size_t first, size_t min, size_t max) {
    size_t extra = first - min;
    if (min < max) {
        chef_make_input(&extra, chef_bytes_for(max - min), NULL, CHEF_BYTES);
        chef_assume(extra <= max - min);
    }
    return min + chef_enumerate(extra);
}

/* An input from `min` to `max`, both included, in as few bytes as hold them. */
CHEF_INLINE int64_t chef_make_integer(const char *name, int64_t first, int64_t min, int64_t max) {
    const size_t width = chef_bytes_for((uint64_t)(max > ~min ? max : ~min) << 1);
    const int spare_bits = 64 - 8 * (int)width;
    uint64_t raw = (uint64_t)first << spare_bits >> spare_bits;
    chef_make_input(&raw, width, name, CHEF_INTEGER);
    /* A range such as 0 to 255 has a byte just for the sign. Fixing it leaves a smaller input. */
    if (min >= 0 && max >> (8 * (width - 1)) == 0) {
        volatile unsigned char *sign = (unsigned char *)&raw + width - 1;
        chef_assume(*sign == 0);
        *sign = 0;
    }
    const int64_t value = (int64_t)(raw << spare_bits) >> spare_bits;
    if (min > INT64_MIN >> spare_bits) {
        chef_assume(value >= min);
    }
    if (max < INT64_MAX >> spare_bits) {
        chef_assume(value <= max);
    }
    return value;
}

#endif
