/* What the patches to Lua 5.2 and 5.4 may call. The build includes this ahead of every file, so no
 * patch needs an #include. A build links only the files that its patches use. */
#ifndef CHEF_LUA_H
#define CHEF_LUA_H

#include "chef_patch.h"

struct lua_State;
struct Proto;

/* code.c: gives HLPCs to a chunk that has just been loaded, and to the functions in it. */
void chef_name_chunk(struct lua_State *L, struct Proto *chunk);

/* Reports the instruction at `pc`. Code has no HLPC if it is no part of high-level paths: the chef
 * library's own, and all code outside the engine. */
#define chef_log_instruction(proto, pc) \
    ((proto)->hlpc ? chef_log_pc((proto)->hlpc + ((pc) - (proto)->code), GET_OPCODE(*(pc))) : (void)0)

#endif
