-- Where the user is among the hunks under review, and moving between them.
local anchors = require('fanlane.review.anchors')
local inline = require('fanlane.review.inline')
local notify = require('fanlane.ui.notify')
local places = require('fanlane.review.places')
local reader = require('fanlane.review.reader')
local sight = require('fanlane.review.sight')
local state = require('fanlane.state')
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

--- The place of an open hunk, with that hunk as the alternative that is shown.
---@return fanlane.Stop?
function M.find(id)
  if not state.hunk(id) then
    return nil
  end
  places.choose(id)
  return vim.iter(M.stops()):find(function(stop)
    return stop.place.hunk.id == id
  end)
end

--- The file in the current window, and the place at its cursor.
---@return string? path
---@return fanlane.Place? place
function M.here()
  local buf = vim.api.nvim_get_current_buf()
  if vim.b[buf].fanlane_hunk then
    return reader.shown_in(buf)
  end
  return workspace.path_of(buf), places.at(anchors.places(buf), vim.fn.line('.') - 1, state.visited)
end

---@param stop fanlane.Stop
local function open_file(stop)
  local buf = workspace.loaded_buffer(stop.path) or vim.fn.bufadd(vim.fn.fnamemodify(stop.path, ':.'))
  if buf ~= vim.api.nvim_get_current_buf() then
    vim.bo[buf].buflisted = true
    vim.cmd.buffer({ count = buf, mods = { keepjumps = true, hide = true, silent = true } })
  end
  vim.fn.cursor(places.row(stop.place) + 1, 1)
  vim.cmd('normal! ^zv')
  -- The first drawing brings the sign column and the bar, which change the room that there is.
  inline.draw(buf)
  vim.cmd.redraw()
  return inline.draw(buf)
end

--- Shows all of a hunk: in its file if that can be done, or else in a buffer of its own.
---@param stop fanlane.Stop
function M.go_to(stop)
  windows.go_to_file_window()
  notify.dismiss()
  vim.cmd("normal! m'")
  local hunk = stop.place.hunk
  state.visited = hunk.id
  local extent = hunk.kind == 'lines' and state.files[stop.path].exists and open_file(stop)
  if not (extent and sight.reveal(extent)) then
    reader.show(stop.path, stop.place)
  end
  vim.cmd.redraw()
end

--- Whether the hunk at the cursor has been on the screen: all of it, or with `is_start_enough` its start.
---@param is_start_enough boolean
function M.has_seen(is_start_enough)
  local buf = vim.api.nvim_get_current_buf()
  if vim.b[buf].fanlane_hunk then
    return reader.has_shown(buf, is_start_enough)
  end
  local extent = inline.draw(buf)
  local is_shown = extent ~= nil and sight.shows(extent, notify.rows_covered())
  vim.cmd.redraw()
  return is_shown or is_start_enough and vim.fn.foldclosed('.') == -1 and select(2, M.here()).hunk.kind == 'lines'
end

--- The index of the first stop after the cursor, and that of the last one before it.
---@param stops fanlane.Stop[]
function M.around(stops)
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
---@return boolean has_moved
function M.step(count)
  local stops = M.stops()
  if #stops == 0 then
    return false
  end
  windows.go_to_file_window()
  local after, before = M.around(stops)
  M.go_to(stops[((count > 0 and after + count - 1 or before + count + 1) - 1) % #stops + 1])
  return true
end

return M
