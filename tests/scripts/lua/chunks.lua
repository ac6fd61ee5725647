-- Errors whose text holds the name of a chunk. The tests of the command line know these lines.

local chef = require "chef"

local SOURCE = "local n = ... if n == 1 then error('local') elseif n == 2 then return n.x end"

local function case(name, run)
  chef.test(name, function(t)
    run(t:getint("n", 0, 2, 0))
  end, { expected = { "^local$", "local n", "named" } })
end

case("unnamed", load(SOURCE))
case("named", load(SOURCE, "=named: a chunk"))
case("raised again", function(n)
  local ok, problem = pcall(load(SOURCE), n)
  return ok or error(problem)
end)

chef.test("symbolic name", function(t)
  local comment = t:getstring("comment", "a")
  t:assume(comment:find("%a") ~= nil)
  load("return #nil --" .. comment)()
end)

chef.test("traceback", function()
  error(select(2, xpcall(error, debug.traceback, "traced")), 0)
end)

chef.test("exit", function()
  os.exit("x")
end)
