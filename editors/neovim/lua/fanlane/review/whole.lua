-- Shows a hunk that no buffer can show in place, such as a new, deleted, renamed or binary file, as a diff.
local client = require('fanlane.client')
local keys = require('fanlane.review.keys')
local lines = require('fanlane.review.lines')
local places = require('fanlane.review.places')
local state = require('fanlane.state')
local windows = require('fanlane.ui.windows')

local M = {}

local namespace = vim.api.nvim_create_namespace('fanlane.whole')

--- What a buffer of this kind shows. There is no place once its hunk is decided.
---@return string? path
---@return fanlane.Place? place
function M.shown_in(buf)
  local shown = vim.b[buf].fanlane_hunk
  if not shown then
    return nil, nil
  end
  local file = state.files[shown.path]
  return shown.path,
    vim.iter(places.group(file and file.hunks or {})):find(function(place)
      return place.hunk.id == shown.id
    end)
end

--- Fills the current window.
---@param path string
---@param place fanlane.Place
function M.show(path, place)
  local buf, win = windows.scratch('hunk/' .. state.files[path].path), vim.api.nvim_get_current_win()
  vim.b[buf].fanlane_hunk = { path = path, id = place.hunk.id }
  vim.cmd.buffer({ count = buf, mods = { hide = true, keepalt = vim.bo.buftype ~= '' } })
  vim.bo[buf].filetype = 'diff'
  vim.wo[win][0].wrap = true -- Nothing that would be accepted may be out of sight.
  local working = keys.add(buf)
  client.execute('fanlane.diff', { run = state.review.run, hunk = place.hunk.id }, function(reply)
    if not (vim.api.nvim_win_is_valid(win) and vim.api.nvim_win_get_buf(win) == buf) then
      return
    end
    local info = vim.fn.getwininfo(win)[1]
    local heading = lines.heading(place, { width = info.width - info.textoff, gutter = 0 }, working)
    local diff = reply.document.text:gsub('\ndiff %-%-git [^\n]*', ''):gsub('\nindex [^\n]*', ''):gsub('\n$', '')
    windows.set_lines(buf, 0, vim.split(diff, '\n'))
    vim.api.nvim_buf_set_extmark(buf, namespace, 0, 0, { virt_lines = heading, virt_lines_above = true })
    vim.api.nvim_win_call(win, function()
      vim.fn.winrestview({ topfill = #heading })
    end)
  end)
  windows.map(buf, 'q', 'Close', function()
    windows.wipe(buf)
  end)
end

return M
