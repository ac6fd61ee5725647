-- Compares a run's inputs with all inputs, by the lines that they run and by how they end.
--
-- usage: lua brute_force.lua FUNCTION LENGTH < inputs   (lines of a list's name and a hex input)
--
-- Prints the number of behaviours, then a line like those for each behaviour that a list lacks.

local file = arg[0]:gsub("brute_force", "short_inputs")
local case, length = dofile(file)[arg[1]], tonumber(arg[2])

-- Lines before the first function's are those of a chunk from `load`. A newline in the input moves
-- them without changing an instruction.
local FIRST_LINE = 6

local lines, count = {}, 0
local function note_line(_, line)
  if line >= FIRST_LINE then
    count = count + 1
    lines[count] = line
  end
end

-- A hook belongs to one coroutine.
for _, name in ipairs({ "create", "wrap" }) do
  local original = coroutine[name]
  rawset(coroutine, name, function(body)
    return original(function(...)
      debug.sethook(note_line, "l")
      return body(...)
    end)
  end)
end

local function behaviour_of(input)
  count = 0
  debug.sethook(note_line, "l")
  local ok = pcall(case, input)
  debug.sethook()
  return tostring(ok) .. " " .. table.concat(lines, " ", 1, count)
end

local function from_hex(digits)
  return (digits:gsub("..", function(pair)
    return string.char(tonumber(pair, 16))
  end))
end

local examples, total = {}, 0
for number = 0, math.floor(256 ^ length) - 1 do
  local digits = ("%0" .. 2 * length .. "x"):format(number)
  local behaviour = behaviour_of(from_hex(digits))
  if not examples[behaviour] then
    examples[behaviour], total = digits, total + 1
  end
end
print(total)

local lists = {}
for line in io.lines() do
  local name, digits = line:match("^(%S+) (%x*)$")
  lists[name] = lists[name] or {}
  lists[name][behaviour_of(from_hex(digits))] = true
end
for name, found in pairs(lists) do
  for behaviour, digits in pairs(examples) do
    if not found[behaviour] then
      print(name .. " " .. digits)
    end
  end
end
