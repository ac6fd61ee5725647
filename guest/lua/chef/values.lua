-- Functions on values, for use anywhere in a test.

local backend = require "chef.backend"

local next, tostring, type = next, tostring, type

local values = {}

-- Whether `holds` is true of some key or value inside the table `root`, at any depth.
local function any_leaf(root, holds)
  local pending, seen = { root }, { [root] = true }
  local function visit(item)
    if type(item) ~= "table" then
      return holds(item)
    elseif not seen[item] then
      seen[item], pending[#pending + 1] = true, item
    end
  end
  for _, container in ipairs(pending) do
    for key, value in next, container do
      if visit(key) or visit(value) then
        return true
      end
    end
  end
  return false
end

-- Leaves out the inputs for which `condition` is false or nil.
function values.assume(condition)
  if backend.on_early_input and not condition then
    backend.misuse("an assumption fails before there is any input")
  end
  backend.assume(condition)
end

-- Fixes `value` at one of its possible values, gives up the others, and returns it.
function values.concretize(value)
  if type(value) ~= "table" then
    return backend.concretize(value)
  end
  any_leaf(value, function(leaf)
    backend.concretize(leaf)
  end)
  return value
end

-- Whether `value` still depends on the input. Always false outside the engine.
function values.is_symbolic(value)
  if type(value) == "table" then
    return any_leaf(value, backend.is_symbolic)
  end
  return backend.is_symbolic(value)
end

-- Keeps a message with this path's test.
function values.log(message)
  backend.log(tostring(message))
end

return values
