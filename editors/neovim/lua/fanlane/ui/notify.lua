-- Messages, through vim.notify.
local text = require('fanlane.ui.text')

local M = {}

local PREFIX = 'fanlane: '

local function send(message, level)
  -- A message on top of another makes Neovim wait for Enter, unless the screen is drawn between them.
  vim.cmd.redraw()
  vim.notify(PREFIX .. message, level, { title = 'fanlane' })
end

function M.info(message)
  send(message, vim.log.levels.INFO)
end

function M.warn(message)
  send(message, vim.log.levels.WARN)
end

function M.error(message)
  -- Within a command, Neovim turns an error message into an exception with a traceback.
  vim.schedule(function()
    send(message, vim.log.levels.ERROR)
  end)
end

--- A message that nobody asked for. It keeps to one line and waits for a prompt to end, so that it never takes a key.
---@param message string
---@param hint string? Kept whole when the message is cut.
---@param level integer
function M.in_passing(message, hint, level)
  if vim.api.nvim_get_mode().mode:match('^[cr]') then
    return vim.defer_fn(function()
      M.in_passing(message, hint, level)
    end, 250)
  end
  local tail = hint and ('  (%s)'):format(hint) or ''
  send(text.cut(text.one_line(message), vim.v.echospace - #PREFIX - #tail) .. tail, level)
end

return M
