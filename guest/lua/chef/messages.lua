-- Reads an error value: its text, the positions that Lua put before that, and its type.

local backend = require "chef.backend"

local byte, find, sub = string.byte, string.find, string.sub
local getmetatable, rawget = debug.getmetatable, rawget
local pcall, tostring, type = pcall, tostring, type

local messages = {}

local SLASH, DOT = byte("/.", 1, 2)

-- How Lua's own messages begin, by their first byte, and the type that each is reported as.
local TYPES = {}
for beginning, type_name in pairs({
  ["attempt to "] = "runtime error",
  ["number has no integer"] = "runtime error",
  ["table index is "] = "runtime error",
  ["bad argument "] = "bad argument",
  ["stack overflow"] = "stack overflow",
  ["C stack overflow"] = "stack overflow",
  ["not enough memory"] = "memory error",
}) do
  local first = byte(beginning)
  TYPES[first] = { pattern = "^" .. beginning, name = type_name, other = TYPES[first] }
end

local PRINTABLE = { ["nil"] = true, boolean = true, number = true }

local function metafield(value, name)
  local metatable = getmetatable(value)
  return metatable and rawget(metatable, name)
end

local function text_of(value)
  local kind = type(value)
  if kind == "string" then
    return value
  elseif PRINTABLE[kind] or metafield(value, "__tostring") then
    local ok, text = pcall(tostring, value)
    return ok and type(text) == "string" and text or "<unprintable>"
  end
  local message = kind == "table" and rawget(value, "message")
  return type(message) == "string" and message or "a " .. kind .. " with no message"
end

-- Returns the file and line of a position at `start`, and the index that follows it. Loaded files
-- have absolute names, which Lua may shorten to "...name".
local function read_position(text, start)
  local first = byte(text, start)
  local dot = (first == SLASH or first == DOT) and find(text, ".lua:", start, true)
  if dot then
    local _, last, line = find(text, "^(%d+): ", dot + #".lua:")
    if last and find(text, ": ", start, true) == last - 1 then
      return sub(text, start, dot - 1 + #".lua"), line, last + 1
    end
  end
end

-- Returns the text, the index at which its message starts, and the file and line of the last
-- position before that. An error that was caught and raised again has several.
function messages.read(value)
  local text, start, file, line = text_of(value), 1, nil, nil
  -- Symbolic bytes are no position, or the solver would forge one for each file and line.
  local head = backend.is_symbolic(text) and backend.concrete_parts(text, 1)[1] or text
  while true do
    local next_file, next_line, after = read_position(head, start)
    if not after then
      return text, start, file, line
    end
    file, line, start = next_file, next_line, after
  end
end

function messages.type_of(value, start)
  if type(value) ~= "string" then
    local name = metafield(value, "__name")
    return type(name) == "string" and name or type(value) .. " error"
  end
  local candidate = TYPES[byte(value, start)]
  while candidate and not find(value, candidate.pattern, start) do
    candidate = candidate.other
  end
  return candidate and candidate.name or "error"
end

return messages
