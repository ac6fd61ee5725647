-- The functions of Lua 5.1 that older packages call, so that they run unchanged on later versions.
-- luacheck: globals loadstring module setfenv unpack

loadstring = load
unpack = table.unpack

-- Only for a running chunk, whose one upvalue is its environment. It gets a new cell, so that the
-- functions that it has defined so far keep the old one.
function setfenv(level, environment)
  local chunk = debug.getinfo(level + 1, "f").func
  debug.upvaluejoin(chunk, 1, function() return environment end, 1)
end

-- As with `package.seeall`. The chunk has to return its table.
function module()
  local exports = setmetatable({}, { __index = _G })
  exports._M = exports
  setfenv(2, exports)
end
