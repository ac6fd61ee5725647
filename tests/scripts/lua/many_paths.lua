-- Three ways for each of ten bytes: 59,049 paths, which outlast the start of further workers.

local chef = require "chef"

chef.test("count", function(t)
  local text, balance = t:getstring("text", ("\0"):rep(10)), 0
  for i = 1, #text do
    local byte = text:byte(i)
    if byte == 40 then
      balance = balance + 1
    elseif byte == 41 then
      balance = balance - 1
    end
  end
  return balance
end)
