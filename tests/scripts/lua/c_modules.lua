-- Inputs that only the machine code of an unmodified C module can tell apart.

local chef = require "chef"

local tests = {}

function tests.lpeg(lpeg, t)
  local name, digits = lpeg.C(lpeg.R("az") ^ 1), lpeg.C(lpeg.R("09") ^ 1)
  local key, value = (name * "=" * digits * -1):match(t:getstring("text", "\0\0\0\0"))
  assert(not (key == "id" and value == "7"), "found")
end

function tests.cjson(cjson, t)
  local value = cjson.decode('["' .. t:getstring("text", "ab") .. '"]')
  assert(value[1] ~= "\b", "found")
end

for _, name in ipairs({ "lpeg", "cjson" }) do
  local is_there, module = pcall(require, name)
  if is_there then
    chef.test(name, function(t)
      tests[name](module, t)
    end, { expected = "^Expected " })
  end
end
