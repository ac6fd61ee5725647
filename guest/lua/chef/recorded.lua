-- What replay and confirmation share: a recorded test's inputs, and its outcome as JSON.

local json = require "chef.json"
local native = require "chef.native"

local char, format, gsub, sub = string.char, string.format, string.gsub, string.sub
local byte, concat = string.byte, table.concat
local tonumber, tostring, type = tonumber, tostring, type

local MAX_MESSAGE = 4096 -- In bytes, as in the engine.

local recorded = {}

-- The members of a result line but for its `id`. `details` are further members of the outcome.
function recorded.result(kind, is_finding, details)
  return format('"finding":%s,"outcome":{"kind":"%s"%s}', tostring(is_finding), kind,
    details and "," .. details or "")
end

-- Raises an error if `line` is no test.
function recorded.parse(line)
  local test = json.decode(line)
  assert(type(test.id) == "number" and type(test.test) == "string" and type(test.inputs) == "table")
  return test
end

local function from_hex(digits)
  return char(tonumber(digits, 16))
end

-- Each takes an input as JSON has it, and returns nil if that is of another kind.
local decoders = {}

function decoders.string(value)
  return type(value) == "table" and value.bytes and gsub(value.bytes, "%x%x", from_hex) or nil
end

function decoders.integer(value)
  return type(value) == "number" and value or nil
end

function decoders.float(value)
  return type(value) == "table" and value.float and native.parse_float(value.float) or nil
end

function decoders.boolean(value)
  if type(value) == "boolean" then
    return value
  end
end

local function to_hex(character)
  return format("%02x", byte(character))
end

local function encode(kind, value)
  if kind == "string" then
    return format('{"bytes":"%s"}', (gsub(value, ".", to_hex)))
  elseif kind == "float" then
    return format('{"float":"%.17g"}', value)
  end
  return kind == "integer" and format("%d", value) or tostring(value)
end

-- The part of a driver that runs `current()`, a parsed test, and hands `deliver` its result and
-- the text of its error. If the test's `wanted` is "inputs", the result says which it has used.
function recorded.driver(current, deliver)
  local driver, used_names, asked, defaults = {}, {}, {}, {}

  local function conclude(result, text)
    if current().wanted == "inputs" then
      result = format('%s,"used":[%s],"defaults":{%s}', result, concat(asked, ","),
        concat(defaults, ","))
    end
    deliver(result, text)
  end

  function driver.assume(condition)
    if not condition then
      deliver(recorded.result("assumption", false))
    end
  end

  local function input(kind, name, default)
    local test, stem = current(), json.as_utf8(name)
    local key, number = stem, 1
    while used_names[key] do
      number = number + 1
      key = stem .. "#" .. number
    end
    used_names[key] = true
    -- A path that a signal or the instruction budget ended may lack its later inputs.
    local ending = test.outcome and test.outcome.kind
    local is_told = test.wanted == "inputs"
    asked[#asked + 1] = is_told and json.quote(key) or nil
    if test.inputs[key] == nil and (is_told or ending == "crash" or ending == "hang") then
      defaults[#defaults + 1] = json.quote(key) .. ":" .. encode(kind, default)
      return default
    end
    local value = decoders[kind](test.inputs[key])
    driver.assume(value ~= nil)
    return value
  end

  function driver.string(name, default, low, high)
    local value = input("string", name, default)
    driver.assume(low <= #value and #value <= high)
    return value
  end

  function driver.integer(name, default, low, high)
    local value = input("integer", name, default)
    driver.assume(low <= value and value <= high)
    return value
  end

  function driver.float(name, default)
    return input("float", name, default)
  end

  function driver.boolean(name, default)
    return input("boolean", name, default)
  end

  function driver.finish(type_name, text, start, location, is_expected)
    if not type_name then
      conclude(recorded.result("ok", false))
    end
    local details = format('"type":%s,"message":%s,"location":%s', json.quote(type_name),
      json.quote(sub(text, start, start + MAX_MESSAGE - 1)), json.quote(location))
    conclude(recorded.result("exception", not is_expected, details), text)
  end

  return driver
end

return recorded
