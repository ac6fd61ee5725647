/* Two inputs that tests show as one dict. */

#include <assert.h>

#include "chef.h"

int main(void) {
    signed char low = 0, high = 0;
    chef_add_shape(NULL, 2, "range", CHEF_DICT);
    chef_add_shape("ends", 4, "", CHEF_ASCII);
    chef_add_shape(NULL, 2, "range.ends", CHEF_TUPLE);
    chef_make_input(&low, 1, "range.ends[0]", CHEF_INTEGER);
    chef_make_input(&high, 1, "range.ends[1]", CHEF_INTEGER);
    assert(high - low != 255);
    return 0;
}
