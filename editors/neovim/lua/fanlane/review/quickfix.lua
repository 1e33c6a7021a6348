-- The open hunks as a quickfix list, which stays up to date.
local cursor = require('fanlane.review.cursor')
local places = require('fanlane.review.places')
local state = require('fanlane.state')

local M = {}

---@type integer?
local list

local function contents()
  local items = vim.tbl_map(function(stop)
    local place, hunk = stop.place, stop.place.hunk
    local parts = { hunk.label }
    if #place.hunks > 1 then
      table.insert(parts, ('‹ %d/%d ›'):format(place.index, #place.hunks))
    end
    table.insert(parts, hunk.kind == 'lines' and hunk.sample or nil)
    return {
      filename = stop.path,
      lnum = places.row(place) + 1,
      type = hunk.state == 'conflict' and 'W' or nil,
      text = table.concat(parts, '  '),
    }
  end, cursor.stops())
  return { title = 'fanlane: ' .. state.review.summary, items = items }
end

function M.refresh()
  local before = list and vim.fn.getqflist({ id = list, idx = 0 })
  if before and before.id == list then
    local now = contents()
    vim.fn.setqflist({}, 'u', vim.tbl_extend('error', now, { id = list, idx = math.min(before.idx, #now.items) }))
  end
end

function M.open()
  vim.fn.setqflist({}, vim.fn.getqflist({ id = 0 }).id == list and 'r' or ' ', contents())
  list = vim.fn.getqflist({ id = 0 }).id
  vim.cmd('botright copen')
end

return M
