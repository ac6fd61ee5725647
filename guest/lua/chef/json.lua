-- The JSON of run folders. It reads only what chef-x86 writes, and raises an error on the rest.

local byte, char, find, format = string.byte, string.char, string.find, string.format
local gsub, match, sub = string.gsub, string.match, string.sub
local concat, tonumber = table.concat, tonumber

local json = {}

local LITERALS = { ["true"] = true, ["false"] = false }
local ESCAPES = { b = "\b", f = "\f", n = "\n", r = "\r", t = "\t" }
local REPLACEMENT_CHARACTER = "\239\191\189"

-- Each reader takes the index of a value, and returns it with the index that follows it.
local read_value

local function read_string(text, at)
  local pieces = {}
  at = at + 1
  while true do
    local stop = assert(find(text, '["\\]', at))
    pieces[#pieces + 1] = sub(text, at, stop - 1)
    if sub(text, stop, stop) == '"' then
      return concat(pieces), stop + 1
    end
    local escape = sub(text, stop + 1, stop + 1)
    if escape == "u" then
      -- Only control characters are written so.
      local code = tonumber(sub(text, stop + 2, stop + 5), 16)
      pieces[#pieces + 1], at = code < 128 and char(code) or REPLACEMENT_CHARACTER, stop + 6
    else
      pieces[#pieces + 1], at = ESCAPES[escape] or escape, stop + 2
    end
  end
end

local function read_container(text, at, closer)
  local container = {}
  local separator, after = match(text, "^%s*([%]}])()", at + 1)
  at = after or at + 1
  while separator ~= closer do
    local key = #container + 1
    if closer == "}" then
      key, at = read_value(text, at)
      at = assert(match(text, "^%s*:()", at))
    end
    container[key], at = read_value(text, at)
    separator, at = assert(match(text, "^%s*([,%" .. closer .. "])()", at))
  end
  return container, at
end

function read_value(text, at)
  at = assert(find(text, "%S", at))
  local first = sub(text, at, at)
  if first == '"' then
    return read_string(text, at)
  elseif first == "{" or first == "[" then
    return read_container(text, at, first == "{" and "}" or "]")
  end
  local word, after = assert(match(text, "^([%w.+-]+)()", at))
  if LITERALS[word] ~= nil or word == "null" then
    return LITERALS[word], after
  end
  return assert(tonumber(word)), after
end

function json.decode(text)
  return (read_value(text, 1))
end

-- The length of the character that `lead` begins, and the range of its second byte.
local function shape(lead)
  if lead < 0xc2 or lead > 0xf4 then
    return 0, 1, 0
  end
  local size = lead < 0xe0 and 2 or lead < 0xf0 and 3 or 4
  local low = lead == 0xe0 and 0xa0 or lead == 0xf0 and 0x90 or 0x80
  return size, low, lead == 0xed and 0x9f or lead == 0xf4 and 0x8f or 0xbf
end

local function mend_sequence(bytes)
  local size, low, high = shape(byte(bytes))
  local second = byte(bytes, 2)
  local valid = second and low <= second and second <= high and math.min(#bytes, size) or 1
  local head = valid == size and sub(bytes, 1, size) or REPLACEMENT_CHARACTER
  return head .. string.rep(REPLACEMENT_CHARACTER, #bytes - valid)
end

-- Replaces what is not UTF-8, exactly as the engine does with the text that it is handed.
function json.as_utf8(bytes)
  return (gsub(bytes, "[\128-\255][\128-\191]*", mend_sequence))
end

local function escape(character)
  return format("\\u%04x", byte(character))
end

function json.quote(bytes)
  return '"' .. gsub(json.as_utf8(bytes), '[\0-\31"\\]', escape) .. '"'
end

return json
