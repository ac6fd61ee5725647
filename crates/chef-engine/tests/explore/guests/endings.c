#include <signal.h>
#include <stdlib.h>

#include "harness.h"

static volatile uint8_t cells[1 << 16];

TEST(division) {
    INPUT(int32_t, divisor, );
    volatile int quotient = 1000 / (divisor - 123456);
    (void)quotient;
    return 0;
}

/* Sixteen good addresses, and millions of wild ones once a rare condition holds. */
static uint64_t index_from_input(void) {
    INPUT(uint32_t, words, [2]);
    return (words[0] & 15) + (uint64_t)(words[1] == 0xc0ffee) * ((uint64_t)(words[0] | 1) << 36);
}

TEST(wild_read) {
    return cells[index_from_input()] & 0;
}

TEST(wild_write) {
    cells[index_from_input()] = 1;
    return 0;
}

TEST(wild_jump) {
    INPUT(uint32_t, word, );
    ((void (*)(void))(((uint64_t)word | 1) << 36))();
    __asm__ __volatile__("");
    return 0;
}

static void leave(int number) {
    _exit(number);
}

TEST(handled_wild_write) {
    signal(SIGSEGV, leave);
    cells[index_from_input()] = 1;
    return 0;
}

__attribute__((noinline)) static void give_up(void) {
    abort();
}

TEST(aborts) {
    INPUT(uint8_t, byte, );
    IF(byte == 'x') { give_up(); }
    return 0;
}

__attribute__((noinline)) static int descend(uint64_t depth) {
    volatile int frame[64] = {0};
    return depth ? descend(depth - 1) + frame[0] : 0;
}

TEST(stack_overflow) {
    INPUT(uint8_t, byte, );
    return descend(chef_enumerate(byte == '(') ? UINT64_MAX : 3);
}

__attribute__((noinline)) static void dispatch(uint64_t hlpc) {
    chef_log_pc(hlpc, 0);
}

/* 64 hangs that enter one nest of loops at different times, and 64 paths that end. */
TEST(hangs) {
    static const uint32_t lines[] = {10, 11, 12, 13, 14};
    chef_describe_code(100, 5, "script", lines);
    INPUT(uint8_t, byte, );
    uint64_t value = chef_enumerate(byte & 127);
    for (uint64_t i = 0; i <= value; i++) {
        dispatch(100);
    }
    while (value & 1) {
        dispatch(101);
        for (int i = 0; i < 5; i++) {
            dispatch(102);
            dispatch(103);
        }
        dispatch(104);
    }
    return 0;
}

TEST(unsupported_instruction) {
    INPUT(uint8_t, byte, );
    IF(byte == 7) { __asm__ __volatile__("vzeroupper"); }
    return 0;
}

TEST(denied_call) {
    INPUT(uint8_t, bytes, [2]);
    IF(bytes[0] == 1) {
        int child = fork();
        IF(bytes[1] == 1) { return child < 0 ? 2 : 9; }
        return 1;
    }
    return 0;
}
