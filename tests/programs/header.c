/* A correct program, with a block whose size is odd and whose header needs its alignment. */
#include <emmintrin.h>
#include <stdlib.h>

#include "chef.h"

struct named {
    volatile __m128i key;
    char name[];
};

int main(void) {
    char letter = 0;
    chef_make_symbolic(&letter, 1, "letter");
    struct named *volatile named = malloc(sizeof *named + 5);
    named->key = _mm_setzero_si128();
    free(named);
    return 0;
}
