/* Misuses a heap block in the way that its argument names, if the input says so. */
#include <stdlib.h>
#include <string.h>

#include "chef.h"

enum { ITEMS = 10 };

/* Enough to fill the list of freed blocks, with every function of the allocator. */
static int churn(void) {
    for (size_t size = 1; size < 1200; size++) {
        char *text = calloc(size, 1), *aligned = aligned_alloc(64, 64);
        int is_right = text[size - 1] == 0 && (uintptr_t)aligned % 64 == 0;
        text[0] = 'x';
        text = realloc(text, 2 * size);
        is_right &= text[0] == 'x';
        free(aligned);
        free(text);
        if (!is_right) {
            abort();
        }
    }
    return 0;
}

int main(int argc, char **argv) {
    const char *misuse = argc > 1 ? argv[1] : "";
    clearenv();
    int *volatile items = calloc(ITEMS, sizeof(int));
    signed char index = 0;
    chef_make_symbolic(&index, 1, "index");
    int least = strstr(misuse, "before") ? -1 : 0, most = strstr(misuse, "after") ? ITEMS : ITEMS - 1;
    if (index < least || index > most) {
        return 1;
    }
    if (strstr(misuse, "freed") && index == 7) {
        free(items);
    }
    if (strstr(misuse, "write")) {
        items[index] = 5;
    }
    int item = strstr(misuse, "read") ? items[index] : 0;
    free(items);
    return strstr(misuse, "churn") && index == 0 ? churn() : item;
}
