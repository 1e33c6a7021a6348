-- Where the user is among the hunks under review, and moving between them.
local anchors = require('fanlane.review.anchors')
local inline = require('fanlane.review.inline')
local places = require('fanlane.review.places')
local state = require('fanlane.state')
local whole = require('fanlane.review.whole')
local windows = require('fanlane.ui.windows')
local workspace = require('fanlane.workspace')

local M = {}

---@alias fanlane.Stop { path: string, place: fanlane.Place }

--- Every place under review, in order.
---@return fanlane.Stop[]
function M.stops()
  local stops, buffers = {}, {}
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    buffers[vim.api.nvim_buf_is_loaded(buf) and workspace.path_of(buf) or ''] = buf
  end
  for _, uri in ipairs(state.review.files) do
    local path = vim.uri_to_fname(uri)
    local all = buffers[path] and anchors.places(buffers[path]) or {}
    for _, place in ipairs(#all > 0 and all or places.group(state.files[path].hunks)) do
      table.insert(stops, { path = path, place = place })
    end
  end
  return stops
end

--- The file in the current window, and the place at its cursor.
---@return string? path
---@return fanlane.Place? place
function M.here()
  local buf = vim.api.nvim_get_current_buf()
  if vim.b[buf].fanlane_hunk then
    return whole.shown_in(buf)
  end
  return workspace.path_of(buf), places.at(anchors.places(buf), vim.fn.line('.') - 1, inline.visited)
end

---@param stop fanlane.Stop
function M.go_to(stop)
  windows.go_to_file_window()
  vim.cmd("normal! m'")
  local hunk = stop.place.hunk
  inline.visited = hunk.id
  if hunk.kind == 'file' or not state.files[stop.path].exists then
    return whole.show(stop.path, stop.place)
  end
  local buf = workspace.loaded_buffer(stop.path) or vim.fn.bufadd(stop.path)
  if buf ~= vim.api.nvim_get_current_buf() then
    vim.bo[buf].buflisted = true
    vim.cmd.buffer({ count = buf, mods = { keepjumps = true, hide = true } })
  end
  vim.fn.cursor(places.row(stop.place) + 1, 1)
  vim.cmd('normal! ^zv')
  inline.draw(buf)
  local below = stop.place.last - stop.place.first + #hunk.added + #hunk.remarks + 1
  if vim.fn.winline() + below > vim.fn.winheight(0) or vim.fn.winline() == 1 then
    vim.cmd(below < vim.fn.winheight(0) / 2 and 'normal! zz' or vim.keycode('normal! zt<C-y>'))
  end
end

--- The index of the first stop after the cursor, and that of the last one before it.
---@param stops fanlane.Stop[]
local function around(stops)
  local path, place = M.here()
  local row = vim.b.fanlane_hunk and -1 or vim.fn.line('.') - 1
  for index, stop in ipairs(stops) do
    if place and stop.place.hunk.id == place.hunk.id then
      return index + 1, row > places.row(stop.place) and index or index - 1
    end
  end
  for index, stop in ipairs(stops) do
    if not path or stop.path > path or stop.path == path and places.row(stop.place) > row then
      return index, index - 1
    end
  end
  return #stops + 1, #stops
end

--- Moves by `count` places, across files and round the ends.
---@return integer? index
---@return integer total
function M.step(count)
  local stops = M.stops()
  if #stops == 0 then
    return nil, 0
  end
  windows.go_to_file_window()
  local after, before = around(stops)
  local index = ((count > 0 and after + count - 1 or before + count + 1) - 1) % #stops + 1
  M.go_to(stops[index])
  return index, #stops
end

return M
