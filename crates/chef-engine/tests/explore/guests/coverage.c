#include <stdlib.h>

#include "harness.h"

enum { PLAIN = 1, BRANCH };

/* Long enough for a checkpoint, and for the loop to be compiled. */
static void spin(uint64_t hlpc) {
    for (int i = 0; i < 50000; i++) {
        chef_log_pc(hlpc, PLAIN);
    }
}

/* Three branches in a row: eight paths over one small CFG. */
TEST(three_diamonds) {
    INPUT(uint8_t, bytes, [3]);
    int taken = 0;
    for (int i = 0; i < 3; i++) {
        spin(10 * i + 1);
        chef_log_pc(10 * i + 2, BRANCH);
        IF(bytes[i] == 'x') {
            chef_log_pc(10 * i + 3, PLAIN);
            taken |= 1 << i;
        }
    }
    chef_log_pc(99, PLAIN);
    return taken;
}

/* The first path to run HLPC 3 crashes, and the first to run HLPC 4 fails an assumption. */
TEST(first_visitors_are_lost) {
    INPUT(uint8_t, bytes, [2]);
    chef_log_pc(1, BRANCH);
    IF(bytes[0] == 1) {
        chef_log_pc(2, BRANCH);
        IF(bytes[1] == 1) { chef_log_pc(1, BRANCH); }
    }
    IF(bytes[0] == 2) {
        int survives = (int)chef_enumerate(bytes[1] == 1);
        chef_log_pc(3, PLAIN);
        if (!survives) {
            abort();
        }
        return 3;
    }
    IF(bytes[0] == 3) {
        int survives = (int)chef_enumerate(bytes[1] == 1);
        chef_log_pc(4, PLAIN);
        chef_assume(survives);
        return 4;
    }
    return 0;
}

/* Sixty instructions fork without end, and lead to no branch. One, before them, opens a ladder. */
TEST(ladder_and_swamp) {
    INPUT(uint8_t, rungs, [12]);
    INPUT(uint8_t, noise, [60]);
    int height = 0;
    chef_log_pc(1, BRANCH);
    IF(noise[0] & 1) { chef_log_pc(2, PLAIN); }
    for (; height < 12; height++) {
        chef_log_pc(100 + height, BRANCH);
        IF(rungs[height] != 'x') { break; }
    }
    for (int i = 1; i < 60; i++) {
        chef_log_pc(1000 + i, PLAIN);
        IF(noise[i] & 1) {}
    }
    return height;
}
