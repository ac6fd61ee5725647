/* poll, select and epoll. */
#include "show.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>

static int events(int fd) {
    struct pollfd entry = {.fd = fd, .events = POLLIN | POLLOUT | POLLRDHUP};
    return poll(&entry, 1, 0) < 0 ? -1 : entry.revents;
}

static void *write_later(void *fd) {
    usleep(2000);
    return (void *)write((long)fd, "x", 1);
}

static void polling(void) {
    int ends[2];
    MUST(pipe(ends));
    SHOW(events(ends[0]));
    SHOW(events(ends[1]));
    SHOW(events(-1));
    SHOW(events(99));
    SHOW(events(make_file("file", "")));
    struct pollfd entry = {.fd = ends[0], .events = POLLIN};
    SHOW(poll(&entry, 1, 1));
    pthread_t thread = start(write_later, ends[1]);
    SHOW(poll(&entry, 1, -1) + join(thread));
    SHOW(close(ends[1]) + events(ends[0]));
    SHOW_TEXT(next(ends[0], 1));
    SHOW(events(ends[0]));
    MUST(pipe(ends) | close(ends[0]));
    SHOW(events(ends[1]));
    MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    SHOW(events(ends[0]));
    SHOW(shutdown(ends[1], SHUT_WR) + events(ends[0]));
    SHOW(close(ends[1]) + events(ends[0]));
    SHOW(poll(wild, 1, 0));
    SHOW(ppoll(NULL, 0, &(struct timespec){0, -1}, NULL));
}

static void selecting(void) {
    int ends[2];
    fd_set readers, writers;
    struct timeval timeout = {0, 1000};
    MUST(pipe(ends));
    FD_ZERO(&readers);
    FD_ZERO(&writers);
    FD_SET(ends[0], &readers);
    SHOW(select(64, &readers, NULL, NULL, &timeout));
    SHOW(FD_ISSET(ends[0], &readers) + timeout.tv_usec);
    FD_SET(ends[0], &readers);
    FD_SET(ends[1], &writers);
    SHOW(select(ends[1], &readers, &writers, NULL, &timeout));
    FD_SET(ends[0], &readers);
    FD_SET(ends[1], &writers);
    MUST(write(ends[1], "x", 1));
    SHOW(select(64, &readers, &writers, NULL, NULL));
    FD_SET(60, &readers);
    SHOW(select(64, &readers, NULL, NULL, NULL));
    SHOW(select(-1, NULL, NULL, NULL, &timeout));
}

static int control(int epoll, int operation, int fd, uint32_t wanted) {
    return epoll_ctl(epoll, operation, fd, &(struct epoll_event){wanted, {.u64 = 1000L * fd}});
}

/* The sum of the data and events that are reported. */
static long ready(int epoll, int timeout) {
    struct epoll_event reported[4];
    long sum = 0;
    for (int count = epoll_wait(epoll, reported, 4, timeout); count-- > 0;) {
        sum += reported[count].data.u64 + reported[count].events;
    }
    return sum;
}

static void epolling(void) {
    int epoll = epoll_create1(EPOLL_CLOEXEC), ends[2];
    MUST(pipe(ends));
    SHOW(epoll_create(0));
    SHOW(control(epoll, EPOLL_CTL_MOD, ends[0], EPOLLIN));
    SHOW(control(epoll, EPOLL_CTL_ADD, ends[0], EPOLLIN));
    SHOW(control(epoll, EPOLL_CTL_ADD, ends[0], EPOLLIN));
    SHOW(control(epoll, EPOLL_CTL_ADD, epoll, EPOLLIN));
    SHOW(control(epoll, EPOLL_CTL_ADD, 99, EPOLLIN));
    SHOW(control(epoll, EPOLL_CTL_ADD, open("file", O_RDONLY), EPOLLIN));
    SHOW(control(ends[1], EPOLL_CTL_ADD, ends[0], EPOLLIN));
    SHOW(syscall(SYS_epoll_wait, epoll, wild, 0, 0));
    SHOW(ready(epoll, 1));
    pthread_t thread = start(write_later, ends[1]);
    SHOW(ready(epoll, -1) + join(thread));
    SHOW(ready(epoll, 0));
    SHOW(events(epoll));

    SHOW(control(epoll, EPOLL_CTL_MOD, ends[0], EPOLLIN | EPOLLET));
    SHOW(ready(epoll, 0));
    SHOW(ready(epoll, 0));
    MUST(write(ends[1], "yz", 2));
    SHOW(ready(epoll, 0));
    SHOW_TEXT(next(ends[0], 1));
    SHOW(ready(epoll, 0));

    SHOW(control(epoll, EPOLL_CTL_MOD, ends[0], EPOLLIN | EPOLLONESHOT));
    SHOW(ready(epoll, 0));
    SHOW(ready(epoll, 0));
    SHOW(control(epoll, EPOLL_CTL_ADD, ends[1], EPOLLOUT));
    int copy = dup(ends[1]);
    SHOW(close(ends[1]) + ready(epoll, 0));
    SHOW(close(copy) + ready(epoll, 0));
    SHOW(epoll_ctl(epoll, EPOLL_CTL_DEL, ends[0], NULL));
    SHOW(epoll_ctl(epoll, EPOLL_CTL_DEL, ends[0], NULL));
}

int main(void) {
    polling();
    selecting();
    epolling();
}
