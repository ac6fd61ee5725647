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

/* `chef_is_symbolic`, cheaper for the single characters that parsers are made of. */
CHEF_INLINE int chef_has_symbolic_byte(const void *buf, size_t len) {
    return len == 1 ? !chef_is_concrete(*(const unsigned char *)buf) : chef_is_symbolic(buf, len);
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

#endif
