-- Each kind of input, with a finding that needs all of them.

local chef = require "chef"

chef.test("kinds", function(t)
  local text = t:getstring("text", "a", 3, 1)
  local small, wide = t:getint("n", 0, 255, 0), t:getint("n", 0)
  local float, flag = t:getfloat("float", 0), t:getbool("flag", false)
  t:assume(small ~= 7)
  assert(#text >= 1 and #text <= 3 and small >= 0 and small <= 255 and small ~= 7)
  if flag and #text == 2 and text:byte(1) == 255 and text:byte(2) == 0 then
    if small == 200 and wide == -70000 and float == 2.5 then
      t:log("all five")
      error("found")
    end
  end
end)

chef.test("odd floats", function(t)
  local float = t:getfloat("float", 1)
  assert(float == float, "nan")
  assert(float ~= -math.huge, "minus infinity")
end)
