-- The probes of `chef-x86 interp check`. docs/interpreters.md says what each must do.

local chef = require "chef"

local kept = {} -- luacheck: ignore (it keeps results alive, and nothing reads it)

chef.test("Branches", function(t)
  local number = t:getint("number", 1000, 1002, 1000)
  if number == 1000 then -- probe: branch
    kept.way = "first"
  elseif number == 1001 then -- probe: branch
    kept.way = "second"
  else
    kept.way = "third"
  end
end)

chef.test("Errors", function(t)
  local number = t:getint("number", 1000, 1002, 1000)
  if number == 1001 then
    error("documented")
  elseif number == 1002 then
    -- Replay on a twin of another version gives another message.
    error("surprise from " .. _VERSION) -- probe: error
  end
end, { expected = { "documented" } })

chef.test("LateCode", function(t)
  local count = t:getint("count", 0, 2, 0)
  -- These functions take the addresses that the last one would have had, and never run.
  kept.ballast = load(string.rep("f = function() end ", 20 * count))
  load("return 1 + #''")()
end)

chef.test("HotLoop", function(t)
  local rounds = 2 + 200 * t:getint("is_long", 0, 1, 0)
  local done = 0
  while done < rounds do
    done = done + 1
  end
end)

chef.test("PointersToInternedStrings", function(t)
  kept.text = t:getstring("text", "ab") .. "!"
end)

-- Many buckets, but only two keys that the input could equal.
local words = { left = 1, down = 2 }
for number = 1, 200 do
  words["word " .. number] = number
end

chef.test("HashesInTables", function(t)
  if words[t:getstring("key", "????")] then
    kept.found = true
  end
end)

chef.test("FastPathsInEquality", function(t)
  if t:getstring("word", ("?"):rep(48)) == ("example "):rep(6) then
    kept.found = true
  end
end)
