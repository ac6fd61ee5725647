#include "harness.h"

/* 1,024 paths, on which every byte stays open, and some only within a relation. */
TEST(open_bytes) {
    INPUT(uint8_t, bytes, [10]);
    int status = 0;
    IF(bytes[8] + bytes[9] > 100) { status++; }
    for (int i = 0; i < 9; i++) {
        IF(bytes[i] & 1 << i % 4) { status++; }
    }
    return status;
}

/* As when a message quotes the input before it is parsed: the status needs every byte to have been
 * printable at a fork that the program cannot see. */
TEST(quoted_then_parsed) {
    INPUT(uint8_t, bytes, [40]);
    int status = 0;
    chef_log_pc(1, 0);
    for (size_t i = 0; i < sizeof bytes; i++) {
        chef_enumerate(bytes[i] == '.');
    }
    for (size_t i = 0; i < sizeof bytes; i++) {
        chef_enumerate(bytes[i] >= ' ');
    }
    for (size_t i = 0; i < sizeof bytes; i++) {
        status += (int)chef_enumerate(bytes[i] >= ' ');
    }
    return status == sizeof bytes;
}

/* 4,096 paths, whose inputs differ in length. */
TEST(many_shapes) {
    INPUT(uint8_t, bytes, [12]);
    size_t count = 0;
    for (size_t i = 0; i < sizeof bytes; i++) {
        IF(bytes[i] == 'x') {
            chef_log_pc(100 + i, 0);
            count++;
        }
        chef_log_pc(1 + i, 0);
    }
    uint8_t more[16] = {0};
    chef_make_symbolic(more, count + 1, "more");
    return (int)count;
}

/* A path for each way to mark up to three of 48 bytes. The first paths leave many tickets each.
 * What comes of an input without a name is symbolic to the end of every path. */
TEST(few_marks) {
    INPUT(uint8_t, bytes, [48]);
    uint8_t unnamed = 0;
    int marks = 0;
    chef_log_pc(1, 0);
    chef_make_symbolic(&unnamed, sizeof unnamed, NULL);
    const volatile uint64_t stand_ins[] = {unnamed + 1000, unnamed * 256 + bytes[0] + bytes[1]};
    for (size_t i = 0; i < sizeof bytes && marks < 3; i++) {
        IF(bytes[i] == 'x') {
            chef_log_pc(2, 0);
            marks++;
        }
        chef_log_pc(3, 0);
    }
    if (!chef_is_symbolic_value(stand_ins[0]) || !chef_is_symbolic_value(stand_ins[1])) {
        chef_log_pc(4, 0);
        return -1;
    }
    return marks;
}

/* Each round makes a branch that the program cannot see, on a word too mixed to solve for. The
 * branch that it can see is easy by itself. */
TEST(easy_after_tangled) {
    INPUT(uint64_t, word, );
    uint64_t hash = word;
    chef_log_pc(1, 0);
    for (int round = 0; round < 40; round++) {
        hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9 + 1;
        chef_enumerate(hash >> 63);
    }
    chef_log_pc(2, 0);
    return (int)chef_enumerate(word * 3 == 0x0123456789abcdef);
}
