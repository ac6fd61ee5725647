/* Handling, blocking and waiting for signals, and faults. */
#include "show.h"

#include <setjmp.h>
#include <sys/time.h>
#include <ucontext.h>

static volatile int handled, last_code, last_value, handler_thread;
static int ends[2];
static sigjmp_buf recovery;
static char spare_stack[1 << 16];

static int is_blocked(int signal) {
    sigset_t set;
    sigprocmask(SIG_BLOCK, NULL, &set);
    return sigismember(&set, signal);
}

static sigset_t *only(int signal) {
    static __thread sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    return &set;
}

static void note(int signal, siginfo_t *info, void *context) {
    (void)context;
    handled += 1 + 100 * is_blocked(signal);
    last_code = info->si_code;
    last_value = 10 * last_value + (info->si_code == SI_QUEUE ? info->si_int : 0);
    handler_thread = gettid();
}

static void sending(void) {
    struct sigaction old;
    sigset_t pending;
    on(SIGUSR1, note, 0);
    SHOW(raise(SIGUSR1) + handled);
    SHOW(last_code);
    SHOW(kill(getpid(), SIGUSR1) + last_code);
    SHOW(kill(getpid(), 0));
    SHOW(kill(getpid(), 65));
    SHOW(sigaction(SIGKILL, &(struct sigaction){0}, NULL));
    SHOW(sigprocmask(7, only(SIGUSR1), NULL));
    SHOW(sigprocmask(SIG_BLOCK, only(SIGKILL), NULL) + is_blocked(SIGKILL));
    SHOW(raise(SIGCHLD));

    on(SIGUSR2, note, SA_NODEFER | SA_RESETHAND);
    SHOW(raise(SIGUSR2) + handled);
    SHOW(sigaction(SIGUSR2, NULL, &old) + (old.sa_handler == SIG_DFL));

    sigprocmask(SIG_BLOCK, only(SIGUSR1), NULL);
    SHOW(raise(SIGUSR1) + raise(SIGUSR1) + handled);
    SHOW(sigpending(&pending) + sigismember(&pending, SIGUSR1));
    SHOW(sigsuspend(only(SIGHUP)));
    SHOW(handled + is_blocked(SIGUSR1));
    raise(SIGUSR1);
    SHOW(sigtimedwait(only(SIGUSR1), NULL, &(struct timespec){0, 1000}));
    SHOW(sigtimedwait(only(SIGUSR1), NULL, &(struct timespec){0, 1000}));
    raise(SIGUSR1);
    signal(SIGUSR1, SIG_IGN);
    SHOW(sigpending(&pending) + sigismember(&pending, SIGUSR1));

    on(SIGRTMIN, note, 0);
    sigprocmask(SIG_SETMASK, only(SIGRTMIN), NULL);
    for (int value = 1; value < 4; value++) {
        sigqueue(getpid(), SIGRTMIN, (union sigval){value});
    }
    SHOW(sigprocmask(SIG_UNBLOCK, only(SIGRTMIN), NULL) + last_value);
}

static void *await_signal(void *signal) {
    return (void *)(long)sigwaitinfo(only((long)signal), NULL);
}

static void *await_handler(void *unused) {
    sigset_t none;
    sigemptyset(&none);
    sigsuspend(&none);
    return (char *)unused + (handler_thread == gettid());
}

static void between_threads(void) {
    on(SIGUSR1, note, 0);
    sigprocmask(SIG_BLOCK, only(SIGUSR1), NULL);
    pthread_t thread = start(await_signal, SIGUSR1);
    SHOW(kill(getpid(), SIGUSR1) + join(thread));
    thread = start(await_handler, 0);
    SHOW(kill(getpid(), SIGUSR1) + join(thread));
    thread = start(await_handler, 0);
    SHOW(pthread_kill(thread, SIGUSR1) + join(thread));
}

static void feed(int signal, siginfo_t *info, void *context) {
    (void)info, (void)context;
    MUST(write(ends[1], "x", signal == SIGALRM));
}

/* Repeats, so that a signal arrives during the call however late that begins. */
static void tick(long microseconds) {
    struct timeval period = {0, microseconds};
    MUST(setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL));
}

static void interruptions(void) {
    char byte;
    struct timespec left;
    MUST(pipe(ends));
    on(SIGALRM, note, 0);
    tick(2000);
    SHOW(read(ends[0], &byte, 1));
    SHOW(pause());
    on(SIGALRM, feed, SA_RESTART);
    SHOW(read(ends[0], &byte, 1));
    SHOW(nanosleep(&(struct timespec){1000, 0}, &left));
    SHOW(left.tv_sec > 900 && left.tv_sec < 1000);
    on(SIGALRM, note, SA_RESTART);
    for (int before = handled; handled == before;) {
    }
    tick(0);
}

static void skip(int signal, siginfo_t *info, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    registers[REG_RIP] += signal == SIGTRAP ? 0 : 2;
    registers[REG_RAX] = 1000 * signal + info->si_code;
    __asm__ volatile("pxor %%xmm1, %%xmm1" ::: "xmm1");
}

/* Runs a faulting instruction of two bytes, or int3, and sees that other state survives. */
#define FAULT(instruction)                                                        \
    ({                                                                            \
        long result = 0;                                                          \
        __asm__ volatile("movq %1, %%xmm1; stc;" instruction "; adc $0, %0;"      \
                         "movq %%xmm1, %%rdx; add %%rdx, %0"                      \
                         : "+&a"(result)                                          \
                         : "S"(500000L), "c"(0L)                                  \
                         : "rdx", "xmm1", "cc", "memory");                        \
        result;                                                                   \
    })

static void escape(int signal, siginfo_t *info, void *context) {
    stack_t now;
    (void)info, (void)context;
    SHOW(sigaltstack(NULL, &now) + now.ss_flags);
    SHOW(sigaltstack(&now, NULL));
    SHOW((uintptr_t)&now - (uintptr_t)spare_stack < sizeof spare_stack);
    siglongjmp(recovery, signal);
}

static int descend(volatile char *above) {
    volatile char frame[2000] = {*above};
    return frame[0] ? 0 : descend(frame) + frame[1];
}

static void faults(void) {
    for (int signal = SIGILL; signal <= SIGSEGV; signal++) {
        if (signal != SIGKILL) {
            on(signal, skip, 0);
        }
    }
    SHOW(FAULT("ud2"));
    SHOW(FAULT("int3"));
    SHOW(FAULT("divl %%ecx"));
    SHOW(FAULT("movl (%%rcx), %%edx"));

    stack_t stack = {.ss_sp = spare_stack, .ss_size = 100}, old;
    SHOW(sigaltstack(&stack, NULL));
    stack.ss_size = sizeof spare_stack;
    SHOW(sigaltstack(&stack, &old) + old.ss_flags);
    on(SIGSEGV, escape, SA_ONSTACK);
    if (sigsetjmp(recovery, 1) == 0) {
        descend(&(char){0});
    }
    SHOW(is_blocked(SIGSEGV));
}

int main(void) {
    sending();
    between_threads();
    interruptions();
    faults();
}
