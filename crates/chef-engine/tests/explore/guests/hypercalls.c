#include <stdlib.h>

#include "harness.h"

TEST(assumes) {
    INPUT(uint8_t, byte, );
    chef_assume((byte > 250) & (byte != 253));
    return (int)chef_enumerate(byte);
}

TEST(concretizes) {
    INPUT(uint8_t, bytes, [2]);
    chef_concretize(bytes, 1);
    IF(bytes[0] == 5) { return 9; }
    return chef_is_symbolic(bytes, 1) + 2 * chef_is_symbolic(bytes, 2);
}

TEST(bounds) {
    INPUT(uint8_t, bytes, [2]);
    chef_assume(bytes[0] + bytes[1] <= 40);
    return (int)chef_upper_bound(3 * bytes[0] + bytes[1]);
}

TEST(ends_early) {
    INPUT(uint8_t, byte, );
    chef_end_symbolic();
    return (int)chef_enumerate(byte);
}

/* The line is logged before the fork, and before a checkpoint. */
TEST(logs_its_input) {
    INPUT(char, text, [2]);
    chef_report(CHEF_LOG, text, 1 + (text[0] == 'a'));
    for (volatile int spin = 0; spin < 100000; spin++) {
    }
    IF((text[0] == 'a') & (text[1] == 'b')) { return 1; }
    return 0;
}

/* Makes the call that the environment names, with arguments from a list of awkward values. */
TEST(any_call) {
    static char buffer[64] = "name";
    const uint64_t values[] = {0, 3, (uint64_t)buffer, (uint64_t)1 << 34, UINT64_MAX - 2};
    uint64_t choice = strtoul(getenv("CHOICE"), NULL, 10), result = 0, argument[4];
    for (int i = 0; i < 4; i++, choice /= 5) {
        argument[i] = values[choice % 5];
    }
    INPUT(uint8_t, byte, );
#define CASE(number)                                                                   \
    case number:                                                                       \
        CHEF_CALL(number, result, argument[0], argument[1], argument[2], argument[3]); \
        break;
    switch (choice) {
        CASE(3) CASE(4) CASE(6) CASE(7) CASE(10) CASE(12) CASE(13) CASE(15)
    }
    return 0;
}

TEST(float_and_bool) {
    double number = 0;
    uint8_t flag = 0;
    chef_make_input(&number, sizeof number, "number", CHEF_FLOAT);
    chef_make_input(&flag, sizeof flag, "flag", CHEF_BOOL);
    IF(number == -2.5) { return 10 + (int)chef_enumerate(flag); }
    IF(number != number) { return 20; }
    return 0;
}
