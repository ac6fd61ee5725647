-- dkjson, in place of sb-JSON: decodes 10 bytes. It returns its errors, so none is expected.

local chef = require "chef"
local json = require "dkjson"

chef.test("dkjson", function(t)
  json.decode(t:getstring("text", ("*"):rep(10)))
end)
