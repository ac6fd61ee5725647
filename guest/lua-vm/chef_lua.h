/* What the patches to Lua 5.2 and 5.4 may call. The build includes this ahead of every file, so no
 * patch needs an #include. A build links only the files that its patches use. */
#ifndef CHEF_LUA_H
#define CHEF_LUA_H

#include "chef_patch.h"

struct lua_State;
struct Proto;
struct Table;

/* code.c: gives HLPCs to a chunk that has just been loaded, and to the functions in it. */
void chef_name_chunk(struct lua_State *L, struct Proto *chunk);

/* Reports the instruction at `pc`. Code has no HLPC if it is no part of high-level paths: the chef
 * library's own, and all code outside the engine. */
#define chef_log_instruction(f, pc) \
    ((f)->hlpc ? chef_log_pc((f)->hlpc + ((pc) - (f)->code), GET_OPCODE(*(pc))) : (void)0)

/* In `extra`, marks a short string that has symbolic bytes and so is not interned. */
#define CHEF_LOOSE 0x80

/* arrays.c: a symbolic `index`, made concrete if it would choose among pointers. */
int64_t chef_array_index(struct Table *table, int64_t index);

/* tables.c and order.c. Lua 5.2 and 5.4 name the struct of a value differently, so these take and
 * return `TValue *` as `void *`. Null means that Lua's own code is to go on. */
const void *chef_find(struct Table *table, const void *key);
const void *chef_find_integer(struct Table *table, int64_t key);
const void *chef_find_string(struct Table *table, void *key);
/* `luaH_get` for a caller that only reads: the slot may be another key's, with the same value. */
const void *chef_read(struct Table *table, const void *key);
/* The slot of a new key that has to wait for its place. */
void *chef_defer(struct lua_State *L, struct Table *table, const void *key);
/* Gives each waiting key its real place. */
void chef_settle(struct lua_State *L, struct Table *table);
/* Readies a step of `next`, and returns the number of the node of `key`, or -1 to ask Lua. */
int chef_position(struct lua_State *L, struct Table *table, const void *key);
/* `luaH_getn`, with the waiting keys. */
uint64_t chef_length(struct lua_State *L, struct Table *table);

#define CHEF_RETURN_IF_FOUND(search)     \
    do {                                 \
        void *found_ = (void *)(search); \
        if (found_ != NULL) {            \
            return found_;               \
        }                                \
    } while (0)

/* A table's nodes are those of its hash part, which ends at `limit`, and then those that wait. */
#define chef_node_count(t) (sizenode(t) + (t)->waiting_count)
#define chef_node(t, i) ((int)(i) < sizenode(t) ? gnode(t, i) : &(t)->waiting[(i)-sizenode(t)])
#define chef_node_after(t, n, limit)   \
    ((n) + 1 == (limit) ? (t)->waiting \
                        : (n) + 1 == (t)->waiting + (t)->waiting_count ? NULL : (n) + 1)

/* patterns.c: what a search can learn from its pattern before it starts. */
struct chef_outline {
    const char *text_end;
    const char *pattern_end;                   /* of its usual items; null not to look ahead */
    const char *first_class, *first_class_end; /* null unless every match starts with it */
    int least_length, is_anchored;
};
struct chef_outline chef_outline(const char *text, size_t text_len, const char *pattern,
                                 size_t len);

/* Lua's `singlematch`, which must not fork. */
typedef int chef_class_test(void *state, const char *letter, const char *class, const char *end);
int chef_may_match(const struct chef_outline *outline, const char *text, const char *pattern,
                   chef_class_test *is_in_class, void *state);

/* text.c: each returns 0 to leave the work to Lua. */
int chef_compare_text(const char *left, size_t left_len, const char *right, size_t right_len,
                      int *order);
int chef_write_float(char *buffer, double *number);
/* `*end` is null if `text` is no numeral, and else its terminator. */
int chef_read_float(const char *text, double *number, const char **end);

#endif
