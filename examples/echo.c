/* `echo`, on COUNT symbolic arguments of up to LENGTH bytes. Each argument can end anywhere, so the
 * paths multiply; but what follows a loop hardly depends on how often it ran, so they can merge.
 *
 *     cc -O1 -Iguest examples/echo.c -o target/echo
 *     chef-x86 --binary target/echo --merge static -- 8 6
 */
#include <stdio.h>
#include <stdlib.h>

#include "chef.h"

enum { MOST_ARGUMENTS = 64, LONGEST = 63 };

__attribute__((noinline)) static void echo(int count, char **arguments) {
    int ends_line = 1, next = 0;
    if (next < count && arguments[next][0] == 'n') {
        ends_line = 0;
        next++;
    }
    for (; next < count; next++) {
        for (int at = 0; arguments[next][at] != '\0'; at++) {
            putchar(arguments[next][at]);
        }
    }
    if (ends_line) {
        putchar('\n');
    }
}

int main(int argc, char **argv) {
    static char texts[MOST_ARGUMENTS][LONGEST + 1], *arguments[MOST_ARGUMENTS];
    int count = argc == 3 ? atoi(argv[1]) : 0, length = argc == 3 ? atoi(argv[2]) : 0;
    if (count < 1 || count > MOST_ARGUMENTS || length < 1 || length > LONGEST) {
        fprintf(stderr, "usage: echo COUNT LENGTH, up to %d and %d\n", MOST_ARGUMENTS, LONGEST);
        return 2;
    }
    for (int index = 0; index < count; index++) {
        char name[16];
        snprintf(name, sizeof name, "arg%d", index + 1);
        chef_make_symbolic(texts[index], (size_t)length, name);
        arguments[index] = texts[index];
    }
    echo(count, arguments);
    return 0;
}
