/* Calls the code under test, and keeps the innermost frames of the error that ends it. */

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "native.h"

/* Finding a frame takes time in proportion to its depth, so the search has to end somewhere. */
#define DEEPEST_LEVEL 200

static char hidden_source[PATH_MAX + 2];
static size_t hidden_len;

static struct frame {
    char file[PATH_MAX];
    char shown_name[LUA_IDSIZE]; /* as in messages */
    int line;
} frames[CHEF_FRAMES];
static int frame_count;

static int hide_folder(lua_State *L) {
    snprintf(hidden_source, sizeof hidden_source, "@%s/", luaL_checkstring(L, 1));
    hidden_len = strlen(hidden_source);
    return 0;
}

int chef_is_program_file(const char *source) {
    return source[0] == '@' && strncmp(source, hidden_source, hidden_len) != 0;
}

/* Also the message handler. It allocates nothing, and so works on a stack that has overflowed. */
static int capture_frames(lua_State *L) {
    lua_Debug info;
    frame_count = 0;
    for (int level = 1; frame_count < CHEF_FRAMES && level < DEEPEST_LEVEL; level++) {
        if (!lua_getstack(L, level, &info)) {
            break;
        }
        lua_getinfo(L, "Sl", &info);
        if (info.currentline > 0 && chef_is_program_file(info.source)) {
            struct frame *frame = &frames[frame_count++];
            const size_t len = strnlen(info.source + 1, sizeof frame->file - 1);
            memcpy(frame->file, info.source + 1, len);
            frame->file[len] = '\0';
            memcpy(frame->shown_name, info.short_src, sizeof frame->shown_name);
            frame->line = info.currentline;
        }
    }
    return lua_gettop(L);
}

/* (depth): the file, line and shown name of a captured frame, or nothing. */
static int frame(lua_State *L) {
    const lua_Integer depth = luaL_checkinteger(L, 1);
    if (depth < 1 || depth > frame_count) {
        return 0;
    }
    lua_pushstring(L, frames[depth - 1].file);
    lua_pushinteger(L, frames[depth - 1].line);
    lua_pushstring(L, frames[depth - 1].shown_name);
    return 3;
}

/* Like `pcall`, without the function's results. */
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

/* The status with which `os.exit(code)` would end the process. */
static int exit_status(lua_State *L) {
    const lua_Integer code = lua_isboolean(L, 1) ? !lua_toboolean(L, 1) : luaL_optinteger(L, 1, 0);
    lua_pushinteger(L, code & 0xff);
    return 1;
}

const luaL_Reg chef_error_functions[] = {
    {"hide_folder", hide_folder}, {"capture_frames", capture_frames}, {"frame", frame},
    {"attempt", attempt},         {"exit_status", exit_status},       {NULL, NULL},
};
