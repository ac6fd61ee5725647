/* Identity, limits, clocks and /proc, as far as they are alike on every Linux. */
#include "show.h"

#include <sched.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/utsname.h>
#include <sys/wait.h>

static long nanoseconds(clockid_t clock) {
    struct timespec now;
    return clock_gettime(clock, &now) ?: now.tv_sec * 1000000000 + now.tv_nsec;
}

static void identity(void) {
    struct utsname system;
    struct sysinfo memory;
    struct statvfs disk;
    cpu_set_t processors;
    char noise[300];
    SHOW(getuid() + getegid() + getgroups(0, NULL));
    SHOW(setuid(getuid()));
    SHOW(getpid() == gettid() && getpid() != getppid());
    SHOW(uname(&system));
    SHOW_TEXT(system.sysname);
    SHOW_TEXT(system.machine);
    SHOW(sysinfo(&memory) == 0 && memory.totalram > 0 && memory.mem_unit == 1);
    SHOW(statvfs(".", &disk) + disk.f_namemax);
    SHOW(sched_getaffinity(0, sizeof processors, &processors));
    SHOW(CPU_ISSET(sched_getcpu(), &processors));
    SHOW(sysconf(_SC_NPROCESSORS_ONLN) > 0);
    SHOW(sched_get_priority_max(SCHED_FIFO));
    SHOW(setpriority(PRIO_PROCESS, 0, 19) + getpriority(PRIO_PROCESS, 0));
    SHOW(wait(NULL));
    SHOW(getrandom(noise, sizeof noise, 0));
    SHOW(getrandom(noise, 1, 0x100));
    SHOW(getrandom(wild, 1, 0));
    SHOW(syscall(9999));
    SHOW_TEXT(content("/proc/self/cmdline"));
    SHOW_TEXT(content("/proc/self/environ"));
}

static void limits(void) {
    struct rlimit limit;
    pthread_attr_t attributes;
    void *stack;
    size_t size;
    SHOW(getrlimit(99, &limit));
    SHOW(setrlimit(RLIMIT_NOFILE, &(struct rlimit){20, 10}));
    SHOW(setrlimit(RLIMIT_NOFILE, &(struct rlimit){10, 20}) + getrlimit(RLIMIT_NOFILE, &limit));
    SHOW(100 * limit.rlim_cur + limit.rlim_max);
    /* libc finds the main thread's stack in /proc/self/maps. */
    SHOW(pthread_getattr_np(pthread_self(), &attributes));
    pthread_attr_getstack(&attributes, &stack, &size);
    SHOW((uintptr_t)&limit - (uintptr_t)stack < size);
    SHOW(size > 4 << 20);
}

static void clocks(void) {
    struct itimerval timer;
    struct rusage usage;
    long before = nanoseconds(CLOCK_MONOTONIC);
    SHOW(usleep(2000));
    SHOW(nanoseconds(CLOCK_MONOTONIC) - before >= 2000000);
    SHOW(nanoseconds(CLOCK_PROCESS_CPUTIME_ID) > 0);
    SHOW(nanoseconds(99));
    SHOW(nanosleep(&(struct timespec){0, 1000000000}, NULL));
    SHOW(nanosleep(&(struct timespec){-1, 0}, NULL));
    SHOW(clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &(struct timespec){1, 0}, NULL));
    SHOW(alarm(1000));
    SHOW(getitimer(ITIMER_REAL, &timer) == 0 && timer.it_value.tv_sec > 900);
    SHOW(alarm(0) > 900);
    SHOW(alarm(0));
    SHOW(getitimer(9, &timer));
    SHOW(getrusage(RUSAGE_CHILDREN, &usage) + usage.ru_utime.tv_usec);
    SHOW(getrusage(9, &usage));
}

int main(void) {
    identity();
    limits();
    clocks();
}
