-- Functions of a string of one or two bytes, small enough to run on every input.
--
-- Each one branches in bytecode on what C code has worked out, so a wrong or missing result of the
-- interpreter's C shows up as a missing path. They run on Lua 5.2 and 5.4.

local cases = {}

-- Takes a different path for each truth of each value.
local function observe(...)
  local truths = 0
  for index = 1, select("#", ...) do
    if select(index, ...) then
      truths = truths + 1
    end
  end
  return truths
end

-- Takes a different path for each small number.
local function count_to(number)
  local count = 0
  while count < (number or 0) do
    count = count + 1
  end
end

-- The first and the last byte, as signed numbers.
local function numbers(s)
  return s:byte(1) - 128, s:byte(-1) - 128
end

function cases.find_plain(s)
  count_to(("x" .. s .. "a"):find("aa", 1, true))
  observe(("needle\0in hay"):find(s, 1, true), s:find("\255", -1, true))
end

function cases.find_classes(s)
  count_to(s:find("%d"))
  count_to(select(2, s:find("[%u_-]+")))
  observe(s:find("%f[%l]"), s:find("^[^%s\200-\210]*$"))
end

function cases.find_pattern(s)
  local first, last = ("a.1(b)"):find(s)
  count_to(first)
  count_to(last)
end

function cases.match_captures(s)
  local key, at, value = ("k" .. s .. "=v"):match("^(%w+)%s*()=(.-)$")
  count_to(at)
  observe(key == "k9", value == "=v", ("(" .. s):match("%b()"), (s .. "q"):match("(.)%1"))
end

function cases.gsub_string(s)
  local text, count = s:gsub("[<&]", "%0;")
  count_to(count)
  observe(text == "<;", text:sub(-2) == "&;")
end

function cases.gsub_replacement(s)
  local text = ("ab"):gsub("(a)", s)
  count_to(#text)
  observe(text == "ab", text == "%b")
end

function cases.gsub_lookup(s)
  count_to(#s:gsub(".", { a = "xx", ["\0"] = "", ["\255"] = true }))
  count_to(#s:gsub("%p", function(mark)
    return mark == "!" and "bang"
  end))
end

function cases.gmatch_words(s)
  for word in ("a" .. s .. ",b"):gmatch("[^,%s]+") do
    count_to(#word)
  end
end

function cases.format_values(s)
  local first, last = numbers(s)
  count_to(#("%d"):format(first))
  observe(("%02x"):format(last + 128) == "7f", ("%c"):format(last + 128) == "A")
end

function cases.format_strings(s)
  count_to(#("%q"):format(s))
  observe(("%s!"):format(s) == "?!", ("%-3s"):format(s):sub(2) == "z ")
end

function cases.format_directive(s)
  count_to(math.min(#("%" .. s):format(65), 6))
end

function cases.tonumber_any(s)
  local number = tonumber(s)
  observe(number, number == 7, number == 0.5, number and number < 0, tonumber("0x" .. s) == 10)
end

function cases.tonumber_base(s)
  local number = tonumber(s, 36)
  observe(number, number == 35, number == -1, tonumber(s, 2) == 1)
end

function cases.string_order(s)
  observe(s < "m", s <= "a\0", s == s:reverse(), s:upper() == s, s:lower():sub(1, 1) == "q")
end

function cases.string_sizes(s)
  local first, last = numbers(s)
  count_to(#("abc"):sub(first, -1))
  observe(("ab"):rep(last % 3, "-") == "ab-ab", string.char(last) == "z")
end

function cases.keys_read(s)
  local known = { a = 1, ab = 2, ["\0"] = 3, ["\255\0"] = 4, [("x"):rep(50) .. "y"] = 5 }
  count_to(known[s])
  count_to(known[s:sub(-1)])
  count_to(known[("x"):rep(50) .. s:sub(1, 1)])
end

function cases.keys_write(s)
  local record = { a = 1, b = 2 }
  record[s:sub(1, 1)] = 3
  record[s:sub(-1)] = nil
  record.c = record.c or 4
  count_to(record.a)
  count_to(record.b)
  count_to(record.c)
  observe(record.z, rawget(record, "y"))
end

function cases.keys_meta(s)
  local object = setmetatable({}, { ["__le" .. s:sub(1, 1)] = function() return 2 end })
  count_to(#object)
  local child = setmetatable({ p = false }, { __index = { [s:sub(-1)] = true } })
  observe(child.p, child.q)
end

function cases.keys_integers(s)
  local first, last = numbers(s)
  local list = { 1, 2, 3, [-5] = 4, [100] = 5 }
  list[first] = 6
  count_to(list[last])
  count_to(list[2])
  observe(list[4], list[-128])
end

function cases.keys_floats(s)
  local first, last = numbers(s)
  local map = { 1, [0.5] = 2, [-1.25] = 3 }
  map[first / 4] = 4
  count_to(map[last / 2])
  count_to(map[1])
  map[0 / last] = 5
end

function cases.keys_pairs(s)
  local set, total = { a = 1, [1] = 1 }, 0
  set[s:sub(1, 1)], set[s:sub(-1)], set[s:byte(1) % 4] = 2, 3, 1
  for key, value in pairs(set) do
    total, set[key] = total + value, nil
  end
  count_to(total)
  observe(next(set))
end

function cases.keys_order(s)
  local ranks = { a = 1, b = 2 }
  ranks[s:sub(-1)] = 3
  ranks.c = 4
  for _, rank in pairs(ranks) do
    count_to(rank)
  end
end

function cases.keys_length(s)
  local list = { 1, 2 }
  list[s:byte(1) % 8], list[s:byte(-1) % 8] = true, true
  count_to(#list)
  list[s:byte(1) % 3] = nil
  count_to(#list)
end

function cases.table_library(s)
  local list = { "m", s:sub(1, 1), s:sub(-1) }
  table.sort(list)
  observe(list[1] == "m", list[3] == "m", table.concat(list, "", 1, 2) == "Am")
  table.insert(list, s:byte(1) % 4 + 1, "new")
  observe(list[2] == "new", table.remove(list) == "new")
end

function cases.pcall_values(s)
  local ok, failure = pcall(function()
    assert(s:byte(1) > 9, s)
    return s:byte(-1) < 200 or error({ code = s:byte(-1) })
  end)
  observe(ok, failure == "\t", type(failure) == "table" and failure.code == 222)
  observe(xpcall(string.char, string.len, s:byte(-1) + 200))
end

function cases.coroutine_values(s)
  local worker = coroutine.create(function(first)
    local last = coroutine.yield(first:upper())
    assert(last ~= "!")
    return last == first
  end)
  observe(select(2, coroutine.resume(worker, s:sub(1, 1))) == "K")
  observe(coroutine.resume(worker, s:sub(-1)))
  coroutine.wrap(function()
    assert(s:byte(1) ~= 0)
  end)()
end

function cases.load_expression(s)
  local value = assert(load("return " .. s, "=chunk", "t", { x = 3 }))()
  observe(value, value == 3, value == -1, value == "", type(value) == "table")
end

function cases.load_string(s)
  local text = assert(load("return '" .. s .. "'", "=chunk", "t", {}))()
  count_to(#text)
  observe(text == "\n", text == "k")
end

function cases.integer_arithmetic(s)
  local first, last = numbers(s)
  observe(first + last == 200, first * last < -9000, first % 7 == 3, -first > last)
  observe(math.max(first, last) == 5, math.abs(first) == 128, 100 % last == 2)
end

function cases.float_arithmetic(s)
  local first, last = numbers(s)
  local ratio = first / (last % 4)
  observe(ratio ~= ratio, ratio == math.huge, ratio > 40.5, first * 0.1 + 0.2 == 0.5)
  observe(math.floor(first / 8) == -3, math.sqrt(last) == 9)
end

function cases.numeric_for(s)
  local first, last = numbers(s)
  for _ = first, math.min(first + 3, 100), last % 3 + 1 do
    count_to(1)
  end
end

-- Lua 5.2 cannot parse these operators.
local integer_operators = load([[
  local first, last = ...
  return first // 3 == -5, first & last == 0x41, first << 57 < 0, 1 << last == 8,
    ~first ~ last == 6, first * 0x7fffffffffffffff == 2, math.tointeger(first / 2), 7 // last == -1
]], "=operators")

function cases.integer_operators(s)
  observe((integer_operators or math.min)(numbers(s)))
end

return cases
