/* What differs from run to run on a real Linux, and must not here. */
#include "show.h"

#include <sys/random.h>

static void *print_turns(void *name) {
    for (int round = 0; round < 2; round++) {
        dprintf(1, "%c", (int)(long)name);
        sched_yield();
    }
    return NULL;
}

int main(void) {
    SHOW(time(NULL));
    SHOW(sleep(365 * 24 * 3600) + time(NULL));
    SHOW(clock() / CLOCKS_PER_SEC);
    SHOW(getpid());
    pthread_t first = start(print_turns, 'a'), second = start(print_turns, 'b');
    SHOW(join(first) + join(second));

    long noise;
    struct timespec now;
    SHOW(getrandom(&noise, sizeof noise, 0) + noise);
    SHOW(clock_gettime(CLOCK_MONOTONIC, &now) + now.tv_nsec);
    SHOW(&noise);
    SHOW(malloc(1 << 20));
}
