/* Knows nothing of chef.h. Reads one of each outside input, and aborts if all have the right first
 * byte. */

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    if (argc != 2 || argv[1][0] != 'A') {
        return 3;
    }
    if (getenv("CHEF_WORD")[0] != 'E') {
        return 1;
    }
    if (getchar() != 'S') {
        return 4;
    }
    if (fgetc(fopen("data.txt", "rb")) == 'F') {
        abort();
    }
    return 0;
}
