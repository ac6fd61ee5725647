-- Lines that only a coroutine, a crash or a hang runs, and some that nothing does.

local chef = require "chef"

local function unused(...)
  return function(x)
    return x
  end, ...
end

local function sign(number)
  if number < 0 then
    return -1
  else
    return 1
  end
end

chef.test("lines", function(t)
  local choice = t:getint("choice", 0, 3, 0)
  if choice == 1 then
    coroutine.wrap(function()
      coroutine.yield(sign(choice))
      unused()
    end)()
  elseif choice == 2 then
    package.loadlib("libc.so.6", "abort")()
  end
  while choice == 3 do
    sign(-1)
  end
end)
