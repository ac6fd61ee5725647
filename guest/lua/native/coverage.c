/* Counts the lines that run, in memory that all processes of a replay share. A test that crashes
 * or hangs is thus counted too, and none has anything to save. Only one process runs at a time. */

#include <errno.h>
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "native.h"

#define MOST_VISITS (1 << 26)

struct line {
    uint64_t hits;
    uint64_t visitor; /* the latest to note a visit */
};

struct file {
    struct file *next;
    char source[PATH_MAX]; /* as Lua names the chunk */
    char path[PATH_MAX];
    size_t capacity; /* 0 if the source is no file of the program */
    size_t last_line;
    struct line lines[];
};

struct visit {
    const struct file *file;
    uint32_t line;
    uint32_t visitor;
};

/* This process: 1 in start-up, and from 2 on in the tests. */
static uint32_t visitor = 1;

/* Untouched pages cost nothing. */
static struct counts {
    struct file *files;
    size_t used;
    int has_overflowed;
    int notes_visits;
    uint32_t tests;
    size_t visit_count;
    struct visit visits[MOST_VISITS];
    uint64_t space[1 << 28];
} *counts;

static struct file *add_file(const char *source) {
    char path[PATH_MAX] = "";
    struct stat status;
    const int counted =
        chef_is_program_file(source) && realpath(source + 1, path) && stat(path, &status) == 0;
    /* A file has at most one line more than it has bytes, and lines count from 1. */
    const size_t capacity = counted ? (size_t)status.st_size + 2 : 0;
    const size_t words = (sizeof(struct file) + capacity * sizeof(struct line)) / sizeof(uint64_t);
    if (words > sizeof counts->space / sizeof(uint64_t) - counts->used) {
        counts->has_overflowed = 1;
        return NULL;
    }
    struct file *file = (struct file *)&counts->space[counts->used];
    counts->used += words;
    strncpy(file->source, source, sizeof file->source - 1);
    strcpy(file->path, path);
    file->capacity = capacity;
    file->next = counts->files;
    return counts->files = file;
}

static struct file *find_file(const char *source) {
    static struct file *latest;
    if (latest != NULL && strcmp(latest->source, source) == 0) {
        return latest;
    }
    for (latest = counts->files; latest != NULL; latest = latest->next) {
        if (strncmp(latest->source, source, sizeof latest->source - 1) == 0) {
            return latest;
        }
    }
    return latest = add_file(source);
}

static void note_visit(struct file *file, size_t line) {
    if (counts->visit_count == MOST_VISITS) {
        counts->has_overflowed = 1;
        return;
    }
    counts->visits[counts->visit_count] = (struct visit){file, (uint32_t)line, visitor};
    counts->visit_count++;
    file->lines[line].visitor = visitor;
}

static void count_line(lua_State *L, lua_Debug *info) {
    const size_t line = (size_t)info->currentline;
    lua_getinfo(L, "S", info);
    struct file *file = info->source[0] == '@' ? find_file(info->source) : NULL;
    if (file != NULL && line < file->capacity) {
        file->lines[line].hits++;
        if (counts->notes_visits && file->lines[line].visitor != visitor) {
            note_visit(file, line);
        }
        file->last_line = line > file->last_line ? line : file->last_line;
    }
}

lua_Hook chef_coverage_hook(void) {
    return counts != NULL ? count_line : NULL;
}

/* A coroutine inherits the hook from the thread that creates it. */
static int start_counting(lua_State *L) {
    counts = mmap(NULL, sizeof *counts, PROT_READ | PROT_WRITE,
                  MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (counts == MAP_FAILED) {
        return luaL_error(L, "cannot reserve memory for coverage: %s", strerror(errno));
    }
    counts->notes_visits = lua_toboolean(L, 1);
    lua_sethook(L, count_line, LUA_MASKLINE, 0);
    return 0;
}

/* From now on, this process runs a test of its own. */
static int count_new_test(lua_State *L) {
    (void)L;
    visitor = ++counts->tests + 1;
    return 0;
}

/* Returns a list of {[path] = {line...}}: for start-up, and then for each test. */
static int lines_of_each_test(lua_State *L) {
    lua_newtable(L);
    for (uint32_t number = 1; number <= counts->tests + 1; number++) {
        lua_newtable(L);
        lua_rawseti(L, -2, (int)number);
    }
    for (size_t i = 0; i < counts->visit_count; i++) {
        const struct visit *visit = &counts->visits[i];
        lua_rawgeti(L, -1, (int)visit->visitor);
        luaL_getsubtable(L, -1, visit->file->path);
        lua_pushinteger(L, visit->line);
        lua_rawseti(L, -2, (int)lua_rawlen(L, -2) + 1);
        lua_pop(L, 2);
    }
    return 1;
}

/* Returns {[path] = {[line] = hits}}. One file may have been loaded under several names. */
static int stop_counting(lua_State *L) {
    lua_sethook(L, NULL, 0, 0);
    if (counts->has_overflowed) {
        return luaL_error(L, "the tests ran more source than coverage has room for");
    }
    lua_newtable(L);
    for (const struct file *file = counts->files; file != NULL; file = file->next) {
        if (file->last_line == 0) {
            continue;
        }
        luaL_getsubtable(L, -1, file->path);
        for (int line = 1; (size_t)line <= file->last_line; line++) {
            if (file->lines[line].hits != 0) {
                lua_rawgeti(L, -1, line);
                lua_pushinteger(L, lua_tointeger(L, -1) + (lua_Integer)file->lines[line].hits);
                lua_rawseti(L, -3, line);
                lua_pop(L, 1);
            }
        }
        lua_pop(L, 1);
    }
    return 1;
}

const luaL_Reg chef_coverage_functions[] = {
    {"start_counting", start_counting},
    {"count_new_test", count_new_test},
    {"lines_of_each_test", lines_of_each_test},
    {"stop_counting", stop_counting},
    {NULL, NULL},
};
