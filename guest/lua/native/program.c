/* What surroundings.lua needs to run an unmodified script. */

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "native.h"

static void end_well(int number) {
    (void)number;
    _exit(0);
}

/* (folder, stdin): the second is a file that may be missing. */
static int enter_program(lua_State *L) {
    const int input = open(luaL_checkstring(L, 2), O_RDONLY);
    if (input > STDIN_FILENO) {
        dup2(input, STDIN_FILENO);
        close(input);
    }
    /* Replay's word that a server has had its one client. */
    signal(SIGPWR, end_well);
    unsetenv("CHEF_PROGRAM");
    const char *folder = luaL_checkstring(L, 1);
    return luaL_fileresult(L, chdir(folder) == 0, folder);
}

static int set_variable(lua_State *L) {
    setenv(luaL_checkstring(L, 1), luaL_checkstring(L, 2), 1);
    return 0;
}

static int call_preceded(lua_State *L) {
    if (lua_type(L, 1) == LUA_TSTRING) {
        chef_suspend_hook(L);
        lua_pushvalue(L, lua_upvalueindex(2));
        lua_pushvalue(L, 1);
        lua_call(L, 1, 0);
        chef_resume_hook(L);
    }
    return lua_tocfunction(L, lua_upvalueindex(1))(L);
}

/* (original, first): a function that passes its first argument to `first` if that is a string, and
 * then is `original`, which must be in C and have no upvalues. Its errors read as they did. */
static int preceded(lua_State *L) {
    lua_pushcclosure(L, call_preceded, 2);
    return 1;
}

const luaL_Reg chef_program_functions[] = {
    {"enter_program", enter_program},
    {"set_variable", set_variable},
    {"preceded", preceded},
    {NULL, NULL},
};
