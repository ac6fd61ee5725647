#include <string.h>

#include "harness.h"

TEST(three_bytes) {
    INPUT(uint8_t, bytes, [3]);
    int status = 0;
    for (int i = 0; i < 3; i++) {
        IF(bytes[i] > 'a' + i) { status |= 1 << i; }
    }
    return status;
}

TEST(contradiction) {
    INPUT(uint8_t, bytes, [2]);
    IF(bytes[0] < bytes[1]) {
        IF(bytes[1] <= *(volatile uint8_t *)bytes) { return 2; }
        return 1;
    }
    return 0;
}

TEST(product) {
    INPUT(uint32_t, words, [2]);
    IF(words[0] * 2654435761u + (words[1] ^ words[0] >> 7) * 40503u == 0xdeadbeef) {
        IF(words[1] == 77) { return 2; }
        return 1;
    }
    return 0;
}

TEST(table_read) {
    static uint8_t squares[256];
    for (int i = 0; i < 256; i++) {
        squares[i] = (uint8_t)(i * i + 1);
    }
    INPUT(uint8_t, bytes, [2]);
    IF(squares[bytes[0]] + squares[(bytes[0] + bytes[1]) & 255] == 27) { return 1; }
    return 0;
}

/* Two levels, as in Unicode's tables. Only 0x4142 leads to the last block's one entry. */
TEST(large_table) {
    static const uint8_t blocks[256] = {[0x07] = 1, [0x41] = 200};
    static const uint16_t entries[201 << 8] = {[1 << 8 | 0x42] = 3, [200 << 8 | 0x42] = 7};
    INPUT(uint16_t, code, );
    IF(entries[blocks[code >> 8] << 8 | (code & 255)] == 7) { return chef_enumerate(code == 0x4142) ? 1 : 2; }
    return 0;
}

/* Intervals cannot tell that the index does not wrap. */
TEST(table_by_difference) {
    static const uint8_t entries[1 << 17] = {[0x1234] = 7};
    INPUT(uint16_t, code, );
    INPUT(uint8_t, first, );
    IF(code < first) { return 2; }
    volatile uint32_t index = (uint32_t)code - first;
    IF(entries[index] == 7) { return chef_enumerate(code - first == 0x1234) ? 1 : 3; }
    return 0;
}

static int one(void) { return 1; }
static int two(void) { return 2; }
static int three(void) { return 3; }

TEST(jump_table) {
    static int (*volatile targets[8])(void) = {one, two, one, three, two, one, one, three};
    INPUT(uint8_t, byte, );
    return targets[byte % 8]();
}

TEST(symbolic_store) {
    volatile uint8_t cells[4] = {0};
    INPUT(uint8_t, byte, );
    cells[byte % 4] = 1;
    return cells[1] + 2 * cells[2] + 3 * cells[3];
}

TEST(library_comparison) {
    static int (*volatile compare)(const char *, const char *) = strcmp;
    INPUT(char, text, [6]);
    text[5] = 0;
    IF(compare(text, "chef!") == 0) { return 1; }
    return 0;
}

/* Eight native paths, of which the interpreted program can tell only two apart. */
TEST(high_level) {
    INPUT(uint8_t, bytes, [3]);
    int found = 0;
    chef_log_pc(1, 0);
    for (int i = 0; i < 3; i++) {
        IF(bytes[i] == '@') { found = 1; }
    }
    chef_log_pc(found ? 2 : 3, 0);
    return 0;
}

TEST(two_outcomes_on_one_path) {
    INPUT(uint8_t, byte, );
    chef_log_pc(1, 0);
    IF(byte == 9) { return 1; }
    return 0;
}

TEST(isolated_globals) {
    static volatile int visits;
    INPUT(uint8_t, byte, );
    IF(byte & 1) { visits += 1; }
    IF(byte & 2) { visits += 2; }
    return visits;
}

/* Enough work between forks for checkpoints, hot code and suspended turns. */
TEST(long_stretches) {
    INPUT(uint8_t, bytes, [4]);
    int status = 0;
    for (int i = 0; i < 4; i++) {
        for (volatile int spin = 0; spin < (i == 1 ? 4000000 : 30000); spin++) {
        }
        IF(bytes[i] + bytes[0] == 100 + 2 * i) { status |= 1 << i; }
    }
    return status;
}

/* One fork, and then on each side branches that are decided on the spot. */
TEST(implied_branches) {
    INPUT(uint8_t, bytes, [2]);
    const volatile uint8_t *again = bytes;
    IF(bytes[0] < 10) {
        IF(again[0] > 20) { return 2; }
        return 1;
    }
    IF(again[0] + again[1] < 10) { return 3; }
    const volatile int too_high = 300;
    IF(again[1] == too_high) { return 4; }
    return 0;
}
