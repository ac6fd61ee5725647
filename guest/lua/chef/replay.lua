-- The driver for replay. It runs natively, with fork() in place of the engine's copies.
--
-- The first process loads the script. It forks one process for each test of the script, which
-- forks one for each recorded test, times it and writes down how it ended.

local json = require "chef.json"
local native = require "chef.native"
local recorded = require "chef.recorded"

local format, match = string.format, string.match
local ipairs, next, pcall = ipairs, next, pcall

local SETUP_ERROR = 2

local is_first_process, errors = true, nil

-- A child's last word to its parent is a result, a set-up error, or that all its tests are done.
local function end_child(kind, text)
  native.post(kind .. ":" .. text)
  native.exit(0)
end

local function fail(message)
  if not is_first_process then
    end_child("error", message)
  end
  native.write(errors, message .. "\n")
  native.exit(SETUP_ERROR)
end

-- Returns nothing in the child. The parent gets the child's last word and how it ended.
local function run_child(timeout)
  native.post("")
  local ending, detail = native.fork_and_wait(timeout)
  if not ending then
    is_first_process = false
    return
  end
  local kind, text = match(native.collect(), "^(%a+):(.*)")
  if kind == "error" or ending == "failed" then
    fail(text or "cannot start a process: " .. detail)
  end
  return ending, detail, text
end

-- The lines of the file by the name of their test. They stay text: a small heap forks faster.
local function read_tests(path)
  local file, problem = io.open(path, "rb")
  if not file then
    fail("cannot read " .. problem)
  end
  local lines_of, number = {}, 0
  for line in file:lines("*L") do
    number = number + 1
    local ok, test = pcall(recorded.parse, line)
    if ok then
      lines_of[test.test] = lines_of[test.test] or {}
      table.insert(lines_of[test.test], line)
    elseif match(line, "%S.*\n") then -- A run that is killed may leave half a line.
      fail(format("cannot read %s: line %d is not a test", path, number))
    end
  end
  file:close()
  return lines_of
end

local function result_of(ending, detail, reported)
  if ending == "timeout" then
    return recorded.result("hang", true)
  elseif ending == "signal" then
    return recorded.result("crash", true, '"type":' .. json.quote(detail))
  end
  return reported or recorded.result("ok", false, format('"status":%d', detail))
end

-- `on_close` is optional, and runs in the first process after the last test.
return function(tests_path, results_path, timeout, on_close)
  local is_shown
  errors, is_shown = native.isolate()
  local traceback = is_shown and require "chef.traceback"
  local pending, scratch = read_tests(tests_path), native.real_path(".")
  local results, problem = native.open_to_append(results_path)
  if not results then
    fail(format("cannot write %s: %s", results_path, problem))
  end

  local lines, test
  local driver = recorded.driver(function()
    return test
  end, function(result, text)
    local ok, members = false, nil
    if traceback and text then
      ok, members = pcall(traceback, text)
    end
    end_child("result", ok and result .. "," .. members or result)
  end)
  driver.fail = fail

  function driver.begin_test(name)
    name = json.as_utf8(name)
    lines, pending[name] = pending[name], nil
    if not lines then
      return false
    end
    local ending, detail, last_word = run_child()
    if ending and not last_word then
      fail(format("the process that replays '%s' ended early (%s %s)", name, ending, detail))
    end
    return not ending
  end

  function driver.start()
    local from_set_up = native.list_folder(scratch)
    for _, line in ipairs(lines) do
      test = recorded.parse(line)
      -- Mended code may get as far as inputs that the test does not have.
      test.wanted = is_shown and "inputs"
      local ending, detail, reported = run_child(timeout)
      if not ending then
        return
      end
      local result = format('{"id":%d,%s}\n', test.id, result_of(ending, detail, reported))
      local ok, cause = native.write(results, result)
      if not ok then
        fail("cannot write the results: " .. cause)
      end
      -- In the engine, no test sees the files of another.
      for name in next, native.list_folder(scratch) do
        if not from_set_up[name] then
          native.remove_tree(scratch .. "/" .. name)
        end
      end
    end
    end_child("done", "")
  end

  function driver.close()
    if next(pending) then
      fail(format("the script has no test named '%s'", (next(pending))))
    end
    if on_close then
      local ok, cause = pcall(on_close)
      if not ok then
        fail(cause)
      end
    end
    native.exit(0)
  end

  return driver
end
