-- Messages. Most arrive while the user is doing something else, so none takes the cursor or waits for Enter:
-- vim.notify() gets one line, and a longer message is also shown whole, in a note that goes with the next key.
local Page = require('fanlane.ui.page')
local text = require('fanlane.ui.text')
local windows = require('fanlane.ui.windows')

local M = {}

local PREFIX = 'fanlane: '
local FOOTER = ' :Fanlane message '
local LEAST_MS = 1500
local RETRY_MS = 250

local namespace = vim.api.nvim_create_namespace('fanlane.notify')

---@type integer?
local note

---@type string?
M.last = nil

local function close_note()
  vim.on_key(nil, namespace)
  if note and vim.api.nvim_win_is_valid(note) then
    pcall(vim.api.nvim_win_close, note, true) -- The command-line window forbids it, and then the next message does it.
  end
end

M.dismiss = close_note

--- How many of the current window's last rows the note hides a part of.
function M.rows_covered()
  if not (note and vim.api.nvim_win_is_valid(note)) then
    return 0
  end
  local info = vim.fn.getwininfo(vim.api.nvim_get_current_win())[1]
  local top = vim.o.lines - vim.o.cmdheight - vim.api.nvim_win_get_height(note) - 2
  return math.max(info.winrow + info.winbar + info.height - top, 0)
end

---@param above fanlane.Page?
local function open_note(message, border, above)
  local page, buf = above or Page.new(windows.float_width()), windows.scratch()
  if above and message ~= '' then
    page:line()
  end
  if message ~= '' then
    page:prose(message)
  end
  local footer = above and ' :Fanlane about ' or FOOTER
  page:write(buf)
  note = vim.api.nvim_open_win(buf, false, {
    relative = 'editor',
    anchor = 'SE',
    row = vim.o.lines - vim.o.cmdheight - 1,
    col = vim.o.columns,
    width = math.max(page:widest(), #FOOTER) + 2,
    height = math.min(#page.lines, math.ceil(vim.o.lines / 2)),
    style = 'minimal',
    border = 'rounded',
    footer = { { footer, 'FanlaneMuted' } },
    footer_pos = 'right',
    focusable = false,
    noautocmd = true,
  })
  vim.wo[note][0].statuscolumn = ' '
  vim.wo[note][0].winhighlight = 'NormalFloat:Normal,FloatBorder:' .. border
  local shown = vim.uv.now()
  vim.on_key(function()
    if vim.uv.now() - shown > LEAST_MS then
      vim.schedule(close_note)
    end
  end, namespace)
end

local function send(message, level, border, above)
  if vim.api.nvim_get_mode().mode:match('^[cr]') then
    return vim.defer_fn(function()
      send(message, level, border, above)
    end, RETRY_MS)
  end
  M.last = message
  close_note()
  local line = text.cut(text.one_line(message:match('[^\n]*')), vim.v.echospace - #PREFIX)
  if line ~= message or above then
    open_note(line ~= message and message or '', border, above)
  end
  -- A message on top of another makes Neovim wait for Enter, unless the screen is drawn between them.
  vim.cmd.redraw()
  vim.notify(PREFIX .. line, level, { title = 'fanlane' })
end

---@param about fanlane.Page? Of the lane under review, to be shown in the note.
function M.info(message, about)
  send(message, vim.log.levels.INFO, 'FanlaneGraph', about)
end

--- One line, for when the screen itself shows the rest.
function M.brief(message)
  M.info(text.cut(text.one_line(message:match('[^\n]*\n?[^\n]*')), vim.v.echospace - #PREFIX))
  M.last = message
end

function M.warn(message)
  send(message, vim.log.levels.WARN, 'FanlaneBlocked')
end

function M.error(message)
  -- Within a command, Neovim turns an error message into an exception with a traceback.
  vim.schedule(function()
    send(message, vim.log.levels.ERROR, 'FanlaneFailed')
  end)
end

--- Says where the answers to a message are.
---@param offered fanlane.Action[]
function M.with_offer(message, offered)
  if #offered == 0 then
    return message
  end
  return ('%s  (:Fanlane actions)'):format(message ~= '' and message or offered[1].title .. '?')
end

return M
