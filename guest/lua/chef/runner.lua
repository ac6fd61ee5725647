-- Runs the tests of a script under a driver.
--
-- Exploration and replay share all of this, so a test sees the same modules and the same stack in
-- both. Besides replacing the functions of chef.backend, a driver has these:
--
--   begin_test(name)  false to go on declaring tests, true in a copy that runs this one
--   start()           returns once for each input, each time in a copy of its own
--   finish([type, text, start, location, is_expected])  reports the outcome and ends the copy
--   close()           ends the process that declared the tests

local backend = require "chef.backend"
local expectations = require "chef.expectations"
local messages = require "chef.messages"
local native = require "chef.native"

local collectgarbage, ipairs, pcall, select = collectgarbage, ipairs, pcall, select
local find, format, match, sub = string.find, string.format, string.match, string.sub

-- What a path may allocate before the collector first runs, in KiB.
local HEADROOM = 2048
-- Set if the script is to run as a program, with outside inputs.
local PROGRAM_MODE = os.getenv("CHEF_PROGRAM")

local driver, script_file, script_name
local tests, roots = {}, {}
-- The test that this copy runs.
local running

local function begin_paths(test)
  backend.on_early_input = nil
  -- A collection would write to every object from set-up, and so copy its page on each path.
  collectgarbage()
  collectgarbage("step", -HEADROOM)
  native.settle_heap()
  -- The engine starts a program's paths by itself, at the first input.
  if PROGRAM_MODE ~= "explore" then
    driver.start()
  end
  running = test
end

local function end_in_success()
  native.finish_path()
  driver.finish()
end

local function end_in_error(value, type_name)
  local expected = running.expected
  if not expected then
    native.finish_path()
  end
  local text, start, file, line = messages.read(value)
  local is_expected = false
  if expected then
    local ok, answer = pcall(expectations.allow, expected, value, text, start)
    if not ok then
      driver.fail(format("'expected' of '%s' failed: %s", running.name, (messages.read(answer))))
    end
    is_expected = answer
    native.finish_path()
  end
  if file and find(file, "\0", 1, true) then
    -- The chunk's name was symbolic, and so was masked. By now it has a value.
    file, line = select(3, messages.read(text))
  end
  type_name = type_name or messages.type_of(value, start)
  driver.finish(type_name, text, start, native.place_of_error(file, line), is_expected)
end

local function fail_to_load(value)
  local text, start, file, line = messages.read(value)
  local place, message = native.place_of_error(file, line), sub(text, start)
  local missing = match(message, "^(module '.-' not found):")
  if missing then
    message = missing .. "; add the folder that holds the module with --path"
  end
  message = format("loading %s failed: %s", script_file, message)
  driver.fail(place == "" and message or place .. ": " .. message)
end

local function report_escaped(value)
  local text, start = messages.read(value)
  if not running then
    driver.fail("the chef library was interrupted by an error: " .. sub(text, start))
  end
  native.finish_path()
  driver.finish("error in the chef library", text, start, "", false)
end

-- Calls a function that ends the process. The program can still make it fail, as by a finalizer or
-- by using up the memory. Lua would then exit with a status, which is no finding.
local function run_to_the_end(work, ...)
  local failure = select(2, pcall(work, ...))
  native.suspend_hook()
  pcall(report_escaped, failure)
  native.abort()
end

local function declare(test)
  if PROGRAM_MODE then
    backend.misuse(script_file .. " has a chef.test, but --auto and --sym-* run it as a program")
  elseif running and running.body then
    backend.misuse("a test cannot be declared inside another")
  elseif running then
    backend.misuse(script_file .. " has a chef.test, so make its inputs inside that")
  end
  for _, other in ipairs(tests) do
    if other.name == test.name then
      backend.misuse(format("two tests are named '%s'", test.name))
    end
  end
  tests[#tests + 1] = test
end

-- A script that asks for an input while it loads is one test in itself.
local function become_test()
  if #tests > 0 then
    backend.misuse(script_file .. " has a chef.test, so make its inputs inside that")
  elseif not driver.begin_test(script_name) then
    driver.close()
  end
  begin_paths({ name = script_name })
end

local function on_early_input()
  native.suspend_hook()
  become_test()
  native.resume_hook()
end

-- Comes when the script, or the test that is running, has ended well. Never returns.
local function after_script()
  if not running and #tests == 0 then
    become_test()
    backend.log(script_file .. " declares no chef.test and makes no input")
  end
  if running then
    end_in_success()
  end
  for _, test in ipairs(tests) do
    if driver.begin_test(test.name) then
      begin_paths(test)
      local ok, failure = native.attempt(test.body, test.argument)
      if ok then
        end_in_success()
      end
      end_in_error(failure)
    end
  end
  driver.close()
end

-- Stands in for `os.exit`. As there, no `pcall` can catch it.
local function exit(status)
  if status == 0 then
    after_script()
  elseif PROGRAM_MODE then
    native.exit(status)
  end
  native.capture_frames()
  if not running then
    fail_to_load("exit status " .. status)
  elseif not running.expected then
    native.finish_path()
  end
  end_in_error("exit status " .. status, "exit")
end

local function add_to_module_path(folder)
  local root = native.real_path(folder)
  if not root then
    driver.fail(format("the module path %s does not exist", folder))
  elseif find(root, "[;?]") then
    driver.fail(format("Lua cannot load modules from %s, whose name has a ';' or a '?'", root))
  end
  roots[#roots + 1] = match(root, "^(.-)/?$") .. "/"
  native.add_root(roots[#roots])
end

local function search_path(...)
  local templates = {}
  for _, root in ipairs(roots) do
    for _, template in ipairs({ ... }) do
      templates[#templates + 1] = root .. template
    end
  end
  return table.concat(templates, ";")
end

-- Gives the script what `lua script.lua` would, but nothing that varies from run to run.
local function imitate_lua(path, module_paths)
  add_to_module_path(match(path, "^.*/"))
  for _, folder in ipairs(module_paths) do
    add_to_module_path(folder)
  end
  package.path, package.cpath = search_path("?.lua", "?/init.lua"), search_path("?.so")
  rawset(_G, "arg", { [0] = path })
  rawset(os, "exit", native.make_exit(function(status)
    run_to_the_end(exit, status)
  end))
  math.randomseed(0)
end

local function install(chosen_driver)
  for name, replacement in pairs(chosen_driver) do
    backend[name] = replacement
  end
  if chosen_driver ~= native.engine then
    for name, call in pairs(backend) do
      backend[name] = name == "misuse" and call or native.unseen(call)
    end
  end
  backend.declare, backend.on_early_input = declare, on_early_input
  backend.find_chunk_name = native.find_chunk_name
  driver = backend
end

local function run_script(script, module_paths)
  require "chef"

  local path, problem = native.real_path(script)
  if not path then
    driver.fail(format("cannot read the script %s: %s", script, problem))
  end
  script_file = match(script, "[^/]*$")
  script_name = match(script_file, "^(.+)%.") or script_file
  imitate_lua(path, module_paths)

  local chunk, failure = loadfile(path)
  local ok = false
  if chunk and PROGRAM_MODE then
    local enter, unpack = require "chef.surroundings", table.unpack
    become_test()
    local arguments = enter()
    arguments[0] = path
    rawset(_G, "arg", arguments)
    ok, failure = native.attempt(chunk, unpack(arguments))
  elseif chunk then
    ok, failure = native.attempt(chunk)
  end
  if ok then
    after_script()
  elseif running then
    end_in_error(failure)
  end
  fail_to_load(failure)
end

return function(chosen_driver, script, module_paths)
  install(chosen_driver)
  run_to_the_end(run_script, script, module_paths)
end
