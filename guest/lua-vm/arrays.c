/* Decides whether a symbolic index into a table's array part may stay symbolic. */

#include "internals.h"

/* The engine reads a number at a symbolic address without forking. A symbolic pointer to a string
 * or a table would instead make every later use of that object symbolic. */
static int holds_only_numbers(const Table *table) {
    for (uint64_t i = 0; i < array_size(table); i++) {
        if (!ttisnumber(&table->array[i]) && !ttisboolean(&table->array[i]) &&
            !ttisnil(&table->array[i])) {
            return 0;
        }
    }
    return 1;
}

int64_t chef_array_index(Table *table, int64_t index) {
    if ((uint64_t)index - 1 >= array_size(table)) {
        return index;
    }
#if LUA_VERSION_NUM > 502
    /* An index past this hint becomes the hint. */
    if ((uint64_t)index > table->alimit) {
        return (int64_t)chef_enumerate((uint64_t)index);
    }
#endif
    return holds_only_numbers(table) ? index : (int64_t)chef_enumerate((uint64_t)index);
}
