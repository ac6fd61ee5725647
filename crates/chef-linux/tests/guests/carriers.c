/* Passes an input through the kernel in many ways. The test looks at each result. */
#include "show.h"

#include <sys/sendfile.h>
#include <sys/socket.h>

#include "chef.h"

static char input[4] = "file";

static void report(const char *way, char *bytes) {
    dprintf(1, "%s: ", way);
    chef_is_symbolic(bytes, sizeof input);
}

static void report_next(const char *way, int fd) {
    char bytes[sizeof input];
    MUST(read(fd, bytes, sizeof bytes));
    report(way, bytes);
}

static void clobber(int signal) {
    __asm__ volatile("movl %0, %%r12d" : : "r"(signal) : "r12");
}

int main(void) {
    int file = make_file("file", ""), copy = make_file("copy", ""), ends[2];
    chef_make_symbolic(input, sizeof input, "input");

    /* Across two blocks of the file. */
    MUST(pwrite(file, input, sizeof input, PAGE - 2) | lseek(file, PAGE - 2, SEEK_SET));
    report_next("file", file);
    char *pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    report("mmap", pages + PAGE - 2);
    memcpy(pages, input, sizeof input);
    MUST(sendfile(copy, file, &(off_t){0}, sizeof input) | lseek(copy, 0, SEEK_SET));
    report_next("sendfile", copy);
    report("mremap", mremap(pages, 2 * PAGE, 999 * PAGE, MREMAP_MAYMOVE));

    MUST(pipe(ends) | write(ends[1], "x", 1) | write(ends[1], input, sizeof input));
    next(ends[0], 1);
    report_next("pipe", ends[0]);
    MUST(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) | write(ends[1], input, sizeof input));
    report_next("socket", ends[0]);

    char kept[sizeof input];
    long number = SYS_kill;
    signal(SIGUSR1, clobber);
    __asm__ volatile("movl %2, %%r12d; syscall; movl %%r12d, %0"
                     : "=m"(kept), "+a"(number)
                     : "m"(input), "D"(getpid()), "S"(SIGUSR1)
                     : "r12", "rcx", "r11", "memory");
    report("signal", kept);

    MUST(pwrite(copy, "ab", 2, 1) | lseek(copy, 0, SEEK_SET));
    report_next("overwritten", copy);
    MUST(write(1, input, sizeof input) | write(1, "\n", 1));

    /* A path needs a value, which the test supplies. */
    char path[sizeof input + 1] = {0};
    SHOW(access(memcpy(path, input, sizeof input), F_OK));
}
