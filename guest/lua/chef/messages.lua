-- Reads an error value: its text, the positions that Lua put before that, and its type.

local find, getmetatable, pcall = string.find, debug.getmetatable, pcall
local rawget, tostring, type = rawget, tostring, type

local messages = {}

-- Loaded files have absolute names, which Lua may shorten to "...name". Asking for that first
-- character keeps the search out of the message, where bytes may be symbolic.
local POSITION = "^([/.][^:]*%.lua):(%d+): "
local SHORTEST_POSITION = #"/.lua:1: "

-- How Lua's own messages begin, and the type that each is reported as.
local TYPES = {
  { "^attempt to ", "runtime error" },
  { "^bad argument ", "bad argument" },
  { "^C? ?stack overflow", "stack overflow" },
  { "^not enough memory", "memory error" },
  { "^number[^:]- has no integer rep", "runtime error" },
  { "^table index is ", "runtime error" },
}

local function metafield(value, name)
  local metatable = getmetatable(value)
  return metatable and rawget(metatable, name)
end

local function text_of(value)
  local kind = type(value)
  if kind == "string" then
    return value
  elseif kind == "number" or kind == "boolean" or kind == "nil" or metafield(value, "__tostring") then
    local ok, text = pcall(tostring, value)
    return ok and type(text) == "string" and text or "<unprintable>"
  end
  local message = kind == "table" and rawget(value, "message")
  return type(message) == "string" and message or "a " .. kind .. " with no message"
end

-- Returns the text, the index at which its message starts, and the file and line of the last
-- position before that. An error that was caught and raised again has several.
function messages.read(value)
  local text, start, file, line = text_of(value), 1, nil, nil
  while #text - start + 1 >= SHORTEST_POSITION do
    local _, last, next_file, next_line = find(text, POSITION, start)
    if not last then
      break
    end
    start, file, line = last + 1, next_file, next_line
  end
  return text, start, file, line
end

function messages.type_of(value, start)
  if type(value) ~= "string" then
    local name = metafield(value, "__name")
    return type(name) == "string" and name or type(value) .. " error"
  end
  for index = 1, #TYPES do
    if find(value, TYPES[index][1], start) then
      return TYPES[index][2]
    end
  end
  return "error"
end

return messages
