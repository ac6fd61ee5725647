/* Prints what calls return, so that a native run and a run on our kernel can be compared. */
#ifndef SHOW_H
#define SHOW_H

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096L

static inline long show(const char *text, long result) {
    if (result == -1) {
        dprintf(1, "%s: %s\n", text, strerrorname_np(errno));
    } else {
        dprintf(1, "%s: %ld\n", text, result);
    }
    return result;
}

#define SHOW(call) show(#call, (long)(call))
/* For a result, such as an address, that may differ between the runs. */
#define SHOW_SUCCESS(call) show(#call, (long)(call) == -1 ? -1 : 0)
#define SHOW_TEXT(text) dprintf(1, "%s: \"%s\"\n", #text, text)

/* For steps that only prepare a check. */
#define MUST(call) ((long)(call) == -1 ? (perror(#call), exit(99)) : (void)0)

/* An unmapped address that the compiler cannot see through. */
static void *volatile __attribute__((unused)) wild = (void *)8;

/* The native run may inherit descriptors from whatever started the tests. */
__attribute__((constructor)) static void close_inherited(void) {
    closefrom(3);
}

static inline int make_file(const char *path, const char *content) {
    int fd = open(path, O_CREAT | O_RDWR | O_TRUNC, 0644);
    MUST(pwrite(fd, content, strlen(content), 0));
    return fd;
}

/* What one read gives, with a dot for each NUL. */
static inline const char *next(int fd, size_t size) {
    static char text[256];
    ssize_t count = read(fd, text, size);
    if (count < 0) {
        return strerrorname_np(errno);
    }
    for (text[count] = 0; count-- > 0;) {
        text[count] = text[count] ? text[count] : '.';
    }
    return text;
}

static inline const char *content(const char *path) {
    int fd = open(path, O_RDONLY);
    if (fd < 0) {
        return strerrorname_np(errno);
    }
    const char *text = next(fd, 255);
    close(fd);
    return text;
}

static inline struct stat status(const char *path) {
    struct stat result;
    MUST(lstat(path, &result));
    return result;
}

static inline void on(int signal, void (*handler)(int, siginfo_t *, void *), int flags) {
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = flags | SA_SIGINFO};
    MUST(sigaction(signal, &action, NULL));
}

static inline pthread_t start(void *(*body)(void *), long argument) {
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, body, (void *)argument) ? -1 : 0);
    return thread;
}

static inline long join(pthread_t thread) {
    void *result = NULL;
    MUST(pthread_join(thread, &result) ? -1 : 0);
    return (long)result;
}

#endif
