-- A JSON parser that allows comments, and hangs on one that is never closed.
--
--     chef-x86 --interp lua-symbex --script examples/json_comments.lua --stop-on-finding
--
-- THE FAULT IS SEEDED. The Chef paper found such a hang in sb-JSON, which none of the registries
-- that we use has. This parser is our own, and was written with the fault in it.

local chef = require "chef"

local ESCAPES = { ['"'] = '"', ["\\"] = "\\", ["/"] = "/", n = "\n", r = "\r", t = "\t" }

local Parser = {}
Parser.__index = Parser

function Parser:peek(count)
  return self.text:sub(self.at, self.at + (count or 1) - 1)
end

function Parser:accept(word)
  local found = self:peek(#word) == word
  if found then
    self.at = self.at + #word
  end
  return found
end

function Parser:fail(wanted)
  error(("expected %s at byte %d"):format(wanted, self.at))
end

function Parser:skip_blanks()
  while true do
    self.at = self.text:match("^%s*()", self.at)
    if not self:accept("/*") then
      return
    end
    -- The seeded fault: this loop does not stop at the end of the text.
    while not self:accept("*/") do
      self.at = self.at + 1
    end
  end
end

function Parser:string()
  local pieces = {}
  while not self:accept('"') do
    local piece = self:peek()
    if self:accept("\\") then
      piece = ESCAPES[self:peek()] or self:fail("an escape")
    elseif piece == "" then
      self:fail("the end of the string")
    end
    pieces[#pieces + 1] = piece
    self.at = self.at + 1
  end
  return table.concat(pieces)
end

function Parser:items(closer, read_item)
  local container = {}
  self:skip_blanks()
  if self:accept(closer) then
    return container
  end
  repeat
    read_item(self, container)
  until not self:accept(",")
  return self:accept(closer) and container or self:fail(closer)
end

function Parser:element(array)
  array[#array + 1] = self:value()
end

function Parser:member(object)
  local key = self:value()
  if type(key) ~= "string" or not self:accept(":") then
    self:fail("a key and a colon")
  end
  object[key] = self:value()
end

function Parser:bare_value()
  if self:accept('"') then
    return self:string()
  elseif self:accept("[") then
    return self:items("]", self.element)
  elseif self:accept("{") then
    return self:items("}", self.member)
  elseif self:accept("true") then
    return true
  elseif self:accept("false") then
    return false
  elseif self:accept("null") then
    return nil
  end
  local digits = self.text:match("^%-?%d+", self.at) or self:fail("a value")
  self.at = self.at + #digits
  return tonumber(digits)
end

function Parser:value()
  self:skip_blanks()
  local value = self:bare_value()
  self:skip_blanks()
  return value
end

local function decode(text)
  local parser = setmetatable({ text = text, at = 1 }, Parser)
  local value = parser:value()
  if parser.at <= #text then
    parser:fail("the end of the text")
  end
  return value
end

chef.test("decode", function(t)
  decode(t:getstring("text", "\0\0\0\0\0"))
end, { expected = { "^expected " } })
