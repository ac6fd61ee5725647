/* What a program finds when it starts, however it is linked. */
#include "show.h"

#include <elf.h>
#include <math.h>
#include <sys/auxv.h>

extern char _start[];
static __thread int per_thread = 7;
static char zeroed[3 * PAGE + 1];
static int constructed;

__attribute__((constructor)) static void construct(void) {
    constructed = 1;
}

static void *own_copy(void *added) {
    return (void *)(per_thread + (long)added);
}

int main(int argc, char **argv, char **environment) {
    for (int i = 1; i < argc; i++) {
        SHOW_TEXT(argv[i]);
    }
    while (*environment) {
        SHOW_TEXT(*environment++);
    }
    SHOW(constructed);
    SHOW(memchr(zeroed, 0, 1) && !memcmp(zeroed, zeroed + 1, sizeof zeroed - 1));
    per_thread = 100;
    SHOW(join(start(own_copy, 1)));
    SHOW(1e9 * sin(argc));
    SHOW((uintptr_t)(argv - 1) % 16);
    SHOW(getauxval(AT_PAGESZ));
    SHOW(getauxval(AT_CLKTCK));
    SHOW(getauxval(AT_PHNUM));
    SHOW(getauxval(AT_SECURE));
    SHOW(getauxval(AT_UID));
    SHOW(getauxval(AT_BASE) != 0);
    SHOW(getauxval(AT_ENTRY) == (uintptr_t)_start);
    SHOW(((Elf64_Phdr *)getauxval(AT_PHDR))->p_type);
    SHOW_TEXT((char *)getauxval(AT_EXECFN));
    SHOW_TEXT((char *)getauxval(AT_PLATFORM));
    SHOW_TEXT(realpath("/proc/self/exe", NULL));
    SHOW_TEXT(getcwd(NULL, 0));
    return 256 + 42;
}
