/* Pipes, socket pairs and event counters. */
#include "show.h"

#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

static char block[1 << 20];
static int broken_pipes;

static void count_signal(int signal) {
    broken_pipes += signal == SIGPIPE;
}

static void *drain(void *fd) {
    long total = 0;
    char piece[5000];
    for (long count; (count = read((long)fd, piece, sizeof piece)) > 0;) {
        total += count;
    }
    return (void *)total;
}

static void pipes(void) {
    int ends[2], unread;
    struct stat reader, writer;
    SHOW(pipe2(ends, 1));
    SHOW(pipe(wild));
    SHOW(pipe2(ends, O_NONBLOCK | O_CLOEXEC) + ends[0]);
    SHOW(fcntl(ends[1], F_GETFL));
    MUST(fstat(ends[0], &reader) | fstat(ends[1], &writer));
    SHOW(reader.st_mode);
    SHOW(reader.st_ino == writer.st_ino);
    SHOW_TEXT(next(ends[0], 9));
    SHOW_TEXT(next(ends[1], 9));
    SHOW(write(ends[1], "abc", 3) + write(ends[1], "def", 3));
    SHOW(ioctl(ends[0], FIONREAD, &unread) + unread);
    SHOW(read(ends[0], wild, 1));
    SHOW_TEXT(next(ends[0], 4));
    SHOW_TEXT(next(ends[0], 9));
    SHOW(lseek(ends[0], 0, SEEK_SET));
    SHOW(pwrite(ends[1], "x", 1, 0));
    SHOW(fsync(ends[1]));
    SHOW(fcntl(ends[1], F_SETPIPE_SZ, 5000));
    SHOW(write(ends[1], block, sizeof block));
    SHOW(write(ends[1], "x", 1));
    SHOW(fcntl(ends[1], F_SETPIPE_SZ, 1));
    SHOW(close(ends[1]));
    SHOW(drain((void *)(long)ends[0]));
    SHOW(read(ends[0], block, 1));

    MUST(pipe(ends));
    pthread_t thread = start(drain, ends[0]);
    SHOW(write(ends[1], block, sizeof block));
    SHOW(close(ends[1]) + join(thread));

    MUST(pipe(ends) | close(ends[0]));
    SHOW(write(ends[1], "x", 1));
    SHOW(broken_pipes);
}

static int option(int fd, int name) {
    int value;
    return getsockopt(fd, SOL_SOCKET, name, &value, &(socklen_t){sizeof value}) ?: value;
}

static void streams(void) {
    int ends[2];
    char text[9] = {0};
    SHOW(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
    SHOW(option(ends[0], SO_TYPE));
    SHOW(option(ends[0], SO_ERROR));
    SHOW(option(1, SO_TYPE));
    SHOW(setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &(int){8192}, sizeof(int)));
    SHOW(option(ends[0], SO_SNDBUF));
    struct sockaddr name;
    socklen_t size = sizeof name;
    SHOW(getpeername(ends[0], &name, &size) + 100 * size + name.sa_family);
    SHOW(recv(ends[1], text, 1, MSG_DONTWAIT));
    SHOW(recv(ends[1], text, 0, MSG_DONTWAIT));
    SHOW(send(ends[0], "ab", 2, 0) + send(ends[0], "cd", 2, 0));
    SHOW(recv(ends[1], text, 3, MSG_PEEK));
    SHOW(shutdown(ends[0], SHUT_WR));
    SHOW(recv(ends[1], text, 8, MSG_WAITALL));
    SHOW_TEXT(text);
    SHOW(recv(ends[1], text, 8, 0));
    SHOW(send(ends[0], "x", 1, MSG_NOSIGNAL));
    SHOW(broken_pipes);
    SHOW(write(ends[1], "back", 4));
    SHOW_TEXT(next(ends[0], 9));
    SHOW(shutdown(ends[0], 9));
    SHOW(close(ends[0]) + write(ends[1], "x", 1));
    SHOW(broken_pipes);

    MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    SHOW(write(ends[0], "unread", 6) + close(ends[1]));
    SHOW_TEXT(next(ends[0], 9));
    SHOW_TEXT(next(ends[0], 9));
}

static void messages(int type) {
    int ends[2];
    char text[9] = {0};
    SHOW(socketpair(AF_UNIX, type | SOCK_NONBLOCK, 0, ends));
    SHOW(write(ends[0], "first", 5) + write(ends[0], "", 0) + write(ends[0], "third", 5));
    SHOW(recv(ends[1], text, 1, MSG_PEEK | MSG_TRUNC));
    SHOW_TEXT(next(ends[1], 2));
    SHOW_TEXT(next(ends[1], 9));
    struct msghdr header = {.msg_iov = &(struct iovec){text, 3}, .msg_iovlen = 1};
    SHOW(recvmsg(ends[1], &header, 0));
    SHOW(header.msg_flags);
    SHOW(sendmsg(ends[1], &header, 0));
    SHOW_TEXT(next(ends[0], 9));
    SHOW(close(ends[1]));
    SHOW_TEXT(next(ends[0], 9));
    SHOW(send(ends[0], "x", 1, MSG_NOSIGNAL));
}

static void counters(void) {
    eventfd_t value;
    int fd = eventfd(2, EFD_NONBLOCK);
    SHOW(eventfd_write(fd, 3) + eventfd_read(fd, &value));
    SHOW(value);
    SHOW(eventfd_read(fd, &value));
    SHOW(read(fd, &value, 7));
    SHOW(eventfd_write(fd, -1));
    SHOW(eventfd_write(fd, -2));
    SHOW(eventfd_write(fd, 1));
    SHOW(eventfd_read(eventfd(2, EFD_SEMAPHORE), &value) + value);
}

int main(void) {
    signal(SIGPIPE, count_signal);
    pipes();
    streams();
    messages(SOCK_DGRAM);
    messages(SOCK_SEQPACKET);
    counters();
}
