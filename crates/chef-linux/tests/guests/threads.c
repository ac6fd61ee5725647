/* Threads, and the futexes under their locks. */
#include "show.h"

#include <linux/futex.h>
#include <semaphore.h>
#include <stdatomic.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static long turn;
static atomic_int flag, word, other_word;

static void *take_turns(void *place) {
    int is_chosen = pthread_barrier_wait(&barrier) == PTHREAD_BARRIER_SERIAL_THREAD;
    for (int round = 0; round < 50; round++) {
        pthread_mutex_lock(&mutex);
        while (turn % 4 != (long)place) {
            pthread_cond_wait(&changed, &mutex);
        }
        turn++;
        pthread_cond_broadcast(&changed);
        pthread_mutex_unlock(&mutex);
    }
    return (void *)(long)is_chosen;
}

static void *raise_flag(void *value) {
    flag = (long)value;
    return (void *)(long)(gettid() != getpid());
}

static void *die_holding(void *lock) {
    return (void *)(long)pthread_mutex_lock(lock);
}

static void *sleep_for_ever(void *unused) {
    pause();
    return unused;
}

static void locks(void) {
    pthread_t threads[4];
    long chosen = 0;
    pthread_barrier_init(&barrier, NULL, 4);
    for (int i = 0; i < 4; i++) {
        threads[i] = start(take_turns, i);
    }
    for (int i = 0; i < 4; i++) {
        chosen += join(threads[i]);
    }
    SHOW(chosen);
    SHOW(turn);

    pthread_mutex_t robust;
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&robust, &kind);
    SHOW(join(start(die_holding, (long)&robust)));
    SHOW(pthread_mutex_lock(&robust) == EOWNERDEAD);
    SHOW(pthread_mutex_consistent(&robust) | pthread_mutex_unlock(&robust));

    sem_t empty;
    struct timespec soon;
    sem_init(&empty, 0, 0);
    clock_gettime(CLOCK_REALTIME, &soon);
    SHOW(sem_timedwait(&empty, &soon));
}

static long futex(void *address, int operation, int value, long extra, void *target, int last) {
    return syscall(SYS_futex, address, operation | FUTEX_PRIVATE_FLAG, value, extra, target, last);
}

static void *wait_on_word(void *bits) {
    return (void *)futex(&word, FUTEX_WAIT_BITSET, 0, 0, NULL, (long)bits);
}

static void futexes(void) {
    SHOW(futex(&word, FUTEX_WAIT, 1, 0, NULL, 0));
    SHOW(futex(&word, FUTEX_WAIT, 0, (long)&(struct timespec){0, 1000}, NULL, 0));
    SHOW(futex(&word, FUTEX_WAIT, 0, (long)&(struct timespec){0, -1}, NULL, 0));
    SHOW(futex((char *)&word + 1, FUTEX_WAIT, 0, 0, NULL, 0));
    SHOW(futex(wild, FUTEX_WAIT, 0, 0, NULL, 0));
    SHOW(futex(&word, FUTEX_WAKE, 1, 0, NULL, 0));
    SHOW(wait_on_word(0));
    SHOW(futex(&word, FUTEX_CMP_REQUEUE, 0, 1, &other_word, 1));
    pthread_t thread = start(wait_on_word, 2);
    while (futex(&word, FUTEX_CMP_REQUEUE, 0, 1, &other_word, 0) == 0) {
        sched_yield();
    }
    SHOW(futex(&word, FUTEX_WAKE, 1, 0, NULL, 0));
    SHOW(futex(&other_word, FUTEX_WAKE_BITSET, 1, 0, NULL, 1));
    SHOW(futex(&other_word, FUTEX_WAKE_BITSET, 1, 0, NULL, 3));
    SHOW(join(thread));
}

static void *outlive(void *main_thread) {
    SHOW(join((pthread_t)main_thread));
    return NULL;
}

int main(void) {
    locks();
    futexes();

    /* Only preemption lets this loop end. */
    pthread_t thread = start(raise_flag, 1);
    while (!flag) {
    }
    SHOW(join(thread));

    char name[16];
    SHOW(pthread_setname_np(pthread_self(), "renamed"));
    SHOW_TEXT((pthread_getname_np(pthread_self(), name, sizeof name), name));
    thread = start(sleep_for_ever, 0);
    SHOW(pthread_cancel(thread));
    SHOW(join(thread) == (long)PTHREAD_CANCELED);
    start(outlive, pthread_self());
    pthread_exit((void *)5);
}
