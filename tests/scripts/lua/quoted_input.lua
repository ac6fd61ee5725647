-- Errors that quote the input, so that the input decides whether they are expected.

local chef = require "chef"

local function complain(t)
  error("got <" .. t:getstring("text", "ok") .. ">")
end

chef.test("plain", complain, { expected = "<ok>" })
chef.test("pattern", complain, { expected = "<%a%a>" })
chef.test("anchored", complain, { expected = "^got <.k>$" })
chef.test("object", function(t)
  local text = t:getstring("text", "ok")
  error(setmetatable({}, { __tostring = function() return text end }))
end, { expected = "ok" })
chef.test("always", complain, { expected = { "something else", "%d%d%d", "^got <" } })

-- Long enough to pass for the "file:line: " that Lua puts before a message.
chef.test("whole", function(t)
  error(t:getstring("text", ("a"):rep(12)), 0)
end, { expected = "^a" })
