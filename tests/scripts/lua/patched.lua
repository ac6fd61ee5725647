-- What the patches to Lua must leave unchanged, on every short text over a small alphabet.
--
-- Under chef-x86 each case is a test that raises its result. Run alone with `--brute-force`,
-- the script prints each result that a case can have. The two must give the same set.

local unpack = table.unpack

local function show(...)
  local parts = {}
  for index = 1, select("#", ...) do
    parts[index] = tostring((select(index, ...)))
  end
  return table.concat(parts, " ")
end

-- The values of a table, in the order of `pairs`.
local function order(t)
  local values = {}
  for _, value in pairs(t) do
    values[#values + 1] = value
  end
  return show(unpack(values))
end

local cases = {}
local function case(name, alphabet, size, run)
  cases[#cases + 1] = { name = name, alphabet = alphabet, size = size, run = run }
end

case("equality", "ab\0", 3, function(s)
  local long = ("x"):rep(50)
  return s == "aba", s:sub(1, 1) == s:sub(3), rawequal(s, s:reverse()), long .. s == long .. "b\0a"
end)

case("comparison", "ab\0\255", 3, function(s)
  return s < "a\0b", s <= "b", s:sub(1, 1) < s:sub(2), "a\255" <= s:sub(2)
end)

case("get_and_set", "abc", 3, function(s)
  local t, first, second = { a = 1, b = 1, ab = 2, ca = 3 }, s:sub(1, 2), s:sub(2)
  t[first] = 4
  t.bb = 5
  t[second] = nil
  return t[s:sub(3)], t[first], rawget(t, second), t.ab, t.cc, t.bb
end)

case("order_of_strings", "abcd", 3, function(s)
  local t = { x = 1, y = 2, z = 3 }
  t[s:sub(1, 2)] = 4
  t.w = 5
  t[s:sub(3)] = 6
  t.a = 7
  local before = order(t)
  t.p, t.q, t.r = 8, 9, 10
  return before, order(t)
end)

case("order_of_long_strings", "abcd", 2, function(s)
  local t = { x = 1, y = 2 }
  t[s .. ("-"):rep(45)] = 3
  t["ab" .. ("-"):rep(45)] = 4
  return order(t)
end)

case("order_of_numbers", "\0\1\2\3\5\9", 2, function(s)
  local t = { 10, 20, x = 30 }
  t[s:byte(1)] = 1
  t[s:byte(2) / 2] = 2
  t[4] = 3
  return t[3], t[1.5], #t, order(t)
end)

case("sequence", "ab", 2, function(s)
  local t = { [s] = 0, ("xy"):byte(1, 2) }
  t[s:reverse()] = 1
  for index = 1, 100 do
    t[#t + 1], t["k" .. index] = index, index
  end
  local sum = 0
  for index = 1, 100 do
    sum = sum + t[index + 2] + t["k" .. index]
  end
  return #t, sum, t.ab, t[s]
end)

case("array", "\0\1\2\3\4", 2, function(s)
  local numbers, words, i, j = { 5, 6.5, false }, { "a", {}, "c" }, s:byte(1, 2)
  numbers[j] = 9
  return numbers[i], type(words[i]), #numbers
end)

case("removal_in_traversal", "abx", 2, function(s)
  local t, single, seen = { x = 1, y = 2 }, { [s] = 8 }, 0
  t[s:sub(1, 1)], t[s] = 3, 4
  for _, each in ipairs({ t, single }) do
    for key, value in pairs(each) do
      each[key], seen = nil, seen * 10 + value
      collectgarbage()
    end
  end
  return seen, next(t), next(single), (pcall(next, { ab = 1 }, s))
end)

case("collection", "ab", 2, function(s)
  local strong, kept = {}, {}
  local values, keys = setmetatable({}, { __mode = "v" }), setmetatable({}, { __mode = "k" })
  collectgarbage()
  local function fill()
    strong[s .. "!"], values[s], values[s .. s] = { 1 }, {}, kept
    keys[s], keys[{}], keys[kept] = { 2 }, 3, { 4 }
  end
  fill()
  collectgarbage()
  local count = 0
  for _ = 1, 50 do
    count = count + #{ 0, 0 }
  end
  for _ in pairs(keys) do
    count = count + 1
  end
  return strong[s .. "!"][1], values[s], values.abab == kept, keys[s][1], keys[kept][1], count
end)

case("metamethods", "elnu", 3, function(s)
  local meta = {}
  local object = setmetatable({}, meta)
  local before = #object
  meta["__" .. s] = function() return 7 end
  return before, #object
end)

case("sets", "a-]^0 ", 2, function(s)
  return s:find("[%d%s]"), s:find("[^a-z%]]+"), s:find("%f[%w]"), s:find("(.)%1"),
    ("a]0^"):find(s, 1, true), (pcall(string.find, "a0", "[" .. s))
end)

local patterns = {
  "a+b", "^a?b$", "(a*)(b-)%)", "()[^a]b*$", "%b()a?", "a%b))", "(.)a-%1", "a%f[b]", "b$a", "a$$",
  "ab)", "a(b", "ab[", "ab%", "ab%b(", "a[]b]", "a[^%]]", "a.-%(",
}
-- One pattern to a path, so that the answer for one does not decide the bytes for the next.
case("patterns", "ab()$", 5, function(s)
  local function digit(index)
    return ("ab()$"):find(s:sub(index, index), 1, true) - 1
  end
  local pattern = patterns[digit(1) * 5 + digit(2) + 1]
  if not pattern then
    return s:sub(3):gmatch("b?.%(")()
  end
  return pattern, select(2, s:sub(3):gsub("a+%$", "")), pcall(string.find, s:sub(3), pattern)
end)

case("symbolic_pattern", "a.)%\0", 2, function(s)
  return select(2, pcall(string.find, "a)a.\0", s))
end)

case("quoting", "\"\\\n\0001", 2, function(s)
  return (("%q"):format(s):gsub("\n", "n"))
end)

case("numerals", "07.e- x", 4, function(s)
  return tonumber(s)
end)

case("rounding_of_numerals", "139", 3, function(s)
  local fraction, small = tonumber("0." .. s), tonumber(s .. "e-" .. s:sub(2))
  return ("%.17g"):format(fraction), small, tonumber("0xA" .. s)
end)

case("remainders", "\0\3\5\8", 2, function(s)
  return (s:byte(1) - 4) % (s:byte(2) - 4), (s:byte(1) - 3) / -1
end)

case("load", "dox1= ", 3, function(s)
  local chunk = load("local xo, o = 2, 3 " .. s .. " end return xo", "=chunk")
  local value = load("local xo, o = 2, 3 return " .. s, "=chunk", "t", { d = 4 })
  return chunk and chunk(), value and value()
end)

if ... == "--brute-force" then
  local function try(each, text)
    if #text == each.size then
      print(each.name .. ": " .. show(each.run(text)))
      return
    end
    for letter in each.alphabet:gmatch(".") do
      try(each, text .. letter)
    end
  end
  for _, each in ipairs(cases) do
    try(each, "")
  end
  return
end

local chef = require "chef"

-- Forks until `text` has one value, so that each result has a path of its own.
local function pin(text)
  for index = 1, #text do
    local code, low, high = text:byte(index), 0, 255
    while low < high do
      local middle = math.floor((low + high) / 2)
      if code <= middle then
        high = middle
      else
        low = middle + 1
      end
    end
  end
  return text
end

for _, each in ipairs(cases) do
  local letters = "^[" .. each.alphabet:gsub("%p", "%%%0") .. "]*$"
  chef.test(each.name, function(t)
    local text = t:getstring("text", each.alphabet:sub(1, 1):rep(each.size))
    t:assume(text:find(letters) ~= nil)
    error(pin(show(each.run(text))), 0)
  end, { expected = { "" } })
end
