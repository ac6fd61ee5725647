/* A library for dlopen.c. */

static __thread int calls;
static int base;

__attribute__((constructor)) static void construct(void) {
    base = 40;
}

int count(void) {
    return base + ++calls;
}
