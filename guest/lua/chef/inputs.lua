-- Checks a request for an input, fills in its bounds and passes it to the backend.

local backend = require "chef.backend"

local find, format, tostring, type = string.find, string.format, tostring, type
local misuse = backend.misuse

local MAX_SIZE = 65536
local INT32_MIN, INT32_MAX = -2147483648, 2147483647

-- Before Lua 5.3 an integer is a float that holds one exactly.
local to_integer = math.tointeger or function(number)
  return number % 1 == 0 and -2 ^ 53 <= number and number <= 2 ^ 53 and number or nil
end

local inputs = {}

function inputs.check_name(owner, name)
  if type(name) ~= "string" then
    misuse(format("the name of %s must be a string, not %s", owner, type(name)))
  elseif not find(name, "^%C+$") then
    misuse(format("the name of %s must be printable text, not %q", owner, name))
  end
end

local function check(name, default, kind)
  inputs.check_name("an input", name)
  if type(default) ~= kind then
    misuse(format("the default of '%s' must be a %s, not %s", name, kind, type(default)))
  end
  if backend.on_early_input then
    backend.on_early_input()
  end
end

local function whole(name, role, number)
  local is_number = type(number) == "number"
  return is_number and to_integer(number)
    or misuse(format("the %s of '%s' must be an integer, not %s", role, name,
      is_number and tostring(number) or type(number)))
end

-- `unset` explains the bound that the caller left out, if there is one.
local function misfit(name, default, low, high, unset)
  if low > high and not unset then
    misuse(format("the bounds of '%s' are reversed: min=%d is above max=%d; max comes before min",
      name, low, high))
  end
  misuse(format("the default of '%s' %s, outside min=%d and max=%d%s", name, default, low, high,
    unset or ""))
end

-- Any bytes, as many as `default` has unless sizes are given.
function inputs.string(name, default, max, min)
  check(name, default, "string")
  local size = #default
  local high = max == nil and size or whole(name, "maximum size", max)
  local low = min ~= nil and whole(name, "minimum size", min) or max == nil and size or 0
  if low < 0 or high < 0 then
    misuse(format("the %s size of '%s' is negative", low < 0 and "minimum" or "maximum", name))
  elseif size < low or size > high then
    misfit(name, format("has length %d", size), low, high,
      max == nil and "; max is the default's length unless it is given")
  elseif high > MAX_SIZE then
    misuse(format("'%s' may be %d long; the limit is %d", name, high, MAX_SIZE))
  end
  return backend.string(name, default, low, high)
end

-- An integer of 32 signed bits unless bounds are given. Both bounds are inclusive.
function inputs.integer(name, default, max, min)
  check(name, default, "number")
  default = whole(name, "default", default)
  local high = max == nil and INT32_MAX or whole(name, "maximum", max)
  local low = min == nil and INT32_MIN or whole(name, "minimum", min)
  if default < low or default > high then
    local is_unset = max == nil and (default > high or low > high)
      or min == nil and (default < low or high < low)
    misfit(name, format("is %d", default), low, high,
      is_unset and "; a bound that is not given is that of 32 signed bits")
  end
  return backend.integer(name, default, low, high)
end

-- Any float, infinities and NaN included.
function inputs.float(name, default)
  check(name, default, "number")
  return backend.float(name, default * 1.0)
end

function inputs.boolean(name, default)
  check(name, default, "boolean")
  return backend.boolean(name, default)
end

return inputs
