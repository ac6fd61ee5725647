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
table.insert(package.searchers, 2, function(name)
  local part = name == "chef" and "init" or string.match(name, "^chef%.([%w_]+)$")
  return part and loadfile(library .. "/" .. part .. ".lua")
end)

local native = require "chef.native"
native.hide_folder(library)

local drivers = {}

function drivers.explore()
  return native.engine
end

function drivers.confirm()
  return require "chef.confirm"
end

function drivers.replay(on_close)
  return require "chef.replay"(take(), take(), tonumber((take())), on_close)
end

function drivers.coverage()
  return drivers.replay(require "chef.coverage"(take()))
end

local driver = drivers[take()]()
require "chef.runner"(driver, take(), arguments)
