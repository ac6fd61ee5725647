/* Finds a symbolic key by equality, so that the solver never has to invert a hash.
 *
 * A key has its real place in the table, or is one of those that wait (see order.c). So a concrete
 * key is sought where its hash says, and then among the waiting. */

#include "tables.h"

#include <stdlib.h>

_Thread_local int chef_hashes_are_real;

int chef_is_symbolic_key(const TValue *key) {
    if (ttisstring(key)) {
        const TString *text = string_of(key);
        return (is_loose(text) || ttislngstring(key)) &&
               chef_has_symbolic_byte(getstr(text), length_of(text));
    }
    return ttisnumber(key) && !chef_is_concrete(bits_of(key));
}

int chef_has_key(Node *node, const TValue *key) {
    TValue stored;
    get_key((lua_State *)NULL, &stored, node);
    if (rttype(&stored) != rttype(key)) {
        return 0;
    }
    if (ttisinteger(key)) {
        return ivalue(&stored) == ivalue(key);
    }
    if (ttisfloat(key)) {
        return fltvalue(&stored) == fltvalue(key);
    }
    if (!ttisstring(key)) {
        return luaV_rawequalobj(&stored, key);
    }
    const TString *left = string_of(&stored), *right = string_of(key);
    if (left == right || length_of(left) != length_of(right)) {
        return left == right;
    }
    return chef_equal_value(getstr(left), getstr(right), length_of(left));
}

int chef_search_nodes(Table *table, int first, const TValue *key) {
    for (int i = first; i < chef_node_count(table); i++) {
        Node *node = chef_node(table, i);
        if (!ttisnil(gval(node)) && chef_branch(chef_has_key(node, key))) {
            return i;
        }
    }
    return -1;
}

/* The slot in the array part of a symbolic key, which may be empty, or ABSENT. */
static const TValue *array_slot(Table *table, const TValue *key) {
    if (!ttisnumber(key) || array_size(table) == 0) {
        return ABSENT;
    }
#if LUA_VERSION_NUM == 502
    const lua_Number number = nvalue(key);
    const int index = (int)number;
    const int inside = (number >= 1) & (number <= table->sizearray) & (index == number);
#else
    const lua_Integer index = ttisinteger(key) ? ivalue(key) : 0;
    const int inside = (uint64_t)index - 1 < array_size(table);
#endif
    if (!chef_branch(inside)) {
        return ABSENT;
    }
    chef_hashes_are_real++;
    const TValue *slot = luaH_getint(table, index);
    chef_hashes_are_real--;
    return slot;
}

const void *chef_find(Table *table, const void *key) {
    if (chef_hashes_are_real) {
        return NULL;
    }
    const TValue *slot;
    int first = 0;
    if (chef_is_symbolic_key(key)) {
        slot = array_slot(table, key);
    } else if (table->waiting != NULL) {
        chef_hashes_are_real++;
        slot = luaH_get(table, key);
        chef_hashes_are_real--;
        first = sizenode(table);
    } else {
        return NULL;
    }
    const int found = ttisnil(slot) ? chef_search_nodes(table, first, key) : -1;
    return found < 0 ? slot : gval(chef_node(table, found));
}

const void *chef_find_integer(Table *table, int64_t integer) {
    TValue key;
    set_integer(&key, integer);
    return chef_find(table, &key);
}

const void *chef_find_string(Table *table, void *text) {
    TValue key;
    setsvalue((lua_State *)NULL, &key, (TString *)text);
    return chef_find(table, &key);
}

/* Never forks on the values, so it may miss that two are the same. */
static int are_same(const TValue *left, const TValue *right) {
    if (rttype(left) != rttype(right)) {
        return 0;
    }
    if (ttisboolean(left)) {
        return chef_is_surely(l_isfalse(left) == l_isfalse(right));
    }
    return chef_is_surely(bits_of(left) == bits_of(right));
}

struct candidate {
    const TValue *value;
    int matches;
};

/* Forks once for each distinct value, where `chef_search_nodes` would for each key. */
static const TValue *choose_value(struct candidate *candidates, int count) {
    for (int i = 0; i < count; i++) {
        const TValue *value = candidates[i].value;
        int matches = 0;
        for (int j = i; value != NULL && j < count; j++) {
            if (candidates[j].value != NULL && (j == i || are_same(candidates[j].value, value))) {
                matches |= candidates[j].matches;
                candidates[j].value = NULL;
            }
        }
        if (chef_branch(matches)) {
            return value;
        }
    }
    return ABSENT;
}

const void *chef_read(Table *table, const void *wanted) {
    const TValue *key = wanted;
    /* Lua 5.4 first turns a float into an integer if it can. */
    if (!chef_is_symbolic_key(key) || (LUA_VERSION_NUM > 502 && ttisfloat(key))) {
        return luaH_get(table, key);
    }
    const TValue *slot = array_slot(table, key);
    if (!ttisnil(slot)) {
        return slot;
    }
    struct candidate *candidates = malloc((size_t)chef_node_count(table) * sizeof *candidates);
    if (candidates == NULL) {
        return luaH_get(table, key);
    }
    int count = 0;
    for (int i = 0; i < chef_node_count(table); i++) {
        Node *node = chef_node(table, i);
        const int matches = ttisnil(gval(node)) ? 0 : chef_has_key(node, key);
        if (!chef_is_surely(matches == 0)) {
            candidates[count++] = (struct candidate){gval(node), matches};
        }
    }
    slot = choose_value(candidates, count);
    free(candidates);
    return slot;
}
