/* Lets one program hold many tests. A test's result is the program's exit status. */
#ifndef HARNESS_H
#define HARNESS_H

#include <unistd.h>

#include "chef.h"

#define TEST(name)                                                 \
    __attribute__((noinline)) static int name(void);               \
    __attribute__((constructor)) static void declare_##name(void) { \
        if (chef_begin_test(#name)) {                              \
            _exit(name());                                         \
        }                                                          \
    }                                                              \
    static int name(void)

/* Declares a variable that starts as zeros and is an input. */
#define INPUT(type, name, shape) \
    type name shape = {0};       \
    chef_make_symbolic(&name, sizeof name, #name)

/* A branch that the compiler cannot turn into arithmetic. */
#define IF(condition) if (chef_enumerate(!!(condition)))

int main(void) {
    return 0;
}

#endif
