/* The driver for exploration: hypercalls on Lua values. The Lua side has checked the arguments. */

#include <string.h>
#include <unistd.h>

#include "chef_patch.h"
#include "native.h"

#if LUA_VERSION_NUM < 503
#define lua_isinteger(L, index) 0
#endif

static int make_string(lua_State *L) {
    size_t first_len;
    const char *name = lua_tostring(L, 1), *first = lua_tolstring(L, 2, &first_len);
    const size_t len = chef_choose_length(first_len, lua_tointeger(L, 3), lua_tointeger(L, 4));
    luaL_Buffer buffer;
    char *bytes = luaL_buffinitsize(L, &buffer, len);
    memset(bytes, 0, len);
    memcpy(bytes, first, len < first_len ? len : first_len);
    chef_make_input(bytes, len, name, CHEF_BYTES);
    luaL_pushresultsize(&buffer, len);
    return 1;
}

static int make_integer(lua_State *L) {
    const int64_t min = lua_tointeger(L, 3), max = lua_tointeger(L, 4);
    lua_pushinteger(L, chef_make_integer(lua_tostring(L, 1), lua_tointeger(L, 2), min, max));
    return 1;
}

static int make_float(lua_State *L) {
    double value = lua_tonumber(L, 2);
    chef_make_input(&value, sizeof value, lua_tostring(L, 1), CHEF_FLOAT);
    lua_pushnumber(L, value);
    return 1;
}

/* It forks at once, since Lua 5.4 keeps a boolean in the tag that every instruction looks at. */
static int make_boolean(lua_State *L) {
    unsigned char value = (unsigned char)lua_toboolean(L, 2);
    chef_make_input(&value, sizeof value, lua_tostring(L, 1), CHEF_BOOL);
    lua_pushboolean(L, chef_branch(value));
    return 1;
}

static int assume(lua_State *L) {
    chef_assume(lua_toboolean(L, 1));
    return 0;
}

static int concretize(lua_State *L) {
    lua_settop(L, 1);
    if (lua_type(L, 1) == LUA_TSTRING) {
        size_t len;
        const char *original = lua_tolstring(L, 1, &len);
        chef_concretize(&len, sizeof len);
        luaL_Buffer copy;
        chef_concretize(memcpy(luaL_buffinitsize(L, &copy, len), original, len), len);
        luaL_pushresultsize(&copy, len);
    } else if (lua_isinteger(L, 1)) {
        lua_Integer value = lua_tointeger(L, 1);
        chef_concretize(&value, sizeof value);
        lua_pushinteger(L, value);
    } else if (lua_type(L, 1) == LUA_TNUMBER) {
        lua_Number value = lua_tonumber(L, 1);
        chef_concretize(&value, sizeof value);
        lua_pushnumber(L, value);
    } else if (lua_isboolean(L, 1)) {
        int value = lua_toboolean(L, 1);
        chef_concretize(&value, sizeof value);
        lua_pushboolean(L, value);
    }
    return 1;
}

static int holds_symbolic_value(lua_State *L) {
    if (lua_type(L, 1) == LUA_TSTRING) {
        size_t len;
        const char *bytes = lua_tolstring(L, 1, &len);
        return chef_is_symbolic(bytes, len);
    }
    if (lua_isinteger(L, 1)) {
        return chef_is_symbolic_value((uint64_t)lua_tointeger(L, 1));
    }
    if (lua_type(L, 1) == LUA_TNUMBER) {
        const lua_Number value = lua_tonumber(L, 1);
        return chef_is_symbolic(&value, sizeof value);
    }
    return chef_is_symbolic_value((uint64_t)lua_toboolean(L, 1));
}

static int is_symbolic(lua_State *L) {
    lua_pushboolean(L, holds_symbolic_value(L));
    return 1;
}

/* The end of the string at `index`, from the position that the argument at `start` gives. */
static const char *suffix(lua_State *L, int index, int start, size_t *len) {
    const size_t skipped = (size_t)lua_tointeger(L, start) - 1;
    const char *text = lua_tolstring(L, index, len) + skipped;
    *len = chef_enumerate(*len - skipped);
    return text;
}

/* (text, start): lists the stretches between symbolic bytes. Only the first may be empty. */
static int concrete_parts(lua_State *L) {
    size_t len, from = 0;
    const char *text = suffix(L, 1, 2, &len);
    int count = 0;
    lua_createtable(L, 2, 0);
    for (size_t at = 0; at <= len; at++) {
        if (at == len || chef_has_symbolic_byte(text + at, 1)) {
            if (at > from || count == 0) {
                lua_pushlstring(L, text + from, at - from);
                lua_rawseti(L, -2, ++count);
            }
            from = at + 1;
        }
    }
    return 1;
}

/* (text): a copy with a zero in place of each symbolic byte. */
static int mask(lua_State *L) {
    size_t len;
    const char *text = lua_tolstring(L, 1, &len);
    len = chef_enumerate(len);
    luaL_Buffer buffer;
    char *copy = luaL_buffinitsize(L, &buffer, len);
    for (size_t at = 0; at < len; at++) {
        copy[at] = chef_has_symbolic_byte(text + at, 1) ? '\0' : text[at];
    }
    luaL_pushresultsize(&buffer, len);
    return 1;
}

/* (text, needle, start): a plain search that forks once at most. */
static int occurs(lua_State *L) {
    size_t len, needle_len;
    const char *text = suffix(L, 1, 3, &len), *needle = lua_tolstring(L, 2, &needle_len);
    lua_pushboolean(L, chef_occurs(text, len, needle, needle_len, 1));
    return 1;
}

static void report(lua_State *L, enum chef_report_field field, int index) {
    size_t len;
    const char *text = lua_tolstring(L, index, &len);
    chef_report(field, text, len);
}

static int log_message(lua_State *L) {
    report(L, CHEF_LOG, 1);
    return 0;
}

static int fail(lua_State *L) {
    report(L, CHEF_SETUP_ERROR, 1);
    _exit(2);
}

static int begin_test(lua_State *L) {
    lua_pushboolean(L, chef_begin_test(lua_tostring(L, 1)));
    return 1;
}

static int start(lua_State *L) {
    (void)L;
    chef_start_symbolic();
    return 0;
}

static int finish(lua_State *L) {
    if (!lua_isnone(L, 1)) {
        size_t len;
        const char *message = suffix(L, 2, 3, &len);
        report(L, CHEF_EXCEPTION_TYPE, 1);
        chef_report(CHEF_EXCEPTION_MESSAGE, message, len);
        report(L, CHEF_EXCEPTION_LOCATION, 4);
        if (lua_toboolean(L, 5)) {
            chef_report(CHEF_EXCEPTION_EXPECTED, "", 0);
        }
    }
    chef_end_symbolic();
    _exit(0);
}

static int close_script(lua_State *L) {
    (void)L;
    _exit(0);
}

const luaL_Reg chef_engine_functions[] = {
    {"string", make_string},
    {"integer", make_integer},
    {"float", make_float},
    {"boolean", make_boolean},
    {"assume", assume},
    {"concretize", concretize},
    {"is_symbolic", is_symbolic},
    {"concrete_parts", concrete_parts},
    {"mask", mask},
    {"occurs", occurs},
    {"log", log_message},
    {"fail", fail},
    {"begin_test", begin_test},
    {"start", start},
    {"finish", finish},
    {"close", close_script},
    {NULL, NULL},
};
