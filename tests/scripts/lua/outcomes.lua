-- Each way for a test to end. The tests of the command line know these lines by their numbers.

local chef = require "chef"

local Failure = { __name = "Failure" }
function Failure:__tostring()
  return "code " .. self.code
end

local function blame_caller()
  error("not my fault", 2)
end

local function recurse(depth)
  return 1 + recurse(depth + 1)
end

local endings = {
  function() end,
  function() error("plain") end,
  function() error("documented") end,
  function() error("bare \255\226\130 \226\130\172", 0) end,
  function() blame_caller() end,
  function() return #chef.missing end,
  function() return (("x"):rep({})) end,
  function() error(setmetatable({ code = 7 }, Failure)) end,
  function() error({ message = "in a field" }) end,
  function() error({ is_documented = true }) end,
  function() error() end,
  function()
    coroutine.wrap(function()
      error("in a coroutine")
    end)()
  end,
  function()
    local _, problem = pcall(function()
      error("raised twice")
    end)
    error(problem, 0)
  end,
  function() assert(load("error('in a chunk')", "=chunk"))() end,
  function() recurse(1) end,
  function() os.exit(true) error("not reached") end,
  function() pcall(os.exit, 3) end,
}

local function is_documented(failure)
  return type(failure) == "table" and failure.is_documented
end

chef.test("endings", function(t)
  local choice = t:getint("choice", 1, #endings, 1)
  for index, ending in ipairs(endings) do
    if index == choice then
      ending()
    end
  end
end, { expected = { "^documented$", is_documented } })
