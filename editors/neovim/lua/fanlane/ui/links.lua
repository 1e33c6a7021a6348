-- Underlines the parts of a document that name the user's files, and goes to them.
local notify = require('fanlane.ui.notify')
local windows = require('fanlane.ui.windows')

local M = {}

local namespace = vim.api.nvim_create_namespace('fanlane.links')

---@param links fanlane.TextLink[] In the order of the text.
local function follow(links)
  local row, column = vim.fn.line('.') - 1, vim.fn.charcol('.') - 1
  local chosen
  for _, link in ipairs(links) do
    if link.row == row and (not chosen or link.start <= column) then
      chosen = link
    end
  end
  if not chosen then
    return notify.info('This line names no file of the project. <Tab> goes to the next that does.')
  end
  windows.go_to_file_window()
  local buf = vim.uri_to_bufnr(chosen.uri)
  vim.bo[buf].buflisted = true
  vim.cmd.buffer({ count = buf, mods = { hide = true } })
  vim.fn.cursor((chosen.line or 0) + 1, 1)
end

---@param links fanlane.TextLink[]
local function step(links)
  local row = vim.fn.line('.') - 1
  local link = vim.iter(links):find(function(each)
    return each.row > row
  end) or links[1]
  vim.fn.setcursorcharpos(link.row + 1, link.start + 1)
end

---@param links fanlane.TextLink[]
function M.add(buf, links)
  if #links == 0 then
    return
  end
  for _, link in ipairs(links) do
    local line = vim.api.nvim_buf_get_lines(buf, link.row, link.row + 1, true)[1]
    local first, last = vim.str_byteindex(line, 'utf-32', link.start), vim.str_byteindex(line, 'utf-32', link['end'])
    vim.api.nvim_buf_set_extmark(buf, namespace, link.row, first, { end_col = last, hl_group = 'FanlanePath' })
  end
  for keys, run in pairs({ ['<CR>'] = follow, gf = follow, ['<Tab>'] = step }) do
    windows.map(buf, keys, run == step and 'Go to the next path' or 'Open this file', function()
      run(links)
    end)
  end
  vim.wo[0][0].winbar = ' %#FanlaneKey#<CR> %#FanlaneMuted#open the file  %#FanlaneKey#<Tab> %#FanlaneMuted#next path'
end

return M
