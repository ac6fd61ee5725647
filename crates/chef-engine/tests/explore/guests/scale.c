#include <stdlib.h>
#include <string.h>

#include "harness.h"

/* Builds an expression that is 200,000 operators deep, over one byte or over two. */
static int deep(int is_mixed) {
    INPUT(uint8_t, bytes, [2]);
    uint32_t hash = bytes[0], other = is_mixed ? bytes[1] : 5;
    for (int i = 0; i < 50000; i++) {
        hash = (hash ^ hash >> 3) * 31 + other;
    }
    IF(hash & 64) { return 1; }
    return 0;
}

TEST(deep_over_one_byte) { return deep(0); }
TEST(deep_over_two_bytes) { return deep(1); }

/* A path with 20,000 decisions. */
TEST(long_history) {
    static uint8_t bytes[20000];
    chef_make_symbolic(bytes, sizeof bytes, "bytes");
    for (size_t i = 0; i < sizeof bytes; i++) {
        IF(bytes[i] == 'x') { return 1; }
    }
    return 0;
}

TEST(too_much_input) {
    static uint8_t bytes[(1 << 20) + 1];
    chef_make_symbolic(bytes, sizeof bytes, "bytes");
    return 0;
}

/* One branch that no solver can take, before 64 easy paths. */
TEST(hopeless_branch) {
    INPUT(uint64_t, words, [2]);
    uint64_t hash = words[0];
    for (int i = 0; i < 12; i++) {
        hash = (hash ^ hash >> 29) * (hash | 1) + words[0];
    }
    IF(hash == 0x0123456789abcdef) { return 100; }
    return (int)chef_enumerate(words[1] & 63);
}

TEST(endless_expression) {
    INPUT(uint32_t, word, );
    IF(word == 5) { return 5; }
    for (uint32_t total = 1;; total = total * 31 + word) {
        __asm__ __volatile__("" : "+r"(total));
    }
}

/* One path takes all the memory that it can get. Eight others take a little, in different places. */
TEST(hungry_path) {
    static volatile char pool[8][4 << 20];
    INPUT(uint8_t, byte, );
    while (chef_enumerate(byte == 0)) {
        void *volatile block = malloc(1 << 20);
        memset(block, 1, 1 << 20);
    }
    int slot = (int)chef_enumerate(byte % 8), seen = 0;
    for (size_t i = 0; i < sizeof pool[0]; i += 64) {
        seen |= pool[slot][i];
        pool[slot][i] = 1;
    }
    return seen ? 99 : slot;
}
