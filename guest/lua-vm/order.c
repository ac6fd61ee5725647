/* Keeps the order of `pairs` true without hashing a symbolic key until that order is asked for.
 *
 * A key's place depends on its hash and on the keys before it. So a new symbolic key waits in a
 * list beside the table, and so does each key after it. A traversal first settles the table: it
 * inserts them in turn as Lua would have, with one path for each place that a key can take. */

#include "tables.h"

#include <stdlib.h>

/* Past this many, a concrete key takes its place at once, which keeps large tables fast. */
#define MOST_WAITING 64

static void drop_removed_keys(Table *table) {
    int kept = 0;
    for (int i = 0; i < table->waiting_count; i++) {
        if (!ttisnil(gval(&table->waiting[i]))) {
            table->waiting[kept++] = table->waiting[i];
        }
    }
    table->waiting_count = kept;
    if (kept == 0) {
        free(table->waiting);
        table->waiting = NULL;
    }
}

/* The list is not Lua's memory, since no collection may start while a table is being resized. */
static TValue *append(lua_State *L, Table *table, const TValue *key) {
    Node *nodes = realloc(table->waiting, ((size_t)table->waiting_count + 1) * sizeof *nodes);
    if (nodes == NULL) {
        luaD_throw(L, LUA_ERRMEM);
    }
    table->waiting = nodes;
    Node *node = &nodes[table->waiting_count++];
    set_key(L, node, key);
    setnilvalue(gval(node));
    luaC_barrierback(L, obj2gco(table), key);
    return gval(node);
}

/* An error, for lack of memory, must not leave hashes real. */
static void with_real_hashes(lua_State *L, Pfunc work, void *argument) {
    chef_hashes_are_real++;
    const int status = luaD_rawrunprotected(L, work, argument);
    chef_hashes_are_real--;
    if (status != LUA_OK) {
        luaD_throw(L, status);
    }
}

struct insertion {
    Table *table;
    const TValue *key;
    TValue *slot;
};

/* Lua 5.4 inserts no key without a value, so the slot holds one for a moment. */
static void insert_at_once(lua_State *L, void *argument) {
    struct insertion *insertion = argument;
    TValue zero;
    set_integer(&zero, 0);
    store(L, insertion->table, insertion->key, &zero);
    insertion->slot = (TValue *)luaH_get(insertion->table, insertion->key);
    setnilvalue(insertion->slot);
}

void *chef_defer(lua_State *L, Table *table, const void *key) {
    if (chef_hashes_are_real) {
        return NULL;
    }
    drop_removed_keys(table);
    if (chef_is_symbolic_key(key) || (table->waiting && table->waiting_count < MOST_WAITING)) {
        return append(L, table, key);
    }
    if (table->waiting == NULL) {
        return NULL;
    }
    struct insertion insertion = {table, key, NULL};
    with_real_hashes(L, insert_at_once, &insertion);
    return insertion.slot;
}

static void insert_waiting_keys(lua_State *L, void *argument) {
    Table *table = argument;
    for (int i = 0; i < table->waiting_count; i++) {
        Node *node = &table->waiting[i];
        if (!ttisnil(gval(node))) {
            TValue key;
            get_key(L, &key, node);
            store(L, table, &key, gval(node));
            setnilvalue(gval(node));
        }
    }
    drop_removed_keys(table);
}

void chef_settle(lua_State *L, Table *table) {
    if (table->waiting != NULL) {
        with_real_hashes(L, insert_waiting_keys, table);
    }
}

static uint64_t count_entries(Table *table, int only_numbers) {
    uint64_t count = 0;
    for (uint64_t i = 0; i < array_size(table); i++) {
        count += chef_branch(!ttisnil(&table->array[i]));
    }
    for (int i = 0; i < chef_node_count(table); i++) {
        Node *node = chef_node(table, i);
        TValue key;
        get_key((lua_State *)NULL, &key, node);
        count += chef_branch(!ttisnil(gval(node)) && (ttisnumber(&key) || !only_numbers));
    }
    return count;
}

int chef_position(lua_State *L, Table *table, const void *previous) {
    const TValue *key = previous;
    /* A single entry has no order. */
    if (table->waiting != NULL && count_entries(table, 0) > 1) {
        chef_settle(L, table);
    }
    if (ttisnil(key) || (table->waiting == NULL && !chef_is_symbolic_key(key))) {
        return -1;
    }
    int found = chef_search_nodes(table, 0, key);
    /* A traversal may remove the key that it has reached, and the collector then mark it dead. */
    for (int i = 0; found < 0 && i < chef_node_count(table); i++) {
        Node *node = chef_node(table, i);
        if ((iscollectable(key) && has_dead_key(node, key)) ||
            (ttisnil(gval(node)) && chef_branch(chef_has_key(node, key)))) {
            found = i;
        }
    }
    return found;
}

uint64_t chef_length(lua_State *L, Table *table) {
    if (table->waiting != NULL) {
        /* A sequence has one border, whatever its layout. */
        const uint64_t numbers = count_entries(table, 1);
        uint64_t length = 0;
        while (length < numbers && !ttisnil(luaH_getint(table, (lua_Integer)length + 1))) {
            length++;
        }
        if (length == numbers) {
            return length;
        }
        chef_settle(L, table);
    }
    return (uint64_t)luaH_getn(table);
}
