/* What the files of the `chef.native` module share. They use only Lua's public interface. */
#ifndef CHEF_NATIVE_H
#define CHEF_NATIVE_H

#include <lauxlib.h>
#include <lua.h>

extern const luaL_Reg chef_engine_functions[];
extern const luaL_Reg chef_place_functions[];
extern const luaL_Reg chef_process_functions[];
extern const luaL_Reg chef_file_functions[];
extern const luaL_Reg chef_coverage_functions[];
extern const luaL_Reg chef_hook_functions[];
extern const luaL_Reg chef_program_functions[];
extern const luaL_Reg chef_traceback_functions[];

/* The hook that counts lines, or null if none are counted. */
lua_Hook chef_coverage_hook(void);

/* Takes the program's own hook off, and puts it back. */
int chef_suspend_hook(lua_State *L);
int chef_resume_hook(lua_State *L);

/* Whether a chunk's source names a file of the program, and not one of this library. */
int chef_is_program_file(const char *source);
int chef_is_library(const char *source);

/* The file's name from the folder of the module path that holds it. */
const char *chef_short_name(const char *file);

/* For a message handler. It does nothing unless a driver wants tracebacks. */
void chef_capture_traceback(lua_State *L);

#endif
