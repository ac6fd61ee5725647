/* Ends in the way that its argument names. */
#include "show.h"

#include <sys/resource.h>

static void *kill_process(void *signal) {
    kill(getpid(), (long)signal);
    _exit(1);
}

static void *kill_main_thread(void *signal) {
    tgkill(getpid(), getpid(), (long)signal);
    _exit(1);
}

static void *exit_process(void *status) {
    exit((long)status);
}

static void fault(int signal) {
    *(volatile int *)wild = signal;
}

static int descend(volatile int depth) {
    volatile char frame[2000] = {0};
    return depth < 0 ? 0 : descend(depth + 1) + frame[1];
}

int main(int argc, char **argv) {
    volatile int zero = 0;
    int ends[2];
    MUST(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}));
#define WAY(name) if (argc > 1 && !strcmp(argv[1], name))
    WAY("abort") abort();
    WAY("segfault") fault(0);
    WAY("wild call") ((void (*)(void))wild)();
    WAY("division") return argc / zero;
    WAY("trap") __builtin_trap();
    WAY("overflow") return signal(SIGSEGV, _exit), descend(0);
    WAY("fault in handler") signal(SIGSEGV, fault), fault(0);
    WAY("ignored fault") signal(SIGSEGV, SIG_IGN), fault(0);
    WAY("broken pipe") return pipe(ends), close(ends[0]), write(ends[1], "x", 1);
    WAY("alarm") ualarm(1000, 0), pause();
    WAY("killed by thread") join(start(kill_process, SIGKILL));
    WAY("main thread killed") join(start(kill_main_thread, SIGKILL));
    WAY("exit in thread") join(start(exit_process, 7));
    WAY("deadlock") pause();
    return 0;
}
