-- A parser of version numbers, with a bug.
--
--     chef-x86 --interp lua-symbex --script examples/parse_version.lua
--
-- Reading the code gives four high-level paths for four bytes:
--
-- 1. The text is not digits, a dot and digits: "not a version", a documented error.
-- 2. Nothing follows the dot, so `minor` is nil: a runtime error, the bug.
-- 3. The minor number is over 63: "minor version too large", a documented error.
-- 4. Anything else: the version is accepted.

local chef = require "chef"

local function parse_version(text)
  local major, minor = text:match("^(%d+)%.(%d*)$")
  if not major then
    error("not a version: " .. text)
  end
  major, minor = tonumber(major), tonumber(minor)
  if minor > 63 then
    error("minor version too large")
  end
  return major * 64 + minor
end

chef.test("version", function(t)
  parse_version(t:getstring("text", "\0\0\0\0"))
end, { expected = { "^not a version", "too large$" } })
