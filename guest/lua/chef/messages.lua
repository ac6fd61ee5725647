-- Reads an error value: its text, the positions that Lua put before that, and its type.

local backend = require "chef.backend"

local byte, find, sub = string.byte, string.find, string.sub
local getmetatable, rawget = debug.getmetatable, rawget
local pcall, tostring, type = pcall, tostring, type

local messages = {}

local SLASH, DOT, BRACKET, QUERY = byte("/.[?", 1, 4)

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

-- Like `backend.find_chunk_name`, for a chunk that has left the stack, as when an error is raised
-- again. Files have absolute names, which Lua may shorten to "...name".
local function guess_chunk_name(text, start)
  local first, _, colon = byte(text, start)
  if first == SLASH or first == DOT then
    _, colon = find(text, ".lua:", start, true)
    local space = colon and find(text, ": ", start, true)
    return space and space > colon and colon, true
  elseif first == BRACKET then
    _, colon = find(text, '^%[string ".-"%]:%f[%d]', start)
    if not colon then
      _, colon = find(text, "^%[chef%]/%a+%.lua:", start)
    end
  elseif first == QUERY then -- Stripped code has no name.
    _, colon = find(text, "^%?:%f[-]", start)
  end
  return colon, false
end

-- Returns the index that follows a position at `start`, and its file and line if it is in a file.
local function read_position(text, start)
  local colon, is_file = backend.find_chunk_name(text, start)
  if not colon then
    colon, is_file = guess_chunk_name(text, start)
  end
  if colon then
    local _, last, line = find(text, "^(%-?%d+): ", colon + 1)
    return last and last + 1, is_file and sub(text, start, colon - 1), line
  end
end

-- Returns the text, the index at which its message starts, and the file and line of the last
-- position before that which is in a file. An error that was caught and raised again has several.
function messages.read(value)
  local text, start, file, line = text_of(value), 1, nil, nil
  -- Symbolic bytes make no position, or the solver would forge one for each file and line.
  local known = backend.is_symbolic(text) and backend.mask(text) or text
  while true do
    local after, next_file, next_line = read_position(known, start)
    if not after then
      return text, start, file, line
    elseif next_file then
      file, line = next_file, next_line
    end
    start = after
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
