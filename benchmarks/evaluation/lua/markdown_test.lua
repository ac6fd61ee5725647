-- markdown: turns 10 bytes into HTML.

require "lua51"
local chef = require "chef"
local markdown = require "markdown"

chef.test("markdown", function(t)
  markdown(t:getstring("text", ("*"):rep(10)))
end)
