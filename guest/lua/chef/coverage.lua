-- Counts the lines that replay runs, and writes them as luacov's statistics and as coverage.json.

local bytecode = require "chef.bytecode"
local json = require "chef.json"
local native = require "chef.native"

local concat, format, open, sort = table.concat, string.format, io.open, table.sort

local EACH_TEST = "/each-test.jsonl" -- If the folder has this file, it is to be filled.

local function sorted_keys(set)
  local keys = {}
  for key in pairs(set) do
    keys[#keys + 1] = key
  end
  sort(keys)
  return keys
end

local function write(path, text)
  local file, problem = open(path, "wb")
  if not file then
    error("cannot write " .. problem, 0)
  end
  local written, cause = file:write(text)
  local closed, late_cause = file:close()
  if not (written and closed) then
    error(format("cannot write %s: %s", path, cause or late_cause), 0)
  end
end

-- "LAST_LINE:PATH", then a line with the count of each line, each followed by a space.
local function luacov_entry(path, hits, last_line)
  local counts = {}
  for line = 1, last_line do
    counts[line] = format("%d ", hits[line] or 0)
  end
  return format("%d:%s\n%s\n", last_line, path, concat(counts))
end

local function json_entry(path, covered, executable)
  for _, line in ipairs(covered) do
    executable[line] = true
  end
  return format('%s:{"covered":[%s],"executable":[%s]}', json.quote(path), concat(covered, ","),
    concat(sorted_keys(executable), ","))
end

-- A line for start-up, and then one for each test.
local function each_test(is_kept)
  local rows = {}
  for number, files in ipairs(native.lines_of_each_test()) do
    local entries = {}
    for path, lines in pairs(files) do
      if is_kept[path] then
        entries[#entries + 1] = format("%s:[%s]", json.quote(path), concat(lines, ","))
      end
    end
    rows[number] = format("{%s}\n", concat(entries, ","))
  end
  return concat(rows)
end

local function save(folder, keeps_each_test)
  local files, statistics, entries, is_kept = native.stop_counting(), {}, {}, {}
  for _, path in ipairs(sorted_keys(files)) do
    -- A file that a test wrote and ran is gone by now.
    local chunk = loadfile(path)
    if chunk then
      is_kept[path] = true
      local covered = sorted_keys(files[path])
      statistics[#statistics + 1] = luacov_entry(path, files[path], covered[#covered])
      entries[#entries + 1] = json_entry(path, covered, bytecode.lines_with_code(chunk))
    end
  end
  write(folder .. "/luacov.stats.out", concat(statistics))
  write(folder .. "/coverage.json", format('{"format":1,"files":{%s}}\n', concat(entries, ",")))
  if keeps_each_test then
    write(folder .. EACH_TEST, each_test(is_kept))
  end
end

-- Starts to count, and returns a driver from `make_replay` that writes the files as it closes.
return function(folder, make_replay)
  folder = native.real_path(folder) or folder
  local request = open(folder .. EACH_TEST)
  local keeps_each_test = request and request:close()
  native.start_counting(keeps_each_test)
  local driver = make_replay(function()
    save(folder, keeps_each_test)
  end)
  local start = driver.start
  function driver.start()
    start()
    native.count_new_test()
  end
  return driver
end
