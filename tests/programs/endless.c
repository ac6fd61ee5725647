/* More paths than any run has time for, each of them short. With an argument, each also writes to
 * all of that many pages before its branches, which makes its checkpoints large. */
#include <stdlib.h>

#include "chef.h"

static volatile char pages[1 << 16][4096];
static volatile unsigned char count;

int main(int argc, char **argv) {
    const int dirty = argc > 1 ? atoi(argv[1]) : 0;
    unsigned char bits[48] = {0};
    chef_make_symbolic(bits, sizeof bits, "bits");
    for (size_t i = 0; i < sizeof bits; i++) {
        for (int page = 0; page < dirty; page++) {
            for (size_t at = i; at < sizeof *pages; at += 64) {
                pages[page][at] = (char)(count + 1);
            }
        }
        if (bits[i] & 1) {
            count++;
        }
    }
    return count;
}
