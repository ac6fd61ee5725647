/* What tables.c and order.c share. */
#ifndef CHEF_LUA_TABLES_H
#define CHEF_LUA_TABLES_H

#include "internals.h"

/* Above zero while Lua's own code is to run, with real hashes. */
extern _Thread_local int chef_hashes_are_real;

int chef_is_symbolic_key(const TValue *key);

/* Whether `key` is the key of `node`, as a value that may be symbolic. */
int chef_has_key(Node *node, const TValue *key);

/* The number of the first node from `first` on that has a value for `key`, or -1. */
int chef_search_nodes(Table *table, int first, const TValue *key);

#endif
