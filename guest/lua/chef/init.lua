-- Symbolic tests for chef-x86.
--
-- In the engine a test's inputs are symbolic. On any other Lua they are their defaults, or the
-- values of a recorded test during replay.

local backend = require "chef.backend"
local expectations = require "chef.expectations"
local inputs = require "chef.inputs"
local messages = require "chef.messages"
local values = require "chef.values"

local format, next, type = string.format, next, type
local misuse = backend.misuse

local chef = {
  getstring = inputs.string,
  getint = inputs.integer,
  getfloat = inputs.float,
  getbool = inputs.boolean,
  assume = values.assume,
  concretize = values.concretize,
  issymbolic = values.is_symbolic,
  log = values.log,
}

-- What a test's body is given: the functions above, as methods.
local t = {}
for name, call in next, chef do
  t[name] = function(self, ...)
    if self ~= t then
      misuse(format("write t:%s(...), with a colon", name))
    end
    return call(...)
  end
end

-- Declares a test. `body(t)` runs once for each path. `options.expected` lists documented errors.
function chef.test(name, body, options)
  inputs.check_name("a test", name)
  if type(body) ~= "function" then
    misuse(format("the body of '%s' must be a function, not %s", name, type(body)))
  end
  if options ~= nil and type(options) ~= "table" then
    misuse(format("the options of '%s' must be a table, not %s", name, type(options)))
  end
  for key in next, options or {} do
    if key ~= "expected" then
      misuse(format("'%s' has the option '%s'; the only one is 'expected'", name, tostring(key)))
    end
  end
  local expected = expectations.compile(name, options and options.expected)
  backend.declare({ name = name, body = body, argument = t, expected = expected })
end

-- On a plain Lua, a test runs as soon as it is declared.
backend.declare = backend.declare or function(test)
  if not test.expected then
    test.body(t)
    return
  end
  local text, start
  local ok, failure = xpcall(test.body, function(value)
    text, start = messages.read(value)
    return value
  end, t)
  if not (ok or expectations.allow(test.expected, failure, text, start)) then
    error(failure, 0)
  end
end

-- The interface of the original Chef.
rawset(_G, "symbex", {
  symstring = function(default, name)
    return inputs.string(name or "value", default)
  end,
  symint = function(default, name)
    return inputs.integer(name or "value", default)
  end,
  issymbolic = values.is_symbolic,
})

return chef
