-- Symbolic integers as text. Each test raises an error for one value only.

local chef = require "chef"

local function case(name, write, wanted)
  chef.test(name, function(t)
    assert(write(t:getint("n", 0, 9999, -9999)) ~= wanted)
  end)
end

local function formatted(format)
  return function(n)
    return format:format(n)
  end
end

case("tostring", tostring, "-123")
case("concatenation", function(n) return "<" .. n end, "<4096")
case("string", formatted("%s"), "-70")
case("padded", formatted("%+06d"), "-00089")
case("left", formatted("%-4i"), "57  ")
case("zero", formatted("%.0d"), "")
case("hexadecimal", function(n) return ("%#X"):format(n + 9999) end, "0X2AF9")
case("octal", function(n) return ("%#o"):format(n + 9999) end, "017")
