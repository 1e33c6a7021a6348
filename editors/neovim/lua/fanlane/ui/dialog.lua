-- A floating window with something to read, and a few keys that answer it.
local Page = require('fanlane.ui.page')
local windows = require('fanlane.ui.windows')

local M = {}

---@class fanlane.Key
---@field key string
---@field label string
---@field run function Called after the dialog has closed.
---@field listed? boolean Shown on a line of its own, and not in the border.

---@param title string
---@param page fanlane.Page
---@param keys fanlane.Key[]
function M.open_page(title, page, keys)
  local in_border = {}
  for index, each in ipairs(keys) do
    if not each.listed then
      table.insert(in_border, each)
    else
      if index == 1 or not keys[index - 1].listed then
        page:line()
      end
      page:hang({ { each.key .. '  ', 'FanlaneKey' } }, { each.label })
    end
  end
  table.insert(in_border, { key = 'q', label = #keys > 0 and 'cancel' or 'close' })

  local buf = windows.scratch()
  page:write(buf)
  local win = windows.float(buf, { title = title, height = #page.lines, keys = in_border })
  vim.bo[buf].filetype = 'fanlane-dialog'
  local function close()
    if vim.api.nvim_win_is_valid(win) then
      vim.api.nvim_win_close(win, true)
    end
  end
  vim.api.nvim_create_autocmd('WinLeave', { buffer = buf, once = true, callback = vim.schedule_wrap(close) })
  windows.map(buf, 'q', 'Close', close)
  windows.map(buf, '<Esc>', 'Close', close)
  for _, each in ipairs(keys) do
    windows.map(buf, each.key, each.label, function()
      close()
      each.run()
    end)
  end
end

---@param title string
---@param prose string
---@param keys fanlane.Key[]
function M.open(title, prose, keys)
  local page = Page.new(windows.float_width())
  page:prose(prose)
  M.open_page(title, page, keys)
end

return M
