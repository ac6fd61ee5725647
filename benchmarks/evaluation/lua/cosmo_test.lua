-- Cosmo, in place of lua-haml: compiles and renders a template of 10 bytes. Both parse with LPeg.

require "lua51"
local chef = require "chef"
local cosmo = require "cosmo"

chef.test("cosmo", function(t)
  cosmo.compile(t:getstring("template", ("*"):rep(10)))({ x = "y" })
end, {
  expected = { "syntax error in template", "syntax error when compiling", "is not callable" },
})
