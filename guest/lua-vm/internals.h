/* Lua's internal headers, and one name for each thing that 5.2 and 5.4 spell differently. */
#ifndef CHEF_LUA_INTERNALS_H
#define CHEF_LUA_INTERNALS_H

#define LUA_CORE

#include "chef_lua.h"

#include "lua.h"

#include "ldebug.h"
#include "ldo.h"
#include "lgc.h"
#include "lopcodes.h"
#include "lstring.h"
#include "ltable.h"
#include "lvm.h"

#if LUA_VERSION_NUM == 502

#define string_of(value) rawtsvalue(value)
#define length_of(string) ((string)->tsv.len)
#define line_of(proto, pc) getfuncline(proto, pc)
#define is_loose(string) ((string)->tsv.extra == CHEF_LOOSE)
#define bits_of(value) ((uint64_t)val_(value).p)
#define array_size(table) ((uint64_t)(table)->sizearray)
#define set_integer(value, integer) setnvalue(value, (lua_Number)(integer))
#define get_key(L, key, node) setobj(L, key, gkey(node))
#define set_key(L, node, key) setobj(L, gkey(node), key)
#define has_dead_key(node, key) (ttisdeadkey(gkey(node)) && deadvalue(gkey(node)) == gcvalue(key))
#define store(L, table, key, value) setobj(L, luaH_set(L, table, key), value)
#define ttisinteger(value) 0
#define ivalue(value) 0
#define ttisfloat(value) ttisnumber(value)
#define fltvalue(value) nvalue(value)
#define ABSENT luaO_nilobject

#else

#define string_of(value) tsvalue(value)
#define length_of(string) tsslen(string)
#define line_of(proto, pc) luaG_getfuncline(proto, pc)
#define is_loose(string) ((string)->extra == CHEF_LOOSE)
#define bits_of(value) ((uint64_t)val_(value).i)
#define array_size(table) ((uint64_t)luaH_realasize(table))
#define set_integer(value, integer) setivalue(value, integer)
#define get_key(L, key, node) getnodekey(L, key, node)
#define set_key(L, node, key) setnodekey(L, node, key)
#define has_dead_key(node, key) (keyisdead(node) && gckey(node) == gcvalue(key))
#define store(L, table, key, value) luaH_set(L, table, key, value)
static const TValue absent __attribute__((unused)) = {ABSTKEYCONSTANT};
#define ABSENT (&absent)
#define rttype(value) rawtt(value)

#endif

#endif
