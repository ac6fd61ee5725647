-- Fennel, in place of MoonScript: compiles 10 bytes to Lua, and loads that without running it.

local chef = require "chef"
local fennel = require "fennel"

chef.test("fennel", function(t)
  local code = fennel.compileString(t:getstring("source", ("*"):rep(10)))
  load(code)
end, { expected = { "Parse error", "Compile error" } })
