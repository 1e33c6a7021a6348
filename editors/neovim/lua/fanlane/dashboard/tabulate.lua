-- Lays out a table, narrowing its widest columns until it fits.
local text = require('fanlane.ui.text')

local M = {}

local GAP = 2
local NARROWEST = 6

---@param content fanlane.Table
---@return integer[]
local function widths_of(content, room)
  local widths, total = {}, -GAP
  for column, name in ipairs(content.columns) do
    widths[column] = text.width(name)
    for _, row in ipairs(content.rows) do
      widths[column] = math.max(widths[column], text.width(row.cells[column]))
    end
    total = total + widths[column] + GAP
  end
  for _ = room + 1, total do
    local widest = math.max(unpack(widths))
    if widest <= NARROWEST then
      break
    end
    widths[vim.fn.index(widths, widest) + 1] = widest - 1
  end
  return widths
end

---@param page fanlane.Page
---@param content fanlane.Table
---@param margin fanlane.Chunk
---@param lane? string The lane that the whole table is about.
function M.add(page, content, margin, lane)
  local widths = widths_of(content, page.width - text.width(margin[1]))
  local function add(cells, group, of_lane)
    local line = { margin }
    for column, cell in ipairs(cells) do
      local fitted = text.pad(text.cut(cell, widths[column]), column < #cells and widths[column] + GAP or 0)
      table.insert(line, { fitted, group or cell == of_lane and 'FanlaneTitle' or nil })
    end
    page:line(line, lane or of_lane)
  end
  add(content.columns, 'FanlaneMuted')
  for _, row in ipairs(content.rows) do
    add(row.cells, nil, row.lane)
  end
end

return M
