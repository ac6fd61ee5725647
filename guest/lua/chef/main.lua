-- The program that an interpreter's descriptor launches:
--
--   main.lua explore SCRIPT [MODULE_PATH...]
--   main.lua confirm SCRIPT [MODULE_PATH...]
--   main.lua replay TESTS RESULTS TIMEOUT SCRIPT [MODULE_PATH...]
--   main.lua coverage FOLDER TESTS RESULTS TIMEOUT SCRIPT [MODULE_PATH...]

local arguments = { ... }
local function take()
  return table.remove(arguments, 1)
end

-- Not through package.path, which cannot name every folder.
local library = arg[0]:match("^(.*)/[^/]*$")
local open_native = assert(package.loadlib(library .. "/native.so", "luaopen_chef_native"))
package.preload["chef.native"] = open_native

-- A traceback shows chunk names, so these must not say where the library is. native/places.c and
-- guest/lua-vm/code.c know the library by them.
local load, match, open = load, string.match, io.open
table.insert(package.searchers, 2, function(name)
  local part = name == "chef" and "init" or match(name, "^chef%.([%w_]+)$")
  local file = part and open(library .. "/" .. part .. ".lua", "rb")
  if file then
    local source = file:read("*a")
    file:close()
    return load(source, "=[chef]/" .. part .. ".lua")
  end
end)

local native = require "chef.native"
native.hide_folder(library)

local drivers = {}

function drivers.explore()
  if not native.can_log_pc() then
    native.engine.fail("this interpreter is not instrumented: it has no log_pc; "
      .. "explore with lua-symbex")
  end
  return native.engine
end

function drivers.confirm()
  return require "chef.confirm"
end

function drivers.replay(on_close)
  return require "chef.replay"(take(), take(), tonumber((take())), on_close)
end

function drivers.coverage()
  return require "chef.coverage"(take(), drivers.replay)
end

local driver = drivers[take()]()
-- A tail call, which takes this file off the stack.
return require "chef.runner"(driver, take(), arguments)
