#include <assert.h>
#include <stdlib.h>

#include "harness.h"

/* Keeps the compiler from turning a branch into arithmetic. */
#define BARRIER __asm__ volatile("")

static int count_letters(const uint8_t *bytes, int length) {
    int count = 0;
    for (int i = 0; i < length; i++) {
        if (bytes[i] == 'B') {
            BARRIER;
            count++;
        }
    }
    return count;
}

TEST(one_count_fails) {
    INPUT(uint8_t, bytes, [40]);
    assert(count_letters(bytes, sizeof bytes) != 29);
    return 0;
}

TEST(one_count_divides_by_zero) {
    INPUT(uint8_t, bytes, [40]);
    volatile int quotient = 100 / (count_letters(bytes, sizeof bytes) - 31);
    (void)quotient;
    return 0;
}

TEST(six_letters) {
    INPUT(uint8_t, bytes, [6]);
    volatile int count = count_letters(bytes, sizeof bytes);
    (void)count;
    return 0;
}

TEST(eighteen_letters) {
    INPUT(uint8_t, bytes, [18]);
    volatile int count = count_letters(bytes, sizeof bytes);
    (void)count;
    return 0;
}

/* Every later branch depends on `first`. */
TEST(hot_index) {
    INPUT(uint8_t, bytes, [1]);
    static volatile uint8_t text[] = "a fixed text";
    int first = 0;
    if (bytes[0] == 'n') {
        BARRIER;
        first = 2;
    }
    while (text[first] != 0) {
        first++;
    }
    return 0;
}

/* An interpreter with an instruction that changes case, and one that looks at the result. */
TEST(upper) {
    INPUT(uint8_t, text, [32]);
    chef_log_pc(1, 1);
    for (unsigned i = 0; i < sizeof text; i++) {
        if (text[i] >= 'a' && text[i] <= 'z') {
            BARRIER;
            text[i] -= 32;
        }
    }
    chef_log_pc(2, 2);
    if (text[3] == 'Q') {
        chef_log_pc(3, 3);
    } else {
        chef_log_pc(4, 3);
    }
    chef_log_pc(5, 4);
    return 0;
}

/* The first two bytes have one value each, but stay symbolic in memory. */
TEST(table_of_pinned_bytes) {
    INPUT(uint8_t, input, [5]);
    const volatile uint8_t *bytes = input;
    if (bytes[0] != 'a' || bytes[1] != 'b') {
        return 0;
    }
    volatile int by_one = 1, by_two = 1;
    if (bytes[2] == 7) {
        by_one = bytes[bytes[3] & 1];
        by_two = bytes[(bytes[3] ^ bytes[4]) & 1];
    }
    return by_one == 'b' && by_two == 'a' ? 2 : by_one == 0 || by_two == 0 ? 3 : 1;
}
