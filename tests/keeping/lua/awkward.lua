-- It raises its error only if it gets exactly its defaults.
local chef = require "chef"

local TEXT = "\"']]--[[\\\n\r\0001\27[2J\127\226\128\174\255%s#tag"
local FLOATS = { math.abs(0 / 0), -math.abs(0 / 0), -1 / math.huge, 0.0, -math.huge, 5e-324, 1e22 }
local LEAST = math.mininteger or -2 ^ 53

chef.test("\"odd\" ]] #name \226\128\174", function(t)
  local is_same = t:concretize(t:getstring("end", TEXT)) == TEXT
    and ("%d"):format(t:concretize(t:getint("a \"b\"", LEAST, 0, LEAST))) == ("%d"):format(LEAST)
  for _, float in ipairs(FLOATS) do
    local given = t:concretize(t:getfloat("x", float))
    is_same = is_same and ("%.17e"):format(given) == ("%.17e"):format(float)
  end
  if is_same then
    error(TEXT)
  end
end)
