-- Words the stack of the error that has ended a test. Loading this has such stacks kept.

local json = require "chef.json"
local native = require "chef.native"

local concat, format, sub = table.concat, string.format, string.sub

local INNERMOST_FRAMES = 4
local MAX_MESSAGE = 8192

native.keep_tracebacks()

-- Returns the JSON members `traceback` and `frames`.
return function(text)
  local lines, frames, seen = { sub(text, 1, MAX_MESSAGE), "stack traceback:" }, {}, {}
  local number = 1
  while native.traceback_entry(number) do
    local what, file, short_name, line = native.traceback_entry(number)
    if not file then
      lines[#lines + 1] = "\t" .. what
    elseif line <= 0 then
      lines[#lines + 1] = format("\t%s: in %s", file, what)
    else
      lines[#lines + 1] = format("\t%s:%d: in %s", file, line, what)
      local frame = format("%s:%d in %s", short_name, line, what)
      if #frames < INNERMOST_FRAMES and not seen[frame] then
        frames[#frames + 1], seen[frame] = json.quote(frame), true
      end
    end
    number = number + 1
  end
  return format('"traceback":%s,"frames":[%s]', json.quote(concat(lines, "\n") .. "\n"),
    concat(frames, ","))
end
