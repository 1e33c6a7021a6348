-- A floating window with something to read, and a few keys that answer it.
local Page = require('fanlane.ui.page')
local notify = require('fanlane.ui.notify')
local windows = require('fanlane.ui.windows')

local M = {}

---@class fanlane.Key
---@field key string
---@field label string
---@field run function Called after the dialog has closed.
---@field listed? boolean Shown on a line of its own, and not in the border.
---@field hidden? boolean The page itself shows it.

---@param title string
---@param page fanlane.Page
---@param keys fanlane.Key[]
---@param aside? boolean Keeps it clear of the cursor.
---@return fun(): boolean close Says whether it was still open.
function M.open_page(title, page, keys, aside)
  local in_border = {}
  for index, each in ipairs(keys) do
    if not each.listed then
      table.insert(in_border, not each.hidden and each or nil)
    else
      if index == 1 or not keys[index - 1].listed then
        page:line()
      end
      page:hang({ { each.key .. '  ', 'FanlaneKey' } }, { each.label })
    end
  end
  table.insert(in_border, { key = 'q', label = 'close' })

  notify.dismiss()
  local buf = windows.scratch()
  page:write(buf)
  local win = windows.float(buf, {
    title = title,
    width = page:widest(),
    height = #page.lines,
    keys = in_border,
    aside = aside,
  })
  vim.bo[buf].filetype = 'fanlane-dialog'
  local function close()
    local is_open = vim.api.nvim_win_is_valid(win)
    if is_open then
      vim.api.nvim_win_close(win, true)
    end
    return is_open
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
  return close
end

---@param title string
---@param prose string
---@param keys fanlane.Key[]
---@param aside? boolean
function M.open(title, prose, keys, aside)
  local page = Page.new(windows.float_width())
  page:prose(prose)
  return M.open_page(title, page, keys, aside)
end

---@param question string
---@param prose string What going ahead does.
---@param go_ahead function
function M.confirm(question, prose, go_ahead)
  M.open(question, prose, { { key = 'y', label = 'go ahead', run = go_ahead } })
end

return M
