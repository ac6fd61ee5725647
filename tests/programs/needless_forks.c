/* An interpreter's instruction with a fast path that the program cannot see, and then one that it
 * can. */
#include "chef.h"
#include "runtime/chef_patch.h"

static volatile int table[256];

__attribute__((noinline)) static void fast_path(unsigned char byte) {
    table[0] = chef_branch(byte < 10); /* needless */
}

int main(void) {
    unsigned char bytes[3] = {0};
    chef_make_symbolic(bytes, sizeof bytes, "bytes");
    chef_log_pc(1, 0);
    fast_path(bytes[0]);
    table[bytes[1] & 3] = 1; /* pointer */
    chef_log_pc(2 + chef_branch(bytes[2] == 'x'), 0); /* useful */
    return 0;
}
