/* Conditions on strings, through libc, and on an int. */
#include <stdlib.h>
#include <string.h>

#include "chef.h"

int main(void) {
    char word[] = "GEX", digits[] = "300";
    int n = 45;
    chef_make_symbolic(word, 3, "word");
    chef_make_symbolic(digits, 3, "digits");
    chef_make_symbolic(&n, sizeof n, "n");
    if (strcmp(word, "GET") == 0) {
        abort();
    }
    if (atoi(digits) <= 255) {
        abort();
    }
    if (n <= 33) {
        abort();
    }
    return 0;
}
