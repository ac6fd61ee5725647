/* One of three paths meets an instruction that the engine lacks; with an argument, all do. */
#include "chef.h"

__attribute__((noinline)) void exotic(void) {
    __asm__ __volatile__("vpconflictd %zmm1, %zmm2");
}

int main(int argc, char **argv) {
    (void)argv;
    if (argc > 1) {
        exotic();
    }
    unsigned char choice = 0;
    chef_make_symbolic(&choice, 1, "choice");
    chef_assume(choice < 3);
    const int value = (int)chef_enumerate(choice);
    if (value == 1) {
        exotic();
    }
    return value;
}
