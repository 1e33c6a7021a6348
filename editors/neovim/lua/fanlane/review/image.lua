-- Describes a raster image by its bytes, and opens it in the system's viewer. Its name decides nothing.
local notify = require('fanlane.ui.notify')

local M = {}

local function big(bytes, at, count)
  local value = 0
  for index = at, at + count - 1 do
    value = value * 256 + (bytes:byte(index) or 0)
  end
  return value
end

local function little(bytes, at)
  return big(bytes:sub(at, at + 1):reverse(), 1, 2)
end

local function jpeg_size(bytes)
  local at = 3
  while bytes:byte(at) == 0xff do
    local marker = bytes:byte(at + 1) or 0
    if marker >= 0xc0 and marker <= 0xc3 then
      return big(bytes, at + 7, 2), big(bytes, at + 5, 2)
    end
    at = at + 2 + big(bytes, at + 2, 2)
  end
end

--- Formats that can hold scripts, such as SVG, are not among these.
---@return string? kind
---@return integer? width
---@return integer? height
local function identify(bytes)
  if vim.startswith(bytes, '\137PNG\r\n\26\n') then
    return 'PNG', big(bytes, 17, 4), big(bytes, 21, 4)
  elseif bytes:match('^GIF8[79]a') then
    return 'GIF', little(bytes, 7), little(bytes, 9)
  elseif vim.startswith(bytes, '\255\216\255') then
    return 'JPEG', jpeg_size(bytes)
  elseif bytes:sub(1, 4) == 'RIFF' and bytes:sub(9, 12) == 'WEBP' then
    return 'WebP'
  elseif vim.startswith(bytes, 'BM') then
    return 'BMP', little(bytes, 19), little(bytes, 23)
  end
end

local function describe(bytes)
  local kind, width, height = identify(bytes)
  local pixels = width and width > 0 and (', %d × %d pixels'):format(width, height) or ''
  return ('%s%s, %d bytes'):format(kind and kind .. ' image' or 'no known image', pixels, #bytes)
end

local function open(bytes)
  local path = ('%s.%s'):format(vim.fn.tempname(), identify(bytes):lower())
  local file = assert(io.open(path, 'wb'))
  file:write(bytes)
  file:close()
  local _, problem = vim.ui.open(path)
  if problem then
    notify.error(('%s. The image is in %s'):format(problem, path))
  end
end

---@param old string?
---@param new string?
---@return fanlane.Reading? reading Nil if the file is not a raster image.
function M.reading(old, new)
  local shown, lines, changed = new or old, {}, {}
  if not (shown and identify(shown)) then
    return nil
  end
  for _, each in ipairs({ { 'Delete', old }, { 'Add', new } }) do
    if each[2] then
      table.insert(lines, describe(each[2]))
      table.insert(changed, { side = each[1], first = #lines - 1, last = #lines })
    end
  end
  local function open_at_cursor()
    open(vim.fn.line('.') == 1 and old and identify(old) and #lines == 2 and old or shown)
  end
  return { lines = lines, changed = changed, row = #lines, enter = { label = 'open', run = open_at_cursor } }
end

return M
