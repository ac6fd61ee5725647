/* One input for each way that a native path can end. */
#include <stdlib.h>

#include "chef.h"

static int *volatile nowhere;

int main(void) {
    unsigned char choice = 0;
    chef_make_input(&choice, 1, "choice", CHEF_INTEGER);
    chef_assume(choice < 6);
    switch (chef_enumerate(choice)) {
    case 1:
        return 9;
    case 2:
        *nowhere = 1;
        break;
    case 3:
        for (;;) {
        }
    case 4:
        chef_report(CHEF_EXCEPTION_TYPE, "Oops", 4);
        chef_report(CHEF_EXCEPTION_LOCATION, "here:1", 6);
        chef_end_symbolic();
        break;
    case 5:
        chef_end_symbolic();
        abort();
    }
    return 0;
}
