-- A window that says what a slow step is doing. Closing it leaves the step running.
local Page = require('fanlane.ui.page')
local dialog = require('fanlane.ui.dialog')
local text = require('fanlane.ui.text')
local windows = require('fanlane.ui.windows')

local M = {}

local WIDTH = 70

---@class fanlane.Progress
---@field say fun(line: string)
---@field close fun(): boolean Says whether the user was still watching.

---@param keys? fanlane.Key[]
---@return fanlane.Progress
function M.open(title, keys)
  local width = math.min(WIDTH, windows.float_width())
  local function page_of(line)
    local page = Page.new(width)
    page:line({ { text.pad(text.cut(text.one_line(line), width), width), 'FanlaneWorking' } })
    return page
  end
  local close = dialog.open_page(title, page_of('Working…'), keys or {})
  local buf = vim.api.nvim_get_current_buf()
  local function say(line)
    if line ~= '' and vim.api.nvim_buf_is_loaded(buf) then
      page_of(line):write(buf)
    end
  end
  return { say = say, close = close }
end

--- The same for work of the server's, which reports its progress as LSP does.
---@return fanlane.Progress
function M.of_server(title)
  local begun
  local function cancel()
    local client = begun and vim.lsp.get_client_by_id(begun.client_id)
    if client then
      client:notify('window/workDoneProgress/cancel', { token = begun.params.token })
    end
  end
  local shown = M.open(title, { { key = 'x', label = 'cancel', run = cancel } })
  local listener = vim.api.nvim_create_autocmd('LspProgress', {
    callback = function(event)
      local client, value = vim.lsp.get_client_by_id(event.data.client_id), event.data.params.value
      if not (client and client.name == 'fanlane') then
        return
      elseif value.kind == 'begin' and not (begun or value.title:match('^Lane ')) then
        begun = event.data
      end
      if begun and begun.params.token == event.data.params.token then
        shown.say(type(value.message) == 'string' and value.message or value.title or '')
      end
    end,
  })
  local function close()
    vim.api.nvim_del_autocmd(listener)
    return shown.close()
  end
  return { say = shown.say, close = close }
end

return M
