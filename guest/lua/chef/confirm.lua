-- The driver that confirms a finding: one recorded test on the vanilla build, inside the engine.

local json = require "chef.json"
local native = require "chef.native"
local recorded = require "chef.recorded"
local traceback = require "chef.traceback"

local pcall = pcall

-- The engine serves this descriptor itself; docs/interpreters.md has the protocol.
local CHANNEL = 0x0c4ef000

local test

local function deliver(result, text)
  native.write(CHANNEL, "{" .. result .. "}")
  if text and test.wanted == "traceback" then
    local ok, members = pcall(traceback, text)
    native.write(CHANNEL, ok and "{" .. members .. "}" or "{}")
  end
  native.exit(0)
end

local driver = recorded.driver(function()
  return test
end, deliver)

-- The engine returns to the first read for each test, so reading late loads the script only once.
function driver.begin_test(name)
  test = test or recorded.parse(native.read_all(CHANNEL))
  return json.as_utf8(name) == test.test
end

function driver.start()
  native.write(CHANNEL, "\n")
  if test.wanted == "call" then
    native.exit(0)
  end
end

function driver.close()
  native.exit(2)
end

function driver.fail()
  driver.assume(false)
end

return driver
