/* Keeps a hook that the program sets with `debug.sethook` away from this library. Such a hook may
 * raise an error at any instruction. */

#include "native.h"

static struct {
    lua_Hook function;
    int mask, count;
} suspended;

int chef_suspend_hook(lua_State *L) {
    const lua_Hook hook = lua_gethook(L), own = chef_coverage_hook();
    suspended.function = hook == own ? NULL : hook;
    if (hook != own) {
        suspended.mask = lua_gethookmask(L);
        suspended.count = lua_gethookcount(L);
        lua_sethook(L, own, LUA_MASKLINE, 0);
    }
    return 0;
}

int chef_resume_hook(lua_State *L) {
    if (suspended.function != NULL) {
        lua_sethook(L, suspended.function, suspended.mask, suspended.count);
    }
    return 0;
}

static int call_unseen(lua_State *L) {
    const int count = lua_gettop(L);
    lua_State *thread = lua_newthread(L);
    lua_sethook(thread, NULL, 0, 0);
    lua_insert(L, 1);
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 2);
    lua_xmove(L, thread, count + 1);
    const int status = lua_pcall(thread, count, 1, 0);
    lua_xmove(thread, L, 1);
    return status == LUA_OK ? 1 : lua_error(L);
}

/* Wraps a function of few arguments and one result, so that a hook sees one call of C. A count of
 * instructions then goes on as it does in exploration, whose driver is in C. */
static int unseen(lua_State *L) {
    lua_pushcclosure(L, call_unseen, 1);
    return 1;
}

const luaL_Reg chef_hook_functions[] = {
    {"suspend_hook", chef_suspend_hook},
    {"resume_hook", chef_resume_hook},
    {"unseen", unseen},
    {NULL, NULL},
};
