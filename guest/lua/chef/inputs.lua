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

-- Any bytes, as many as `default` has unless sizes are given.
function inputs.string(name, default, max, min)
  check(name, default, "string")
  local size = #default
  local high = max == nil and size or whole(name, "maximum size", max)
  local low = min ~= nil and whole(name, "minimum size", min) or max == nil and size or 0
  if low < 0 then
    misuse(format("the minimum size of '%s' is negative", name))
  elseif size < low or size > high then
    misuse(format("the default of '%s' has length %d, outside min=%d and max=%d%s", name, size,
      low, high, low > high and "; max comes before min" or ""))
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
    misuse(format("the default of '%s' is %d, outside min=%d and max=%d%s", name, default,
      low, high, low > high and "; max comes before min" or ""))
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
