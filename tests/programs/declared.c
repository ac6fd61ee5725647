/* Declares two tests. The first asks for one name twice, and the second asks from a thread. */
#include <pthread.h>
#include <stdlib.h>

#include "chef.h"

static void *ask(void *unused) {
    uint32_t unit = 'a';
    chef_make_input(&unit, sizeof unit, "unit", CHEF_UTF32);
    if (unit == 0x20ac) {
        abort();
    }
    return unused;
}

int main(void) {
    if (chef_begin_test("twice")) {
        int16_t first = 0, second = 0;
        chef_make_input(&first, sizeof first, "n", CHEF_INTEGER);
        chef_make_input(&second, sizeof second, "n", CHEF_INTEGER);
        if (first == -300 && second == 7) {
            abort();
        }
    } else if (chef_begin_test("threaded")) {
        pthread_t thread;
        chef_start_symbolic();
        pthread_create(&thread, NULL, ask, NULL);
        pthread_join(thread, NULL);
    }
    return 0;
}
