-- What Lua 5.2 and 5.4 have between them, and the global of the original Chef.
std = "lua52+lua54"
read_globals = { "symbex" }
max_line_length = 100
