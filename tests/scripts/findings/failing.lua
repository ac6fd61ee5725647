-- Tests whose defaults fail, and are far from the shortest and plainest input that does.

local chef = require "chef"

local function check(text, number)
  if text:find("=", 2, true) and number > 99 then
    error("an assignment")
  end
end

chef.test("values", function(t)
  io.write("no line break")
  local text, number = t:getstring("text", "\0\255\1=\0\0", 6), t:getint("number", 70000)
  if t:getbool("flag", true) then
    t:getfloat("unused", 0.1)
    t:getstring("unused too", "\0")
  else
    t:getfloat("instead", 7.25)
  end
  check(text, number)
end)

local function descend(depth)
  return 1 + (depth < 500 and descend(depth + 1))
end

chef.test("deep", function()
  descend(0)
end)
