-- What each page shows, so that it comes back from a session file and stays current after the server restarts.
local client = require('fanlane.client')
local runs = require('fanlane.runs')
local windows = require('fanlane.ui.windows')

local M = {}

--- Asking again changes nothing.
local READS = {
  'fanlane.authority',
  'fanlane.compare',
  'fanlane.conversation',
  'fanlane.diff',
  'fanlane.log',
  'fanlane.plans',
  'fanlane.stats',
}

---@class fanlane.Origin With no command, it is the dashboard.
---@field run string?
---@field command fanlane.Command?
---@field arguments table?
---@field folder string? The workspace's.

local function own_buffers()
  return vim.tbl_filter(function(buf)
    return vim.startswith(vim.api.nvim_buf_get_name(buf), 'fanlane://') and #vim.fn.win_findbuf(buf) > 0
  end, vim.api.nvim_list_bufs())
end

--- A session file has only the names of such buffers.
local function add_to_session()
  local origins = {}
  for _, buf in ipairs(own_buffers()) do
    origins[vim.api.nvim_buf_get_name(buf)] = vim.b[buf].fanlane_origin or false
  end
  if next(origins) then
    local saved = vim.fn.string(vim.json.encode(origins))
    local line = ("silent! call v:lua.require'fanlane.pages'.restore(%s)"):format(saved)
    vim.fn.writefile({ line }, vim.v.this_session, 'a')
  end
end

---@param origin fanlane.Origin
function M.remember(buf, origin)
  if not origin.command or vim.list_contains(READS, origin.command) then
    vim.b[buf].fanlane_origin = vim.tbl_extend('keep', origin, { folder = (client.workspace() or {}).folder })
  end
  vim.api.nvim_create_autocmd('SessionWritePost', {
    group = vim.api.nvim_create_augroup('fanlane.pages', {}),
    callback = add_to_session,
  })
end

---@param origin fanlane.Origin
local function fill(buf, origin)
  local function in_its_window(draw)
    local win = vim.fn.win_findbuf(buf)[1]
    return win and vim.api.nvim_win_call(win, draw)
  end
  local function failed(failure)
    return vim.api.nvim_buf_is_loaded(buf) and windows.set_lines(buf, 0, vim.split(failure.message, '\n'))
  end
  local function ask()
    if not origin.command then
      return in_its_window(function()
        require('fanlane.dashboard').open(origin.run)
      end)
    elseif origin.command == 'fanlane.conversation' then
      return in_its_window(function()
        require('fanlane.conversation').open(origin.run, origin.arguments.lane)
      end)
    end
    client.execute(origin.command, origin.arguments, function(reply)
      in_its_window(function()
        require('fanlane.ui.viewer').reply(reply, origin)
      end)
    end, failed)
  end
  client.connect(function()
    if origin.run then
      runs.load(origin.run, ask, failed)
    else
      ask()
    end
  end, failed)
end

---@param saved string JSON: the origin of each buffer by its name, or false.
function M.restore(saved)
  local origins = vim.json.decode(saved)
  for _, buf in ipairs(own_buffers()) do
    local origin = origins[vim.api.nvim_buf_get_name(buf)]
    if origin and (not origin.command or vim.list_contains(READS, origin.command)) then
      vim.bo[buf].buftype, vim.bo[buf].bufhidden = 'nofile', 'wipe'
      windows.set_lines(buf, 0, { 'Connecting…' })
      M.remember(buf, origin)
      fill(buf, origin)
    elseif origin == false then
      windows.wipe(buf)
    end
  end
end

--- A new server has to be told of the older runs that are on display.
---@param done function
function M.reopen(done)
  local waiting = 1
  local function one_less()
    waiting = waiting - 1
    return waiting == 0 and done()
  end
  for _, buf in ipairs(own_buffers()) do
    local origin = vim.b[buf].fanlane_origin
    if origin and origin.run and origin.folder == client.workspace().folder then
      waiting = waiting + 1
      runs.load(origin.run, one_less, one_less)
    end
  end
  one_less()
end

return M
