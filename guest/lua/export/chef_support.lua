-- Written by `chef-x86 export`. It runs the tests of a script on given inputs, in plain Lua.

local support, Script = {}, {}
Script.__index = Script

local OWN_FILE = debug.getinfo(1, "S").source:sub(2)
local PATIENCE = 60 -- Seconds, for a child process that should not hang.
local MAX_MEMORY = 1024 * 1024 -- In KiB: what a test has under chef-x86.
local FIXED = "this finding is fixed; call script:passes for it, without pending"

-- The run in progress: its `script`, its `inputs`, the names `used`, and its `ending` if any.
local current

-- The first ending counts, even if the test catches this error.
local function finish(ending)
  current.ending = current.ending or ending
  error(ending.stale or "exit status " .. ending.status, 0)
end

-- An input that is not given has its default: a mended test can get further than it did.
local function input(name, default)
  local key, number = name, 1
  while current.used[key] do
    number = number + 1
    key = name .. "#" .. number
  end
  current.used[key] = true
  local value = current.inputs[key]
  if value == nil then
    current.lacks_input = true
    return default
  elseif type(value) ~= type(default) then
    finish({ stale = ("the input '%s' is no longer a %s"):format(key, type(value)) })
  end
  return value
end

local chef = { getstring = input, getint = input, getfloat = input, getbool = input }

function chef.assume(condition)
  if not condition then
    finish({ stale = "the inputs no longer pass the test's assumptions" })
  end
end

function chef.concretize(value)
  return value
end

function chef.issymbolic()
  return false
end

function chef.log() end

local methods = {}
for name, call in pairs(chef) do
  methods[name] = function(_, ...)
    return call(...)
  end
end

function chef.test(name, body, options)
  local expected = options and options.expected
  current.script.tests = current.script.tests or {}
  current.script.tests[name] = {
    body = body,
    expected = type(expected) == "table" and expected or { expected },
  }
end

local function named_last(default, name)
  return input(name or "value", default)
end

local symbex = { symstring = named_last, symint = named_last, issymbolic = chef.issymbolic }

local function exit(status)
  finish({ status = (status == nil or status == true) and 0 or status or 1 })
end

-- Sets fields of tables, and returns a list with which a second call puts the old values back.
local function exchange(changes)
  for _, change in ipairs(changes) do
    local owner, key, value = change[1], change[2], change[3]
    change[3] = rawget(owner, key)
    rawset(owner, key, value)
  end
  return changes
end

-- The text of an error, without the `file:line:` that Lua puts before it.
local function message_of(value)
  local metatable = getmetatable(value)
  local is_plain_table = type(value) == "table"
    and not (type(metatable) == "table" and metatable.__tostring)
  local text = is_plain_table and rawget(value, "message") or value
  if type(text) == "table" and is_plain_table then
    return "a table with no message"
  end
  text = tostring(text)
  repeat
    local rest = text:match("^[^\n]-%.lua:%d+: (.*)") or text:match('^%[string ".-"%]:%d+: (.*)')
    text = rest or text
  until not rest
  return text
end

-- A script with no `chef.test` is one test in itself, and is loaded anew each time.
local function execute(script, name)
  if not script.tests then
    assert(loadfile(script.path))()
  end
  if script.tests then
    current.test = script.tests[name]
    if not current.test then
      finish({ stale = ("%s has no test named '%s'"):format(script.path, name) })
    end
    current.test.body(methods)
  end
end

-- Returns nothing, or else the error's message, whether the test expects it, and its traceback.
function Script:attempt(name, inputs)
  local run, trace = { script = self, inputs = inputs, used = {} }, ""
  local changes = exchange({
    { package, "path", self.lua_path .. package.path },
    { package, "cpath", self.c_path .. package.cpath },
    { package.loaded, "chef", chef },
    { _G, "symbex", symbex },
    { _G, "arg", { [0] = self.path } },
    { os, "exit", exit },
  })
  current = run
  math.randomseed(0)
  local ok, value = xpcall(execute, function(failure)
    trace = debug.traceback("", 2)
    return failure
  end, self, name)
  exchange(changes)

  if run.ending and run.ending.stale then
    error(run.ending.stale, 0)
  elseif run.ending then
    ok, value = run.ending.status == 0, "exit status " .. run.ending.status
  end
  if ok then
    for key in pairs(inputs) do
      if not run.used[key] and (run.lacks_input or not next(run.used)) then
        error(("the test no longer asks for '%s'"):format(key), 0)
      end
    end
    return
  end
  local message, is_expected = message_of(value), false
  for _, item in ipairs(run.test and run.test.expected or {}) do
    is_expected = is_expected or type(item) == "string" and message:find(item) ~= nil
      or type(item) == "function" and item(value)
  end
  return message, is_expected, (type(value) == "string" and value or message) .. trace
end

-- The test raises no error.
function Script:run(name, inputs)
  local message, _, trace = self:attempt(name, inputs)
  if message then
    error(trace, 2)
  end
end

-- The test raises no error, or one that it lists as `expected`.
function Script:passes(name, inputs)
  local message, is_expected, trace = self:attempt(name, inputs)
  if message and not is_expected then
    error(trace, 2)
  end
end

-- Lua shortens a long file name in a message, so only the part after it is compared.
local function check_message(message, part, trace)
  if not (message:find(part, 1, true) or trace:find(part, 1, true) == 1) then
    error(("the error should have %q, and is: %s"):format(part, trace), 3)
  end
end

-- The test raises an error whose message has `part`.
function Script:rejects(name, inputs, part)
  local message, _, trace = self:attempt(name, inputs)
  if not message then
    error(("there should be an error with %q"):format(part), 2)
  end
  check_message(message, part, trace)
end

-- The `still_` methods return a text for `pending`, and raise an error once the fault is gone.
function Script:still_fails(name, inputs, part)
  local message, is_expected, trace = self:attempt(name, inputs)
  if not message or is_expected and not message:find(part, 1, true) then
    error(FIXED, 2)
  end
  check_message(message, part, trace)
  return "a known failure"
end

local function source_of(value)
  if value ~= value then
    return (tostring(value):find("^%-") and "-" or "") .. "math.abs(0 / 0)"
  elseif value == math.huge or value == -math.huge then
    return value > 0 and "math.huge" or "-math.huge"
  elseif type(value) == "number" and not (math.type and math.type(value) == "integer") then
    return ("tonumber('%.17e')"):format(value)
  elseif type(value) == "table" then
    local fields = {}
    for key, item in pairs(value) do
      fields[#fields + 1] = ("[%s] = %s"):format(source_of(key), source_of(item))
    end
    return "{" .. table.concat(fields, ", ") .. "}"
  end
  return type(value) == "number" and ("tonumber('%d')"):format(value)
    or type(value) == "string" and ("%q"):format(value)
    or tostring(value)
end

-- Runs a test in a process of its own. Returns "passed", "failed", "exited", "crashed" or "hung".
function Script:in_child(name, inputs, seconds)
  local code_file, verdict_file = os.tmpname(), os.tmpname()
  local code = assert(io.open(code_file, "wb"))
  code:write(([[
    package.path, package.cpath = %q, %q
    local verdict = io.open(%q, "w")
    local script = dofile(%q).script(%q, table.unpack(%s))
    local ok, failure = pcall(script.passes, script, %q, %s)
    verdict:write(ok and "passed" or "failed: " .. tostring(failure)):close()
  ]]):format(package.path, package.cpath, verdict_file, OWN_FILE, self.path,
    source_of(self.folders), name, source_of(inputs))):close()
  -- The shell's parent is this interpreter.
  local _, how, status = os.execute(("ulimit -c 0; ulimit -d %d; exec timeout -k 1 %g "
    .. "/proc/$PPID/exe '%s' </dev/null >/dev/null 2>&1"):format(MAX_MEMORY, seconds, code_file))
  local file = assert(io.open(verdict_file, "rb"))
  local verdict = file:read("*a")
  file:close()
  os.remove(code_file)
  os.remove(verdict_file)
  if verdict ~= "" then
    return verdict
  elseif how == "exit" and status == 124 or how == "signal" and status == 9 then
    return "hung"
  end
  return (how == "signal" or status > 128) and "crashed" or "exited"
end

local function check_ending(ending, wanted)
  if ending ~= wanted then
    error(ending == "passed" and wanted ~= "exited" and FIXED or "the test has " .. ending, 3)
  end
end

function Script:still_crashes(name, inputs)
  check_ending(self:in_child(name, inputs, PATIENCE), "crashed")
  return "a known crash"
end

function Script:still_hangs(name, inputs, seconds)
  check_ending(self:in_child(name, inputs, seconds), "hung")
  return "a known hang"
end

-- The test ends its process from C.
function Script:exits(name, inputs)
  check_ending(self:in_child(name, inputs, PATIENCE), "exited")
end

-- Takes the script's file, and the folders of its modules besides its own.
function support.script(path, ...)
  local script = { path = path, folders = { ... }, lua_path = "", c_path = "" }
  for _, folder in ipairs({ path:match("^(.*)/") or ".", ... }) do
    script.lua_path = script.lua_path .. folder .. "/?.lua;" .. folder .. "/?/init.lua;"
    script.c_path = script.c_path .. folder .. "/?.so;"
  end
  return setmetatable(script, Script)
end

return support
