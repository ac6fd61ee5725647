/* Knows nothing of chef.h, and reads one byte too far if its input begins with `!`. */
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    char *volatile text = calloc(5, 1);
    return text[getchar() == '!' ? 5 : 4] & 1;
}
