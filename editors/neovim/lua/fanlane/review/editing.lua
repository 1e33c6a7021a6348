-- Edits a hunk's new lines before they are accepted. What was typed stays until the server has taken it.
local actions = require('fanlane.actions')
local client = require('fanlane.client')
local code = require('fanlane.ui.code')
local notify = require('fanlane.ui.notify')
local state = require('fanlane.state')
local windows = require('fanlane.ui.windows')
local workspace = require('fanlane.workspace')

local M = {}

local INDENTING = { 'tabstop', 'softtabstop', 'shiftwidth', 'expandtab' }
local BAR = ' %#FanlaneKey#:w %#FanlaneMuted#accepts this text  %#FanlaneKey#:q %#FanlaneMuted#keeps it for later'

---@class fanlane.Draft
---@field buf integer
---@field hunk fanlane.Hunk
---@field shown string? Stands for the user's lines as they were when it was last opened.

---@type table<string, fanlane.Draft> By run and hunk.
local drafts = {}

--- The server gives it the file's line endings.
---@param draft fanlane.Draft
local function text_of(draft)
  local text = table.concat(vim.api.nvim_buf_get_lines(draft.buf, 0, -1, true), '\n')
  local was = draft.hunk.new_text
  local has_no_lines = vim.api.nvim_buf_call(draft.buf, vim.fn.wordcount).bytes == 0 or text == '' and was == ''
  return has_no_lines and '' or text .. ((was == '' or vim.endswith(was, '\n')) and '\n' or '')
end

---@param draft fanlane.Draft
local function accept(run, draft)
  local buf, text = draft.buf, text_of(draft)
  actions.run('fanlane.adjust', { run = run, hunk = draft.hunk.id, text = text, shown = draft.shown }, function(taken)
    if vim.api.nvim_buf_is_loaded(buf) and text_of(draft) == taken.text then
      vim.api.nvim_buf_delete(buf, { force = true })
    end
  end)
end

---@param hunk fanlane.Hunk
---@return fanlane.Draft
local function new_draft(name, run, hunk, file_buf)
  local buf = windows.scratch(('edit/%s/%s'):format(name, hunk.path))
  local text = hunk.crlf and hunk.new_text:gsub('\r\n', '\n') or hunk.new_text
  windows.set_lines(buf, 0, vim.split(text:gsub('\n$', ''), '\n'))
  local options = { buftype = 'acwrite', bufhidden = 'hide', modifiable = true, undolevels = vim.go.undolevels }
  for _, option in ipairs(file_buf and INDENTING or {}) do
    options[option] = vim.bo[file_buf][option]
  end
  for option, value in pairs(options) do
    vim.bo[buf][option] = value
  end
  vim.bo[buf].modified = false
  code.colour(buf, hunk.path)
  local draft = { buf = buf, hunk = hunk }
  vim.api.nvim_create_autocmd('BufWriteCmd', {
    buffer = buf,
    callback = function(event)
      if event.match == vim.api.nvim_buf_get_name(buf) then
        accept(run, draft)
      else
        vim.fn.writefile(vim.api.nvim_buf_get_lines(buf, 0, -1, true), event.match)
      end
    end,
  })
  -- A hidden draft must neither stop :qall nor be accepted by :wall.
  vim.api.nvim_create_autocmd(
    'BufWinLeave',
    { buffer = buf, command = 'call setbufvar(+expand("<abuf>"), "&modified", 0)' }
  )
  return draft
end

local function show(buf)
  if vim.fn.win_gotoid(vim.fn.bufwinid(buf)) == 0 then
    local height = math.min(math.max(vim.api.nvim_buf_line_count(buf), 3) + 2, math.ceil(vim.fn.winheight(0) / 2))
    vim.api.nvim_open_win(buf, true, { split = 'below', height = height })
    vim.wo[0][0].winbar = BAR
  end
end

---@param path string
---@param id string
function M.open(path, id)
  local run = state.review.run
  client.execute('fanlane.hunk', { run = run, hunk = id }, function(hunk)
    if not hunk.new_text then
      return notify.warn('This hunk has no text to edit.')
    end
    local preview = { run = run, hunk = id, text = hunk.new_text, dry_run = true, allow_secrets = true }
    client.execute('fanlane.adjust', preview, function(reply)
      local name = run .. '/' .. id
      if not (drafts[name] and vim.api.nvim_buf_is_loaded(drafts[name].buf)) then
        drafts[name] = new_draft(name, run, hunk, workspace.loaded_buffer(path))
      end
      drafts[name].shown = reply.shown
      show(drafts[name].buf)
    end, actions.refused)
  end)
end

return M
