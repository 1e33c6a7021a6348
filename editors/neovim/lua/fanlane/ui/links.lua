-- Underlines the parts of a document that name the user's files, and goes to them.
local notify = require('fanlane.ui.notify')
local windows = require('fanlane.ui.windows')
local workspace = require('fanlane.workspace')

local M = {}

local namespace = vim.api.nvim_create_namespace('fanlane.links')

---@type table<integer, fanlane.TextLink[]> By buffer, in the order of the text.
local known = {}

---@param row integer? From 0.
function M.open(uri, row)
  windows.go_to_file_window()
  local buf = vim.uri_to_bufnr(uri)
  vim.bo[buf].buflisted = true
  vim.cmd.buffer({ count = buf, mods = { hide = true } })
  vim.fn.cursor((row or 0) + 1, 1)
end

function M.follow()
  local row, column = vim.fn.line('.') - 1, vim.fn.charcol('.') - 1
  local chosen
  for _, link in ipairs(known[vim.api.nvim_get_current_buf()] or {}) do
    if link.row == row and (not chosen or link.start <= column) then
      chosen = link
    end
  end
  if not chosen then
    return notify.info('This line names no file of the project. <Tab> goes to the next that does.')
  end
  local path = vim.uri_to_fname(chosen.uri)
  if not (vim.uv.fs_stat(path) or workspace.loaded_buffer(path)) then
    return notify.info(('%s is not among your files. Its lane has it in its diff.'):format(vim.fs.basename(path)))
  end
  M.open(chosen.uri, chosen.line)
end

function M.step()
  local links, row, column = known[vim.api.nvim_get_current_buf()] or {}, vim.fn.line('.') - 1, vim.fn.charcol('.') - 1
  local link = vim.iter(links):find(function(each)
    return each.row > row or each.row == row and each.start > column
  end) or links[1]
  if link then
    vim.fn.setcursorcharpos(link.row + 1, link.start + 1)
  end
end

---@param links fanlane.TextLink[]
function M.set(buf, links)
  for other in pairs(known) do
    known[other] = vim.api.nvim_buf_is_loaded(other) and known[other] or nil
  end
  known[buf] = links
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  for _, link in ipairs(links) do
    local line = vim.api.nvim_buf_get_lines(buf, link.row, link.row + 1, true)[1]
    local first, last = vim.str_byteindex(line, 'utf-32', link.start), vim.str_byteindex(line, 'utf-32', link['end'])
    vim.api.nvim_buf_set_extmark(buf, namespace, link.row, first, { end_col = last, hl_group = 'FanlanePath' })
  end
end

--- Also gives the current window their keys.
---@param links fanlane.TextLink[]
function M.add(buf, links)
  if #links == 0 then
    return
  end
  M.set(buf, links)
  windows.map(buf, '<CR>', 'Open this file', M.follow)
  windows.map(buf, 'gf', 'Open this file', M.follow)
  windows.map(buf, '<Tab>', 'Go to the next path', M.step)
  vim.wo[0][0].winbar = ' %#FanlaneKey#<CR> %#FanlaneMuted#open the file  %#FanlaneKey#<Tab> %#FanlaneMuted#next path'
end

return M
