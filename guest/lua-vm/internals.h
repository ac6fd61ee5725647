/* Lua's internal headers, and one name for each thing that 5.2 and 5.4 spell differently. */
#ifndef CHEF_LUA_INTERNALS_H
#define CHEF_LUA_INTERNALS_H

#define LUA_CORE

#include "chef_lua.h"

#include "lua.h"

#include "ldebug.h"
#include "ldo.h"
#include "lopcodes.h"
#include "lstring.h"
#include "ltable.h"
#include "lvm.h"

#if LUA_VERSION_NUM == 502

#define string_of(value) rawtsvalue(value)
#define length_of(string) ((string)->tsv.len)
#define line_of(proto, pc) getfuncline(proto, pc)

#else

#define string_of(value) tsvalue(value)
#define length_of(string) tsslen(string)
#define line_of(proto, pc) luaG_getfuncline(proto, pc)

#endif

#endif
