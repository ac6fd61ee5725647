/* Words where an error arose as `file:line`, alike in exploration and in replay. */

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "native.h"

#define KEPT_FRAMES 4
/* Finding a frame takes time in proportion to its depth, so the search has to end somewhere. */
#define DEEPEST_LEVEL 200
/* What Lua puts in place of the start of a long name. */
#define DOTS "..."

static char hidden_source[PATH_MAX + 2];
static size_t hidden_len;

/* The folders of the module path, each with a final slash. */
static struct root {
    struct root *next;
    size_t len;
    char name[];
} *roots;

static struct frame {
    char file[PATH_MAX];
    char shown_name[LUA_IDSIZE]; /* as in messages */
    int line;
} frames[KEPT_FRAMES];
static int frame_count;

static int hide_folder(lua_State *L) {
    snprintf(hidden_source, sizeof hidden_source, "@%s/", luaL_checkstring(L, 1));
    hidden_len = strlen(hidden_source);
    return 0;
}

int chef_is_program_file(const char *source) {
    return source[0] == '@' && strncmp(source, hidden_source, hidden_len) != 0;
}

static int add_root(lua_State *L) {
    size_t len;
    const char *name = luaL_checklstring(L, 1, &len);
    struct root *root = malloc(sizeof *root + len);
    if (root == NULL) {
        return luaL_error(L, "not enough memory");
    }
    root->next = roots;
    root->len = len;
    memcpy(root->name, name, len);
    roots = root;
    return 0;
}

static void keep_frame(const lua_Debug *info) {
    struct frame *frame = &frames[frame_count++];
    const size_t len = strnlen(info->source + 1, sizeof frame->file - 1);
    memcpy(frame->file, info->source + 1, len);
    frame->file[len] = '\0';
    memcpy(frame->shown_name, info->short_src, sizeof frame->shown_name);
    frame->line = info->currentline;
}

/* Keeps the program's innermost frames. As a message handler it returns its argument. It allocates
 * nothing, and so works on a stack that has overflowed. */
static int capture_frames(lua_State *L) {
    lua_Debug info;
    frame_count = 0;
    for (int level = 1; frame_count < KEPT_FRAMES && level < DEEPEST_LEVEL; level++) {
        if (!lua_getstack(L, level, &info)) {
            break;
        }
        lua_getinfo(L, "Sl", &info);
        if (info.currentline > 0 && chef_is_program_file(info.source)) {
            keep_frame(&info);
        } else if (info.source[0] == '@' && frame_count > 0) {
            break; /* The library has called the program. */
        }
    }
    return lua_gettop(L);
}

/* Like `pcall`, without the function's results. It captures the frames of an error. */
static int attempt(lua_State *L) {
    lua_pushcfunction(L, capture_frames);
    lua_insert(L, 1);
    const int status = lua_pcall(L, lua_gettop(L) - 2, 0, 1);
    if (status == LUA_ERRMEM) {
        frame_count = 0; /* Lua calls no handler for it. */
    }
    lua_pushboolean(L, status == LUA_OK);
    lua_replace(L, 1);
    return lua_gettop(L);
}

/* Strips the longest root that holds `file`. If `file` has lost its start, so may the root. */
static const char *short_name(const char *file) {
    const int is_cut = strncmp(file, DOTS, strlen(DOTS)) == 0;
    const char *tail = is_cut ? file + strlen(DOTS) : file;
    size_t longest = 0;
    for (const struct root *root = roots; root != NULL; root = root->next) {
        for (size_t len = root->len; len > longest && (is_cut || len == root->len); len--) {
            if (strncmp(tail, root->name + root->len - len, len) == 0) {
                longest = len;
            }
        }
    }
    return longest > 0 ? tail + longest : file;
}

static int is_captured(const char *shown_name, int line) {
    for (int depth = 0; depth < frame_count; depth++) {
        if (frames[depth].line == line && strcmp(frames[depth].shown_name, shown_name) == 0) {
            return 1;
        }
    }
    return 0;
}

/* ([file, line]): the innermost captured frame, given the position in the error's message. If that
 * is no caller's, the error has come from a coroutine or a `pcall`, and it is all that is left. */
static int place_of_error(lua_State *L) {
    const char *file = lua_tostring(L, 1);
    int line = (int)lua_tointeger(L, 2);
    if (file == NULL || is_captured(file, line)) {
        file = frame_count > 0 ? frames[0].file : NULL;
        line = frames[0].line;
    }
    if (file == NULL) {
        lua_pushliteral(L, "");
        return 1;
    }
    /* Lua would format the number with snprintf, which costs more than all the rest. */
    char digits[16] = "", *first = digits + sizeof digits - 1;
    for (unsigned rest = (unsigned)line; *first == '\0' || rest != 0; rest /= 10) {
        *--first = (char)('0' + rest % 10);
    }
    *--first = ':';
    luaL_Buffer place;
    luaL_buffinit(L, &place);
    luaL_addstring(&place, short_name(file));
    luaL_addstring(&place, first);
    luaL_pushresult(&place);
    return 1;
}

const luaL_Reg chef_place_functions[] = {
    {"hide_folder", hide_folder},
    {"add_root", add_root},
    {"capture_frames", capture_frames},
    {"attempt", attempt},
    {"place_of_error", place_of_error},
    {NULL, NULL},
};
