/* Shows its state and changes it, after a hypercall at which the test clones the kernel. */
#include "show.h"

#include <sys/random.h>

#include "chef.h"

int main(void) {
    int file = make_file("file", "before"), ends[2];
    MUST(pipe2(ends, O_NONBLOCK) | write(ends[1], "queued", 6));
    char *shared = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    chef_start_symbolic();

    long noise;
    SHOW_TEXT(next(file, 99));
    SHOW_TEXT(next(ends[0], 99));
    SHOW_TEXT(content("host/file"));
    SHOW(mkdir("made", 0777) | chdir("made") | unlink("../host/file"));
    SHOW(dup(file));
    SHOW(umask(0));
    SHOW(signal(SIGUSR1, SIG_IGN));
    SHOW(alarm(5000));
    SHOW(sleep(1000) + time(NULL));
    SHOW(getrandom(&noise, sizeof noise, 0) + noise);
    SHOW(sbrk(PAGE));
    shared[0] = 'B';
    SHOW(write(file, "after", 5) + munmap(shared, PAGE) + close(ends[1]));
}
