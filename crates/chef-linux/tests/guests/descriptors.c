/* Duplicating, configuring, locking and closing descriptors. */
#include "show.h"

#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

static void duplicates(void) {
    int fd = SHOW(make_file("file", "abcdef"));
    int copy = SHOW(dup(fd));
    SHOW_TEXT(next(fd, 2));
    SHOW_TEXT(next(copy, 2));
    SHOW(dup2(fd, fd));
    SHOW(dup3(fd, fd, 0));
    SHOW(dup2(77, copy));
    SHOW(dup2(fd, -1));
    SHOW(dup3(fd, 20, O_CLOEXEC));
    SHOW(fcntl(20, F_GETFD));
    SHOW(dup2(fd, 20));
    SHOW(fcntl(20, F_GETFD));
    SHOW(fcntl(fd, F_DUPFD_CLOEXEC, 20));
    SHOW(fcntl(fd, F_DUPFD, -1));
    SHOW(fcntl(fd, F_SETFL, O_APPEND | O_NONBLOCK | O_WRONLY));
    SHOW(fcntl(copy, F_GETFL));
    SHOW(close(fd));
    SHOW(close(fd));
    int unread;
    SHOW(ioctl(copy, FIONREAD, &unread) + unread);
    SHOW(ioctl(copy, FIOCLEX) + fcntl(copy, F_GETFD));
    SHOW(ioctl(copy, TIOCGWINSZ, wild));
    SHOW_TEXT(content("/dev/fd/4"));
    SHOW_TEXT(realpath("/proc/self/fd/4", NULL));
    SHOW(syscall(SYS_close_range, 3, 20, 0));
    SHOW(fcntl(20, F_GETFD));
    SHOW(fcntl(21, F_GETFD));
}

static void locks(void) {
    int first = open("file", O_RDONLY), second = open("file", O_RDONLY);
    SHOW(flock(first, LOCK_SH) | flock(second, LOCK_SH));
    SHOW(flock(second, LOCK_EX | LOCK_NB));
    SHOW(close(first));
    SHOW(flock(second, LOCK_EX | LOCK_NB));
    SHOW(flock(second, 0));
    struct flock lock = {.l_type = F_WRLCK};
    SHOW(fcntl(second, F_SETLK, &lock));
    SHOW(fcntl(second, F_GETLK, &lock) + lock.l_type);
}

static void limit(void) {
    int ends[2];
    MUST(setrlimit(RLIMIT_NOFILE, &(struct rlimit){8, 8}));
    while (SHOW(dup(1)) != -1) {
    }
    SHOW(open("never", O_CREAT, 0));
    SHOW(access("never", F_OK));
    SHOW(close(7));
    SHOW(pipe(ends));
    SHOW(dup2(1, 8));
    SHOW(dup(1));
}

int main(void) {
    duplicates();
    locks();
    limit();
}
