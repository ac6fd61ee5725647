/* The `chef.native` module: all that the test library cannot do in Lua. */

#include <link.h>
#include <stdlib.h>
#include <string.h>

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

static int call_exit_handler(lua_State *L) {
    const lua_Integer code = lua_isboolean(L, 1) ? !lua_toboolean(L, 1) : luaL_optinteger(L, 1, 0);
    chef_suspend_hook(L);
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_pushinteger(L, code & 0xff);
    lua_call(L, 1, 0);
    return 0;
}

/* (handler): an `os.exit` that calls `handler(status)`. Being in C, it blames a bad argument on
 * its caller, as the real one does. */
static int make_exit(lua_State *L) {
    lua_pushcclosure(L, call_exit_handler, 1);
    return 1;
}

/* Ends the process in a way that cannot pass for success. */
static int abort_process(lua_State *L) {
    (void)L;
    abort();
}

static int has_log_pc(struct dl_phdr_info *object, size_t size, void *unused) {
    static const char log_pc[] = {0x0f, 0x1f, (char)0x80, 0x00, 0x46, 0x48, 0x43}; /* See chef.h. */
    (void)size, (void)unused;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        const char *code = (const char *)(object->dlpi_addr + segment->p_vaddr);
        const int is_lua = (uintptr_t)lua_gettop - (uintptr_t)code < segment->p_filesz;
        if (segment->p_type == PT_LOAD && is_lua) {
            return memmem(code, segment->p_filesz, log_pc, sizeof log_pc) != NULL;
        }
    }
    return 0;
}

/* Whether the interpreter's machine code has that hypercall, whoever patched it in. */
static int can_log_pc(lua_State *L) {
    lua_pushboolean(L, dl_iterate_phdr(has_log_pc, NULL));
    return 1;
}

static const luaL_Reg functions[] = {
    {"finish_path", finish_path},
    {"settle_heap", settle_heap},
    {"parse_float", parse_float},
    {"make_exit", make_exit},
    {"abort", abort_process},
    {"can_log_pc", can_log_pc},
    {NULL, NULL},
};

__attribute__((visibility("default"))) int luaopen_chef_native(lua_State *L) {
    luaL_newlib(L, functions);
    luaL_setfuncs(L, chef_place_functions, 0);
    luaL_setfuncs(L, chef_process_functions, 0);
    luaL_setfuncs(L, chef_file_functions, 0);
    luaL_setfuncs(L, chef_coverage_functions, 0);
    luaL_setfuncs(L, chef_hook_functions, 0);
    luaL_setfuncs(L, chef_program_functions, 0);
    luaL_setfuncs(L, chef_traceback_functions, 0);
    lua_newtable(L);
    luaL_setfuncs(L, chef_engine_functions, 0);
    lua_setfield(L, -2, "engine");
    return 1;
}
