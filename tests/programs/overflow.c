/* Its defaults write past the end of a block, and are far from the plainest input that does. */
#include <stdio.h>
#include <stdlib.h>

#include "chef.h"

int main(void) {
    unsigned char data[] = {1, 200, '#', 0};
    chef_make_symbolic(data, sizeof data, "data");
    volatile char *block = malloc(16);
    fputs("about to write\n", stderr);
    if (data[2] == '#') {
        block[data[1] >= 128 ? 16 : 0] = 1;
    }
    if (data[0] == 'a') {
        abort();
    }
    return 0;
}
