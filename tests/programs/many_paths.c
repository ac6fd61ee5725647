/* 16,384 native paths, in pairs that the high-level program cannot tell apart. With an argument, the
 * paths whose first six bits are set crash. */
#include <stdlib.h>

#include "chef.h"

int main(int argc, char **argv) {
    unsigned char bytes[14] = {0};
    unsigned bits = 0;
    (void)argv;
    chef_make_symbolic(bytes, sizeof bytes, "bytes");
    for (unsigned i = 0; i < sizeof bytes; i++) {
        unsigned bit = (unsigned)chef_enumerate(bytes[i] > 'a');
        bits |= bit << i;
        chef_log_pc(2 * i + 1 + (i == 7 ? 0 : bit), 0);
    }
    if (argc > 1 && (bits & 63) == 63) {
        abort();
    }
    return 0;
}
