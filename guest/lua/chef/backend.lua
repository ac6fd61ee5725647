-- Where inputs come from. These functions give the defaults; a driver replaces them.
--
-- The runner adds `declare(test)`, and `on_early_input()` for as long as no path has begun. The
-- engine adds `concrete_parts`, `mask` and `occurs`, for strings that are symbolic.

local backend = {}

local function give_default(_, default)
  return default
end

backend.string = give_default -- name, default, shortest, longest
backend.integer = give_default -- name, default, lowest, highest
backend.float = give_default
backend.boolean = give_default

function backend.assume(condition)
  if not condition then
    error("the default inputs fail an assumption", 0)
  end
end

function backend.concretize(value)
  return value
end

function backend.is_symbolic()
  return false
end

-- Only the engine keeps messages.
function backend.log() end

-- Ends the run, since the script calls this library wrongly.
function backend.fail(message)
  error(message, 0)
end

local getinfo, match, sub = debug.getinfo, string.match, string.sub
local OWN_FOLDER = match(getinfo(1, "S").source, "^.*[/\\]")

-- If the name of a chunk on the error's stack and a colon are at `start`, returns the index of that
-- colon. This one is for a message handler. The runner's also says whether the chunk is a file.
function backend.find_chunk_name(text, start)
  for level = 2, 200 do
    local frame = getinfo(level, "S")
    if not frame then
      break
    end
    local colon = start + #frame.short_src
    if sub(text, start, colon) == frame.short_src .. ":" then
      return colon
    end
  end
end

-- Fails with the script's line that called into this library.
function backend.misuse(problem)
  for level = 2, math.huge do
    local frame = getinfo(level, "Sl")
    if not frame then
      break
    elseif frame.currentline > 0 and match(frame.source, "^.*[/\\]") ~= OWN_FOLDER then
      problem = match(frame.short_src, "[^/\\]*$") .. ":" .. frame.currentline .. ": " .. problem
      break
    end
  end
  backend.fail(problem)
end

return backend
