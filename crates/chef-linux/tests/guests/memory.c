/* Mapping, moving and protecting memory. */
#include "show.h"

#include <setjmp.h>
#include <sys/resource.h>

#define RW (PROT_READ | PROT_WRITE)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

static sigjmp_buf recovery;

static void recover(int signal, siginfo_t *info, void *context) {
    (void)context;
    siglongjmp(recovery, 100 * signal + info->si_code);
}

/* Zero if the store works, else the signal and its code. */
static int store(volatile char *address) {
    int fault = sigsetjmp(recovery, 1);
    if (fault == 0) {
        *address = 'w';
    }
    return fault;
}

static void anonymous(void) {
    char *pages = mmap(NULL, 4 * PAGE, RW, ANONYMOUS, -1, 0);
    SHOW(mmap(NULL, 0, RW, ANONYMOUS, -1, 0));
    SHOW(mmap(NULL, -PAGE, RW, ANONYMOUS, -1, 0));
    SHOW(mmap(NULL, PAGE, RW, MAP_ANONYMOUS, -1, 0));
    SHOW(mmap(pages + 1, PAGE, RW, ANONYMOUS | MAP_FIXED, -1, 0));
    SHOW(mmap(pages, PAGE, RW, ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0));
    SHOW(store(pages) + pages[0]);
    SHOW(mmap(pages, 1, RW, ANONYMOUS | MAP_FIXED, -1, 0) == pages && pages[0] == 0);
    SHOW(mprotect(pages, 1, PROT_READ));
    SHOW(store(pages + PAGE - 1));
    SHOW(store(pages + PAGE));
    SHOW(munmap(pages + 2 * PAGE, 1));
    SHOW(store(pages + 2 * PAGE));
    SHOW(mprotect(pages + 2 * PAGE, PAGE, RW));
    SHOW(mprotect(pages + 1, PAGE, RW));
    SHOW(munmap(pages + 1, PAGE));
    SHOW(munmap(pages, 0));
    SHOW(msync(pages + 2 * PAGE, PAGE, MS_SYNC));
    SHOW(msync(pages, PAGE, MS_SYNC | MS_ASYNC));
    SHOW(madvise(pages, PAGE, 12345));
    SHOW(madvise(pages + PAGE, PAGE, MADV_DONTNEED) + pages[PAGE]);
    SHOW(mmap(pages + 2 * PAGE, PAGE, RW, ANONYMOUS, -1, 0) == pages + 2 * PAGE);

    char *shared = mmap(NULL, PAGE, RW, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    SHOW(store(shared) + madvise(shared, PAGE, MADV_DONTNEED));
    SHOW(shared[0]);
}

static void remapping(void) {
    char *pages = mmap(NULL, 3 * PAGE, RW, ANONYMOUS, -1, 0);
    strcpy(pages, "moved");
    MUST(mprotect(pages + 2 * PAGE, PAGE, PROT_NONE));
    SHOW(mremap(pages, 2 * PAGE, 9 * PAGE, 0));
    SHOW(mremap(pages, 2 * PAGE, 0, 0));
    SHOW(mremap(pages, 2 * PAGE, PAGE, 0) == pages);
    SHOW(mremap(pages, PAGE, 2 * PAGE, 0) == pages);
    char *moved = mremap(pages, 2 * PAGE, 99 * PAGE, MREMAP_MAYMOVE);
    SHOW_TEXT(moved);
    SHOW(store(moved + 98 * PAGE));
    SHOW(store(pages));
    SHOW(mremap(pages, PAGE, 2 * PAGE, MREMAP_MAYMOVE));
    SHOW_TEXT((char *)mremap(moved, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, pages));
}

static void files(void) {
    int fd = make_file("file", "abcdef"), reader = open("file", O_RDONLY), ends[2];
    char *private = mmap(NULL, PAGE, RW, MAP_PRIVATE, reader, 0);
    char *shared = mmap(NULL, PAGE, RW, MAP_SHARED, fd, 0);
    char *view = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, reader, 0);
    private[0] = 'P';
    shared[1] = 'S';
    SHOW_TEXT(content("file"));
    SHOW(pwrite(fd, "W", 1, 2));
    SHOW_TEXT(private);
    SHOW_TEXT(shared);
    SHOW_TEXT(view);
    SHOW(madvise(private, PAGE, MADV_DONTNEED));
    SHOW_TEXT(private);
    SHOW(ftruncate(fd, 4) | ftruncate(fd, 6));
    SHOW_TEXT(shared);
    shared[5] = 'U';
    SHOW(close(fd) | munmap(shared, PAGE));
    SHOW_TEXT(content("file"));
    SHOW(mprotect(view, PAGE, RW));
    SHOW(mmap(NULL, PAGE, RW, MAP_SHARED, reader, 0));
    SHOW(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, reader, 1));
    SHOW(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, open("file", O_WRONLY), 0));
    SHOW(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, 99, 0));
    MUST(pipe(ends));
    SHOW(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, ends[0], 0));
    SHOW(store(mmap(NULL, PAGE, RW, MAP_PRIVATE, open("/dev/zero", O_RDWR), 0)));
}

static void generated_code(void) {
    unsigned char *code = mmap(NULL, PAGE, RW, ANONYMOUS, -1, 0);
    for (int value = 1; value < 3; value++) {
        MUST(mprotect(code, PAGE, RW));
        memcpy(code, (unsigned char[]){0xb8, value, 0, 0, 0, 0xc3}, 6); /* mov eax, value; ret */
        MUST(mprotect(code, PAGE, PROT_READ | PROT_EXEC));
        SHOW(((int (*)(void))code)());
    }
}

static void heap_and_limits(void) {
    char *end = sbrk(0);
    int grown = sbrk(3 * PAGE) == end && store(end + 2 * PAGE) == 0;
    int shrunk = brk(end) == 0 && store(end + 2 * PAGE) != 0;
    SHOW(grown && shrunk);
    MUST(setrlimit(RLIMIT_DATA, &(struct rlimit){64 << 20, 64 << 20}));
    SHOW(malloc(65 << 20));
    char *reserved = mmap(NULL, 65 << 20, PROT_NONE, ANONYMOUS, -1, 0);
    SHOW(mprotect(reserved, 65 << 20, RW));
    SHOW(mprotect(reserved, 40 << 20, RW));
    SHOW(mprotect(reserved, 50 << 20, RW));
    MUST(setrlimit(RLIMIT_AS, &(struct rlimit){128 << 20, 128 << 20}));
    SHOW(mmap(NULL, 128 << 20, PROT_NONE, ANONYMOUS, -1, 0));
}

int main(void) {
    on(SIGSEGV, recover, 0);
    anonymous();
    remapping();
    files();
    generated_code();
    heap_and_limits();
}
