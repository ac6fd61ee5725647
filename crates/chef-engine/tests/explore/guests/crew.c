#include <stdio.h>

#include "harness.h"

/* Four diamonds in the high-level CFG, between decisions of every kind that a parcel must pin. */
TEST(every_decision) {
    INPUT(uint8_t, bytes, [7]);
    int sides = 0;
    chef_assume(bytes[4] > 9);
    uint64_t bound = chef_upper_bound(bytes[4] % 50);
    for (int i = 0; i < 4; i++) {
        chef_log_pc(10 * i + 1, 0);
        /* The operands of the sum come into a pool in either order, depending on the path. */
        int other = sides & 1 ? 5 : 6;
        IF((uint8_t)(bytes[other] * 3 + bytes[11 - other] * 5 + bytes[i]) > bound) {
            sides |= 1 << i;
        }
        chef_log_pc(10 * i + 2 + (sides >> i & 1), 0);
    }
    chef_log_pc(99, 0);
    return sides + 16 * (int)chef_enumerate(bytes[4] % 3);
}

/* 4,096 paths, each of which leaves up to 12 tickets. */
TEST(wide) {
    INPUT(uint8_t, bytes, [12]);
    int ones = 0;
    for (int i = 0; i < 12; i++) {
        IF(bytes[i] & 1) { ones++; }
    }
    return ones;
}

/* The first path leaves two tickets. All that lies behind one of them is a single high-level path,
 * and behind the other every path is new. */
TEST(desert_and_orchard) {
    INPUT(uint8_t, bytes, [42]);
    int is_orchard = 0;
    IF(bytes[0]) { is_orchard = 1; }
    else IF(!bytes[1]) { return 0; }
    chef_log_pc(1, 0);
    for (int i = 2; i < 42; i++) {
        IF(bytes[i] & 1) {
            if (is_orchard) {
                chef_log_pc(i, 0);
            }
        }
    }
    return 0;
}

/* Its conditions depend on a file that it reads at start-up. */
static uint8_t threshold;

__attribute__((constructor(101))) static void read_threshold(void) {
    FILE *file = fopen("threshold", "r");
    threshold = file ? (uint8_t)fgetc(file) : 0;
}

TEST(reads_a_file) {
    INPUT(uint8_t, bytes, [6]);
    int status = 0;
    for (int i = 0; i < 6; i++) {
        IF(bytes[i] > threshold) { status |= 1 << i; }
    }
    return status;
}
