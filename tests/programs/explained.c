/* Conditions on a string, through libc, and on an int. */
#include <string.h>

#include "chef.h"

int main(void) {
    char word[] = "GET";
    int n = 45;
    chef_make_symbolic(word, 3, "word");
    chef_make_symbolic(&n, sizeof n, "n");
    if (strcmp(word, "GET") != 0) {
        return 1;
    }
    volatile int limit = 33;
    if (n > limit) {
        chef_end_symbolic();
    }
    return 0;
}
