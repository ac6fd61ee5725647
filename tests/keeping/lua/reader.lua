local reader = {}

function reader.read(text)
  if text == "!" then
    error("a bang")
  elseif text == "t" then
    error({ message = "a table" })
  elseif text == "\255" then
    return text .. nil
  elseif text == "x" then
    os.exit(3)
  end
  while text == "h" do
    text = text:lower()
  end
end

return reader
