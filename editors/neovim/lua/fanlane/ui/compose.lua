-- A floating buffer for a text of several lines. The draft stays until it is forgotten, however its window closes.
local notify = require('fanlane.ui.notify')
local windows = require('fanlane.ui.windows')

local M = {}

local WIDTH, HEIGHT = 80, 8

---@type table<string, integer>
local drafts = {}

function M.forget(draft)
  local buf = drafts[draft]
  drafts[draft] = nil
  if buf and vim.api.nvim_buf_is_valid(buf) then
    vim.api.nvim_buf_delete(buf, { force = true })
  end
end

local function buffer_of(draft)
  if not (drafts[draft] and vim.api.nvim_buf_is_loaded(drafts[draft])) then
    M.forget(draft)
    local buf = vim.api.nvim_create_buf(false, true)
    vim.api.nvim_buf_set_name(buf, 'fanlane://' .. draft)
    vim.bo[buf].buftype = 'acwrite'
    vim.bo[buf].filetype = 'markdown'
    drafts[draft] = buf
  end
  return drafts[draft]
end

--- Adds a paragraph to a draft, without opening it.
function M.append(draft, paragraph)
  local buf = buffer_of(draft)
  local is_empty = vim.trim(table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, true))) == ''
  vim.api.nvim_buf_set_lines(buf, is_empty and 0 or -1, -1, true, vim.split(paragraph, '\n'))
  vim.bo[buf].modified = false
end

--- Gives a draft its first text. Each such text has its own draft, so that no edit of another is lost.
---@param value string?
---@return string draft
function M.starting_with(name, value)
  if (value or '') == '' then
    return name
  end
  local draft = ('%s-%s'):format(name, vim.fn.sha256(value):sub(1, 6))
  if M.text(draft) == '' then
    M.append(draft, value)
  end
  return draft
end

---@return string
function M.text(draft)
  return vim.trim(table.concat(vim.api.nvim_buf_get_lines(buffer_of(draft), 0, -1, true), '\n'))
end

---@param options { draft: string, title: string, verb: string, may_be_empty?: boolean }
---@param on_text fun(text: string)
function M.open(options, on_text)
  local buf = buffer_of(options.draft)
  local win = windows.float(buf, {
    title = options.title,
    width = WIDTH,
    height = math.max(HEIGHT, vim.api.nvim_buf_line_count(buf)),
    keys = { { key = '<C-s>', label = options.verb }, { key = '<Esc>q', label = 'close' } },
  })
  vim.wo[win][0].wrap = true
  vim.wo[win][0].linebreak = true
  vim.wo[win][0].conceallevel = 0

  local function close()
    if vim.api.nvim_win_is_valid(win) then
      vim.api.nvim_win_close(win, true)
    end
  end
  local function submit()
    local text = M.text(options.draft)
    if text == '' and not options.may_be_empty then
      return notify.warn('Write something first, or press q to close.')
    end
    close()
    on_text(text)
  end

  local group = vim.api.nvim_create_augroup('fanlane.compose.' .. buf, {})
  vim.api.nvim_create_autocmd('BufWriteCmd', {
    group = group,
    buffer = buf,
    callback = function()
      vim.bo[buf].modified = false
      vim.schedule(submit) -- After the :quit of a :wq.
    end,
  })
  -- A hidden draft must neither stop :qall nor be sent by :wall.
  vim.api.nvim_create_autocmd({ 'WinLeave', 'BufWinLeave' }, {
    group = group,
    buffer = buf,
    callback = function()
      vim.bo[buf].modified = false
      vim.schedule(close)
    end,
  })
  windows.map(buf, '<CR>', options.verb, submit)
  windows.map(buf, '<C-s>', options.verb, submit)
  vim.keymap.set('i', '<C-s>', '<Esc><C-s>', { buffer = buf, remap = true, desc = options.verb })
  windows.map(buf, 'q', 'Close, and keep the draft', close)
  if M.text(options.draft) == '' then
    vim.cmd.startinsert()
  end
end

return M
