local chef = require "chef"
local reader = require "reader"

chef.test("read", function(t)
  reader.read(t:getstring("text", "a"))
end, { expected = { "^a bang$", "^a table$" } })
