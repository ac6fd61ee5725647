/* Copies its input and arguments to its output. With no arguments it crashes. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
    if (argc == 1) {
        abort();
    }
    for (int c; (c = getchar()) != EOF;) {
        putchar(c);
    }
    for (int i = 1; i < argc; i++) {
        puts(argv[i]);
    }
    if (fork() == 0) {
        _exit(0);
    }
    return argc;
}
