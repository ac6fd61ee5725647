-- cliargs: four declarations and a command line of two words, 28 bytes in all.

local chef = require "chef"
local new_parser = require "cliargs.core"

chef.test("cliargs", function(t)
  local function text(name, size)
    return t:getstring(name, ("*"):rep(size))
  end
  local words = { text("first", 3), text("second", 3) }
  local parser = new_parser():set_name("program")
  parser:argument(text("argument", 3), "a required argument")
  parser:splat(text("splat", 3), "an optional argument")
  parser:option(text("option", 8), "an option")
  parser:flag(text("flag", 8), "a flag")
  parser:parse(words)
end, {
  expected = { "Duplicate argument", "Duplicate option", "flag type option cannot have a value" },
})
