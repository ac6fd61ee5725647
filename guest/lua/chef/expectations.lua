-- Decides whether an error is one that its test expects.
--
-- The answer can depend on symbolic bytes of the message, so this runs while the path still forks.
-- It forks only if the concrete bytes leave the answer open.

local backend = require "chef.backend"
local messages = require "chef.messages"

local find, format, type = string.find, string.format, type

local expectations = {}

local function compile_pattern(test_name, pattern)
  -- Lua notices a flaw only when a match gets that far, so this finds most but not all.
  local ok, problem = pcall(find, pattern, pattern)
  if not ok then
    backend.misuse(format("'%s' expects %q: %s", test_name, pattern, problem))
  end
  return {
    text = pattern,
    is_plain = not find(pattern, "[%^$*+?.([%%-]"),
    is_anchored = find(pattern, "^%^"),
    looks_around = find(pattern, "%$$") or find(pattern, "%%f"),
  }
end

-- Takes a pattern, a function or a list of those. Returns nil if nothing is expected.
function expectations.compile(test_name, list)
  if type(list) ~= "table" then
    list = { list }
  end
  local patterns, predicates = {}, {}
  for key, item in pairs(list) do
    if type(key) == "number" and type(item) == "string" then
      patterns[#patterns + 1] = compile_pattern(test_name, item)
    elseif type(key) == "number" and type(item) == "function" then
      predicates[#predicates + 1] = item
    else
      backend.misuse(format("'expected' of '%s' must list patterns or functions", test_name))
    end
  end
  return next(list) and { patterns = patterns, predicates = predicates }
end

-- A match inside a concrete part is a match whatever the other bytes are.
local function surely_matches(patterns, parts)
  for index = 1, #patterns do
    local pattern = patterns[index]
    for part = 1, pattern.looks_around and 0 or pattern.is_anchored and 1 or #parts do
      if find(parts[part], pattern.text) then
        return true
      end
    end
  end
  return false
end

local function matches(patterns, text, start)
  local is_symbolic = backend.is_symbolic(text)
  if is_symbolic and surely_matches(patterns, backend.concrete_parts(text, start)) then
    return true
  end
  for index = 1, #patterns do
    local pattern = patterns[index]
    local search = is_symbolic and pattern.is_plain and backend.occurs or find
    if search(text, pattern.text, start) then
      return true
    end
  end
  return false
end

-- `text` and `start` are those of `messages.read(value)`, if the caller has them.
function expectations.allow(expected, value, text, start)
  if not text then
    text, start = messages.read(value)
  end
  if matches(expected.patterns, text, start) then
    return true
  end
  for index = 1, #expected.predicates do
    if expected.predicates[index](value) then
      return true
    end
  end
  return false
end

return expectations
