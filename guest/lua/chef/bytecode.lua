-- Finds the lines of a chunk that have code. The debug library shows only functions that exist as
-- values, so this reads the output of `string.dump`, as Lua 5.2 and 5.4 write it on x86-64.

local byte, dump, floor = string.byte, string.dump, math.floor

local Reader = {}
Reader.__index = Reader

function Reader:skip(size)
  self.at = self.at + size
end

-- Little-endian.
function Reader:fixed(size)
  local value = 0
  for index = self.at + size - 1, self.at, -1 do
    value = value * 256 + byte(self.data, index)
  end
  self:skip(size)
  return value
end

-- Seven bits a byte, big-endian; the last byte has its top bit set.
function Reader:varying()
  local value = 0
  repeat
    local part = self:fixed(1)
    value = value * 128 + part % 128
  until part >= 128
  return value
end

function Reader:words(count)
  local words = {}
  for index = 1, count do
    words[index] = self:fixed(4)
  end
  return words
end

-- For each version: the size of the header, how to tell a return and a jump's distance, and a
-- function that reads one prototype and calls `visit(code, lines)` for it and all inside it.
local formats = {}

formats["Lua 5.2"] = {
  header = 18,
  is_return = function(word)
    return word % 64 == 31
  end,
  jump = function(word)
    return word % 64 == 23 and floor(word / 0x4000) - 0x1ffff
  end,
  read = function(reader, visit, read)
    reader:skip(4 + 4 + 3)
    local code = reader:words(reader:fixed(4))
    for _ = 1, reader:fixed(4) do
      local tag = reader:fixed(1)
      reader:skip(tag == 1 and 1 or tag == 3 and 8 or tag == 4 and reader:fixed(8) or 0)
    end
    for _ = 1, reader:fixed(4) do
      read(reader, visit, read)
    end
    reader:skip(2 * reader:fixed(4)) -- upvalues
    reader:skip(reader:fixed(8)) -- source
    visit(code, reader:words(reader:fixed(4)))
    for _ = 1, reader:fixed(4) do -- locals
      reader:skip(reader:fixed(8) + 4 + 4)
    end
    for _ = 1, reader:fixed(4) do -- names of upvalues
      reader:skip(reader:fixed(8))
    end
  end,
}

local function skip_string(reader)
  reader:skip(math.max(reader:varying() - 1, 0))
end

-- Each instruction has a signed step from the line before, or else an entry in a second list.
local function read_stepped_lines(reader, line)
  local lines, absolute = {}, {}
  for index = 1, reader:varying() do
    lines[index] = (reader:fixed(1) + 128) % 256 - 128
  end
  for _ = 1, reader:varying() do
    local index = reader:varying() + 1
    absolute[index] = reader:varying()
  end
  for index, step in ipairs(lines) do
    line = absolute[index] or line + step
    lines[index] = line
  end
  return lines
end

formats["Lua 5.4"] = {
  header = 32,
  is_return = function(word)
    return word % 128 >= 70 and word % 128 <= 72
  end,
  jump = function(word)
    return word % 128 == 56 and floor(word / 128) - 0xffffff
  end,
  read = function(reader, visit, read)
    skip_string(reader) -- source
    local first_line = reader:varying()
    reader:varying() -- last line
    reader:skip(1)
    local is_vararg = reader:fixed(1) ~= 0
    reader:skip(1)
    local code = reader:words(reader:varying())
    for _ = 1, reader:varying() do
      local kind = reader:fixed(1) % 16
      if kind == 4 then
        skip_string(reader)
      elseif kind == 3 then
        reader:skip(8)
      end
    end
    reader:skip(3 * reader:varying()) -- upvalues
    for _ = 1, reader:varying() do
      read(reader, visit, read)
    end
    local lines = read_stepped_lines(reader, first_line)
    if is_vararg then
      lines[1] = lines[2] -- No hook sees the instruction that moves the arguments.
    end
    visit(code, lines)
    for _ = 1, reader:varying() do -- locals
      skip_string(reader)
      reader:varying()
      reader:varying()
    end
    for _ = 1, reader:varying() do -- names of upvalues
      skip_string(reader)
    end
  end,
}

-- The compiler puts a return at every function's `end`, even if the function cannot get there.
local function reaches_its_end(format, code)
  for index = 1, #code - 1 do
    local distance = format.jump(code[index])
    local is_dead = index > 1 and format.is_return(code[index - 1])
    if distance and index + 1 + distance == #code and not is_dead then
      return true
    end
  end
  return #code == 1 or not format.is_return(code[#code - 1])
end

local bytecode = {}

-- Returns a set of line numbers.
function bytecode.lines_with_code(chunk)
  local format = formats[_VERSION] or error("coverage cannot read the bytecode of " .. _VERSION, 0)
  local found = {}
  local function visit(code, lines)
    for index = 1, reaches_its_end(format, code) and #lines or #lines - 1 do
      found[lines[index]] = true
    end
  end
  local reader = setmetatable({ data = dump(chunk), at = format.header + 1 }, Reader)
  format.read(reader, visit, format.read)
  return found
end

return bytecode
