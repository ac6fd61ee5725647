local reader = {}

local abort = assert(package.loadlib("libc.so.6", "abort"))

function reader.read(text)
  if text == "!" then
    error("a bang")
  elseif text == "t" then
    error({ message = "a table" })
  elseif text == "\255" then
    return text .. nil
  elseif text == "x" then
    os.exit(3)
  elseif text == "c" then
    abort()
  end
  while text == "h" do
    text = text:lower()
  end
end

return reader
