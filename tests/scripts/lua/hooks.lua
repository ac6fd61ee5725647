-- Hooks that raise errors, and are still set when their tests end.

local chef = require "chef"

local function limit(steps, ...)
  debug.sethook(function()
    steps = steps - 1
    assert(steps > 0, "too many steps")
  end, ...)
end

local function spin(t)
  local is_endless = t:getbool("is_endless", false)
  repeat until not is_endless
end

chef.test("lines", function(t)
  limit(40, "l")
  spin(t)
end)

chef.test("exit", function(t)
  limit(1, "", 100)
  spin(t)
  os.exit(true)
end)

chef.test("from the script", spin)
limit(1, "", 100)
