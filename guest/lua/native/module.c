/* The `chef.native` module: all that the test library cannot do in Lua. */

#include <stdlib.h>

#include "chef.h"
#include "native.h"

static int finish_path(lua_State *L) {
    (void)L;
    chef_finish_path();
    return 0;
}

/* After a collection, malloc's next large request sorts all that was freed. This is that request,
 * so that no path has to make it. */
static int settle_heap(lua_State *L) {
    void *volatile block = malloc(64 * 1024);
    (void)L;
    free(block);
    return 0;
}

/* Unlike `tonumber`, it reads infinities and NaNs. */
static int parse_float(lua_State *L) {
    lua_pushnumber(L, strtod(luaL_checkstring(L, 1), NULL));
    return 1;
}

/* The status with which `os.exit(code)` would end the process. */
static int exit_status(lua_State *L) {
    const lua_Integer code = lua_isboolean(L, 1) ? !lua_toboolean(L, 1) : luaL_optinteger(L, 1, 0);
    lua_pushinteger(L, code & 0xff);
    return 1;
}

static const luaL_Reg functions[] = {
    {"finish_path", finish_path},
    {"settle_heap", settle_heap},
    {"parse_float", parse_float},
    {"exit_status", exit_status},
    {NULL, NULL},
};

__attribute__((visibility("default"))) int luaopen_chef_native(lua_State *L) {
    luaL_newlib(L, functions);
    luaL_setfuncs(L, chef_place_functions, 0);
    luaL_setfuncs(L, chef_process_functions, 0);
    luaL_setfuncs(L, chef_file_functions, 0);
    luaL_setfuncs(L, chef_coverage_functions, 0);
    lua_newtable(L);
    luaL_setfuncs(L, chef_engine_functions, 0);
    lua_setfield(L, -2, "engine");
    return 1;
}
