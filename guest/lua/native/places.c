/* Words where an error arose as `file:line`, alike in exploration and in replay. */

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "chef_patch.h"
#include "native.h"

#define KEPT_FRAMES 4
#define KEPT_CHUNKS 16
/* Finding a frame takes time in proportion to its depth, so the search has to end somewhere. */
#define DEEPEST_LEVEL 200
/* What Lua puts in place of the start of a long name. */
#define DOTS "..."
/* How chef/main.lua begins the names of the chunks that it loads. */
#define LIBRARY "=[chef]/"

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

/* The chunks on the stack, files or not: a position in the message names one of them. */
static struct chunk {
    const char *source; /* only to tell chunks apart */
    char shown_name[LUA_IDSIZE];
    int is_file;
} chunks[KEPT_CHUNKS];
static int chunk_count;

static int hide_folder(lua_State *L) {
    snprintf(hidden_source, sizeof hidden_source, "@%s/", luaL_checkstring(L, 1));
    hidden_len = strlen(hidden_source);
    return 0;
}

int chef_is_program_file(const char *source) {
    return source[0] == '@' && strncmp(source, hidden_source, hidden_len) != 0;
}

int chef_is_library(const char *source) {
    for (size_t i = 0; i < strlen(LIBRARY); i++) {
        if (!chef_is_surely(source[i] == LIBRARY[i])) {
            return 0;
        }
    }
    return 1;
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

static void keep_chunk(const lua_Debug *info, int is_file) {
    for (int i = 0; i < chunk_count; i++) {
        if (chunks[i].source == info->source) {
            return;
        }
    }
    if (chunk_count < KEPT_CHUNKS) {
        struct chunk *chunk = &chunks[chunk_count++];
        chunk->source = info->source;
        memcpy(chunk->shown_name, info->short_src, sizeof chunk->shown_name);
        chunk->is_file = is_file;
    }
}

/* Keeps the program's innermost frames. As a message handler it returns its argument. It allocates
 * nothing, and so works on a stack that has overflowed. */
static int capture_frames(lua_State *L) {
    lua_Debug info;
    chef_capture_traceback(L);
    frame_count = chunk_count = 0;
    for (int level = 1; frame_count < KEPT_FRAMES && level < DEEPEST_LEVEL; level++) {
        if (!lua_getstack(L, level, &info)) {
            break;
        }
        lua_getinfo(L, "Sl", &info);
        if (info.currentline <= 0) {
            continue;
        }
        const int is_file = chef_is_program_file(info.source);
        keep_chunk(&info, is_file);
        if (is_file) {
            keep_frame(&info);
        } else if (frame_count > 0 && chef_is_library(info.source)) {
            break; /* The library has called the program. */
        }
    }
    return lua_gettop(L);
}

/* Like `pcall`, without the function's results. It captures the frames of an error, and the
 * program's hook is set only while it lasts. */
static int attempt(lua_State *L) {
    lua_pushcfunction(L, capture_frames);
    lua_insert(L, 1);
    chef_resume_hook(L);
    const int status = lua_pcall(L, lua_gettop(L) - 2, 0, 1);
    chef_suspend_hook(L);
    if (status == LUA_ERRMEM) {
        frame_count = chunk_count = 0; /* Lua calls no handler for it. */
    }
    lua_pushboolean(L, status == LUA_OK);
    lua_replace(L, 1);
    return lua_gettop(L);
}

/* The length of `name` if `text` begins with it and then a colon, or else -1. The name of a chunk
 * that is loaded from symbolic source has symbolic bytes, which stand for any. */
static int length_as_prefix(const char *name, const char *text, size_t text_len) {
    for (size_t at = 0; at < text_len && at < LUA_IDSIZE; at++) {
        if (chef_has_symbolic_byte(name + at, 1)) {
            continue;
        }
        if (name[at] == '\0') {
            return text[at] == ':' ? (int)at : -1;
        }
        if (name[at] != text[at]) {
            break;
        }
    }
    return -1;
}

/* (text, start): if the name of a captured chunk and a colon are at `start` of the concrete `text`,
 * the index of that colon and whether the chunk is a file of the program. */
static int find_chunk_name(lua_State *L) {
    size_t len;
    const size_t skipped = (size_t)lua_tointeger(L, 2) - 1;
    const char *text = lua_tolstring(L, 1, &len) + skipped;
    int longest = -1, is_file = 0;
    for (int i = 0; i < chunk_count; i++) {
        const int name_len = length_as_prefix(chunks[i].shown_name, text, len - skipped);
        if (name_len > longest) {
            longest = name_len;
            is_file = chunks[i].is_file;
        }
    }
    if (longest < 0) {
        return 0;
    }
    lua_pushinteger(L, (lua_Integer)skipped + longest + 1);
    lua_pushboolean(L, is_file);
    return 2;
}

/* Strips the longest root that holds `file`. If `file` has lost its start, so may the root. */
const char *chef_short_name(const char *file) {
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
    luaL_addstring(&place, chef_short_name(file));
    luaL_addstring(&place, first);
    luaL_pushresult(&place);
    return 1;
}

const luaL_Reg chef_place_functions[] = {
    {"hide_folder", hide_folder},
    {"add_root", add_root},
    {"capture_frames", capture_frames},
    {"attempt", attempt},
    {"find_chunk_name", find_chunk_name},
    {"place_of_error", place_of_error},
    {NULL, NULL},
};
