-- The open hunks as a quickfix list, which stays up to date and follows the cursor.
local cursor = require('fanlane.review.cursor')
local heading = require('fanlane.review.heading')
local places = require('fanlane.review.places')
local state = require('fanlane.state')
local text = require('fanlane.ui.text')

local M = {}

local WIDEST_SCOPE = 32

---@type integer?
local list

---@type table<string, integer> The line of each hunk.
local indexes = {}

local function is_current()
  return list ~= nil and vim.fn.getqflist({ id = 0 }).id == list
end

local function contents()
  local items, rows, widths = {}, {}, { 0, 0, 0 }
  indexes = {}
  for index, stop in ipairs(cursor.stops()) do
    local place, hunk = stop.place, stop.place.hunk
    local change = { hunk.kind == 'lines' and hunk.sample or nil }
    table.insert(change, heading.is_notable(place) and hunk.label or nil)
    table.insert(change, #place.hunks > 1 and ('‹ %d/%d ›'):format(place.index, #place.hunks) or nil)
    local line, scope, words =
      places.row(place) + 1, text.one_line(hunk.scope), text.one_line(table.concat(change, '  '))
    indexes[hunk.id], rows[index] =
      index, { state.files[stop.path].path, tostring(line), text.cut(scope, WIDEST_SCOPE), words }
    items[index] = {
      filename = stop.path,
      lnum = line,
      type = hunk.state == 'conflict' and 'W' or nil,
      text = vim.trim(scope .. '  ' .. words),
      user_data = hunk.id,
    }
    for column, width in ipairs(widths) do
      widths[column] = math.max(width, text.width(rows[index][column]))
    end
  end
  local function aligned(wanted)
    return vim.tbl_map(function(row)
      local line, scope = (' '):rep(widths[2] - #row[2]) .. row[2], text.pad(row[3], widths[3] + math.min(widths[3], 2))
      return ('%s|%s| %s%s'):format(text.pad(row[1], widths[1]), line, scope, row[4])
    end, vim.list_slice(rows, wanted.start_idx, wanted.end_idx))
  end
  return { title = 'fanlane: ' .. state.review.summary, items = items, quickfixtextfunc = aligned }
end

local function follow()
  local place = is_current() and vim.bo.buftype ~= 'quickfix' and select(2, cursor.here())
  local index = place and indexes[place.hunk.id]
  if index and index ~= vim.fn.getqflist({ idx = 0 }).idx then
    vim.fn.setqflist({}, 'a', { idx = index })
  end
end

function M.refresh()
  local before = list and vim.fn.getqflist({ id = list, idx = 0 })
  if before and before.id == list then
    local now = contents()
    vim.fn.setqflist({}, 'u', vim.tbl_extend('error', now, { id = list, idx = math.min(before.idx, #now.items) }))
    follow()
  end
end

--- Neovim's own jump would open a new file as an empty one, and could leave a hunk half in sight.
local function go_to_row()
  local stop = vim.fn.win_gettype() == 'quickfix'
    and is_current()
    and cursor.find((vim.fn.getqflist()[vim.fn.line('.')] or {}).user_data)
  if stop then
    cursor.go_to(stop)
  else
    vim.api.nvim_feedkeys(vim.keycode('<CR>'), 'in', false)
  end
end

function M.open()
  vim.fn.setqflist({}, is_current() and 'r' or ' ', contents())
  list = vim.fn.getqflist({ id = 0 }).id
  follow()
  vim.api.nvim_create_autocmd({ 'CursorMoved', 'BufEnter' }, {
    group = vim.api.nvim_create_augroup('fanlane.quickfix', {}),
    callback = function()
      follow()
      return not state.review.run
    end,
  })
  vim.cmd('botright copen')
  vim.wo[0][0].wrap = false
  if vim.fn.maparg('<CR>', 'n') == '' then
    vim.keymap.set('n', '<CR>', go_to_row, { buffer = true, desc = 'Go to this hunk' })
  end
end

return M
