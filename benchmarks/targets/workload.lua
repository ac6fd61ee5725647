-- Mixed work for the `exec` benchmark: calls, tables, text, patterns, coroutines and errors.
--
-- usage: workload.lua ROUNDS   (prints a checksum of every result)

-- A generator of its own, since that of `math.random` differs between versions.
local state = 1
local function random(limit)
  state = state * 16807 % 2147483647
  return state % limit + 1
end

local Order = {}
Order.__index = Order

function Order.new(name)
  return setmetatable({ name = name, price = random(10000) / 100, count = random(1000) }, Order)
end

function Order:total()
  return math.sqrt(self.price) * self.count
end

function Order.__lt(left, right)
  if left.price ~= right.price then
    return left.price < right.price
  end
  return left.name < right.name
end

local function fibonacci(n)
  return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2)
end

local function primes(limit)
  return coroutine.wrap(function()
    local composite = {}
    for number = 2, limit do
      if not composite[number] then
        coroutine.yield(number)
        for multiple = number * number, limit, number do
          composite[multiple] = true
        end
      end
    end
  end)
end

local function random_word()
  local letters = {}
  for at = 1, random(8) + 1 do
    letters[at] = ("deginrst"):byte(random(8))
  end
  return string.char(table.unpack(letters))
end

local function commonest_stem(text)
  local counts, best = {}, ""
  for word in text:gmatch("%a+") do
    local stem = word:match("^(.+)ing$") or word:match("^(.+)ed$") or word:gsub("s$", "")
    counts[stem] = (counts[stem] or 0) + 1
    if counts[stem] > (counts[best] or 0) then
      best = stem
    end
  end
  return best
end

local function through_source(orders)
  local rows = {}
  for at, order in ipairs(orders) do
    rows[at] = ("{%q, %.2f, %d}"):format(order.name, order.price, order.count)
  end
  local last = load("return {" .. table.concat(rows, ",") .. "}")()[#orders]
  return ("%s %.2f"):format(last[1], last[2])
end

local function results()
  local words, orders = {}, {}
  for at = 1, 600 do
    words[at] = random_word()
    orders[at] = Order.new(words[at])
  end
  local text = table.concat(words, " ")
  table.sort(orders)

  local total, failures, prime_sum = 0, 0, 0
  for _, order in ipairs(orders) do
    total = total + order:total()
    if not pcall(assert, order.count % 7 > 0, "a multiple of seven") then
      failures = failures + 1
    end
  end
  for prime in primes(5000) do
    prime_sum = prime_sum + prime
  end
  local titled = text:gsub("(%a)(%a*)", function(first, rest)
    return first:upper() .. rest
  end)
  return {
    fibonacci(19), prime_sum, failures, ("%.6f"):format(total),
    commonest_stem(text), through_source(orders), titled:sub(-40),
  }
end

local checksum = 0
for _ = 1, tonumber(arg[1]) do
  local line = table.concat(results(), " ")
  for at = 1, #line do
    checksum = (checksum * 31 + line:byte(at)) % 2147483647
  end
end
print(checksum)
