/* Its paths part and never meet. */
#include <stdlib.h>

#include "chef.h"

static volatile unsigned char bytes[2];

int main(void) {
    chef_make_symbolic((void *)bytes, sizeof bytes, "bytes");
    if (bytes[0] == 'a') {
        if (bytes[1] == 'x') {
            _Exit(1);
        }
        _Exit(2);
    }
    if (bytes[1] < 5) {
        _Exit(3);
    }
    _Exit(4);
}
