-- Words where an error arose as `file:line`, alike in exploration and in replay.

local native = require "chef.native"

local match, sub, tonumber = string.match, string.sub, tonumber

local places = {}

-- The folders of the module path, each with a final slash.
places.roots = {}

-- The length of the end of `root` with which `tail` begins.
local function overlap(root, tail)
  for size = #root, 1, -1 do
    if sub(root, -size) == sub(tail, 1, size) then
      return size
    end
  end
  return 0
end

-- Strips the longest root that holds `file`, whose start Lua may have replaced by dots.
local function short_name(file)
  local tail, longest = match(file, "^%.%.%.(.*)"), 0
  for index = 1, #places.roots do
    local root = places.roots[index]
    local size = tail and overlap(root, tail) or sub(file, 1, #root) == root and #root or 0
    longest = size > longest and size or longest
  end
  return longest > 0 and sub(tail or file, longest + 1) or file
end

local function is_on_stack(file, line)
  for depth = 1, native.FRAMES do
    local _, frame_line, shown_name = native.frame(depth)
    if frame_line == line and shown_name == file then
      return true
    end
  end
  return false
end

-- The innermost line of the frames that were captured last. `file` and `line` are the position in
-- the error's message. If that is no caller's, the error has come from a coroutine or a `pcall`,
-- whose stack is gone.
function places.of_error(file, line)
  if not file or is_on_stack(file, tonumber(line)) then
    file, line = native.frame(1)
  end
  return file and short_name(file) .. ":" .. line or ""
end

return places
