/* Keeps the stack of an error, worded as Lua words it, without this library's frames. Unlike
 * `luaL_traceback` it allocates nothing, so it can neither run a finalizer nor fail. */

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "native.h"

/* Of a deep stack, only so many levels at each end are looked at. */
#define INNER_LEVELS 14
#define OUTER_LEVELS 18

static struct entry {
    char file[PATH_MAX]; /* empty for a remark */
    char what[2 * LUA_IDSIZE + 64];
    int line;
} entries[2 * (INNER_LEVELS + OUTER_LEVELS) + 1];
static int entry_count, is_wanted;

static int keep_tracebacks(lua_State *L) {
    (void)L;
    is_wanted = 1;
    return 0;
}

static int count_levels(lua_State *L) {
    lua_Debug info;
    int present = 0, absent = 1;
    while (lua_getstack(L, absent, &info)) {
        present = absent;
        absent *= 2;
    }
    while (absent - present > 1) {
        const int middle = present + (absent - present) / 2;
        *(lua_getstack(L, middle, &info) ? &present : &absent) = middle;
    }
    return absent;
}

/* A function in C belongs to whoever has called it. */
static int is_the_programs(lua_State *L, int level) {
    lua_Debug info;
    for (int tries = 0; tries < INNER_LEVELS; tries++) {
        if (!lua_getstack(L, level + tries, &info) || !lua_getinfo(L, "S", &info)) {
            return 0;
        }
        if (strcmp(info.what, "C") != 0) {
            return !chef_is_library(info.source);
        }
    }
    return 1;
}

static struct entry *add_entry(const char *file, int line) {
    struct entry *entry = &entries[entry_count++];
    snprintf(entry->file, sizeof entry->file, "%s", file);
    entry->line = line;
    return entry;
}

static void keep_level(lua_State *L, int level) {
    lua_Debug info;
    if (!is_the_programs(L, level) || !lua_getstack(L, level, &info)) {
        return;
    }
    lua_getinfo(L, "Slnt", &info);
    const char *file = info.source[0] == '@' ? info.source + 1 : info.short_src;
    char *what = add_entry(file, info.currentline)->what;
    const size_t size = sizeof entries->what;
    if (info.namewhat[0] != '\0') {
        const char *role = strcmp(info.namewhat, "global") == 0 ? "function" : info.namewhat;
        snprintf(what, size, "%s '%s'", role, info.name);
    } else if (strcmp(info.what, "main") == 0) {
        snprintf(what, size, "main chunk");
    } else if (strcmp(info.what, "C") == 0) {
        snprintf(what, size, "?");
    } else {
        const char *slash = strrchr(info.short_src, '/');
        snprintf(what, size, "function <%s:%d>", slash ? slash + 1 : info.short_src,
                 info.linedefined);
    }
    if (info.istailcall) {
        snprintf(add_entry("", 0)->what, size, "(...tail calls...)");
    }
}

void chef_capture_traceback(lua_State *L) {
    if (!is_wanted) {
        return;
    }
    entry_count = 0;
    const int levels = count_levels(L), skipped = levels - 1 - INNER_LEVELS - OUTER_LEVELS;
    for (int level = 1; level < levels; level++) {
        if (level == INNER_LEVELS + 1 && skipped > 0) {
            snprintf(add_entry("", 0)->what, sizeof entries->what, "...\t(skipping %d levels)",
                     skipped);
            level += skipped;
        }
        keep_level(L, level);
    }
}

/* (number): what that entry is, and unless it is a remark its file, short name and line. */
static int traceback_entry(lua_State *L) {
    const lua_Integer number = luaL_checkinteger(L, 1);
    if (number < 1 || number > entry_count) {
        return 0;
    }
    const struct entry *entry = &entries[number - 1];
    lua_pushstring(L, entry->what);
    if (entry->file[0] == '\0') {
        return 1;
    }
    lua_pushstring(L, entry->file);
    lua_pushstring(L, chef_short_name(entry->file));
    lua_pushinteger(L, entry->line);
    return 4;
}

const luaL_Reg chef_traceback_functions[] = {
    {"keep_tracebacks", keep_tracebacks},
    {"traceback_entry", traceback_entry},
    {NULL, NULL},
};
