-- A script in the style of the original Chef: no chef.test, and inputs from the `symbex` global.
--
--     chef-x86 --interp lua-symbex --script examples/paging.lua
--
-- The count of pages is one too many when the last page is full, and the assertion finds that.

local PAGE_SIZE = 16

local function count_pages(items)
  return (items - items % PAGE_SIZE) / PAGE_SIZE + 1
end

local items = symbex.symint(1, "items")
if items > 0 and items < 200 then
  local before_last_page = (count_pages(items) - 1) * PAGE_SIZE
  assert(before_last_page < items, "the last page is empty")
end
