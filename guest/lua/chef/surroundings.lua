-- Gives an unmodified script the arguments, variables and standard input that `--auto` and
-- `--sym-*` choose, and says which files it opens. docs/interpreters.md describes /dev/chef.

local native = require "chef.native"

local open, gmatch, sub, next = io.open, string.gmatch, string.sub, next
local SERVED = "/dev/chef/"

local function fetch(name)
  local file = assert(open(SERVED .. name, "rb"))
  -- One read of the whole, so that no buffer is searched or sized by the content.
  local size = file:seek("end")
  file:seek("set")
  local content = size > 0 and file:read(size) or ""
  file:close()
  return content
end

local function defer_variables(unread)
  rawset(os, "getenv", native.preceded(os.getenv, function(name)
    if not unread[name] then
      return
    end
    -- The name that was asked for may be symbolic.
    for plain in next, unread do
      if plain == name then
        unread[plain] = nil
        return native.set_variable(plain, fetch("env/" .. plain))
      end
    end
  end))
end

local function mark_data()
  open(SERVED .. "data") -- It always fails.
end

-- Returns the arguments.
return function()
  local field = gmatch(fetch("setting"), "([^%z]*)%z")
  local folder, finds_files, count = field(), field(), tonumber((field()))
  assert(native.enter_program(folder, SERVED .. "stdin"))

  local unread = {}
  for entry in field do
    unread[sub(entry, 2)] = true
  end
  defer_variables(unread)
  for _, name in ipairs(finds_files == "1" and { "open", "lines", "input" } or {}) do
    rawset(io, name, native.preceded(io[name], mark_data))
  end

  local arguments = {}
  for number = 1, count do
    arguments[number] = fetch("argv/" .. number)
  end
  return arguments
end
