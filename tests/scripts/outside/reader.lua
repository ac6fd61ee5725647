-- Reads one of each outside input, and fails if all have the right first byte.

assert(... == arg[1])
if arg[1]:sub(1, 1) ~= "A" then
  os.exit(3)
end
if os.getenv("CHEF_WORD"):sub(1, 1) ~= "E" then
  os.exit(1)
end
if io.read(1) ~= "S" then
  os.exit(4)
end
if io.open("data.txt", "rb"):read(1) == "F" then
  error("all four")
end
