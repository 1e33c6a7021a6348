-- Lays out a table. It leaves out empty columns, and narrows the widest until the rest fit.
local text = require('fanlane.ui.text')
local tones = require('fanlane.dashboard.tones')

local M = {}

local GAP = 2
local NARROWEST = 6

---@param content fanlane.Table
---@return integer[] widths 0 for an empty column.
local function widths_of(content, room)
  local widths, total = {}, -GAP
  for column, name in ipairs(content.columns) do
    local width = 0
    for _, row in ipairs(content.rows) do
      width = math.max(width, text.width(row.cells[column]))
    end
    widths[column] = width > 0 and math.max(width, text.width(name)) or 0
    total = total + (width > 0 and widths[column] + GAP or 0)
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
---@param whose string? The lane that the whole table is about.
function M.add(page, content, margin, whose)
  local widths = widths_of(content, page.width - text.width(margin[1]))
  local function add(cells, lane, colour)
    local line, gap = { margin }, 0
    for column, cell in ipairs(cells) do
      if widths[column] > 0 then
        local fitted = text.cut(cell, widths[column])
        table.insert(line, { (' '):rep(gap) })
        vim.list_extend(line, colour(fitted, column))
        gap = widths[column] - text.width(fitted) + GAP
      end
    end
    page:line(line, whose or lane)
  end
  add(content.columns, nil, function(name)
    return { { name, 'FanlaneMuted' } }
  end)
  for _, row in ipairs(content.rows) do
    add(row.cells, row.lane, function(cell, column)
      return column == 1 and row.lane and { { cell, 'FanlaneTitle' } } or tones.colour(cell, row.tones[column])
    end)
  end
end

return M
