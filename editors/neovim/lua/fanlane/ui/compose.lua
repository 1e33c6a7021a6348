-- A floating buffer for a text of several lines. The draft stays until it is forgotten, however its window closes.
local attachments = require('fanlane.message.attachments')
local mentions = require('fanlane.message.mentions')
local notify = require('fanlane.ui.notify')
local text = require('fanlane.ui.text')
local windows = require('fanlane.ui.windows')

local M = {}

local WIDTH, HEIGHT = 80, 8

local namespace = vim.api.nvim_create_namespace('fanlane.compose')

---@type table<string, integer>
local drafts = {}

---@type { buf: integer, draft: string, reopen: function }? The message that was opened last.
local message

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

--- Adds words from the command line to a draft. If they are all of it, they can be sent with no box.
---@param words string?
function M.is_all_of(draft, words)
  if words and words ~= M.text(draft) then
    M.append(draft, words)
  end
  return words == M.text(draft)
end

--- Takes out of a draft what the server has taken. The answer can be slow, and the user may have gone on writing.
---@param words string
---@param attached? fanlane.Attached[]
function M.sent(draft, words, attached)
  local buf, now = buffer_of(draft), M.text(draft)
  local rest = vim.startswith(now, words) and vim.trim(now:sub(#words + 1)) or now
  attachments.remove(draft, attached or {})
  if rest == '' and #vim.fn.win_findbuf(buf) == 0 then
    return M.forget(draft)
  elseif rest ~= now then
    vim.api.nvim_buf_set_lines(buf, 0, -1, true, vim.split(rest, '\n'))
    vim.bo[buf].modified = false
  end
  vim.api.nvim_exec_autocmds('TextChanged', { buffer = buf, modeline = false })
end

--- The message that the cursor is in, and a function that shows it again. A picker's window closes it.
---@return string? draft
---@return function? reopen
function M.message_here()
  if message and message.buf == vim.api.nvim_get_current_buf() then
    return message.draft, message.reopen
  end
end

---@class fanlane.Composing
---@field draft string
---@field title string
---@field verb string
---@field may_be_empty? boolean
---@field is_message? boolean It is for an agent, so it completes paths and takes attachments.
---@field note? string What else goes with it.
---@field other? { verb: string, on_text: fun(text: string) } A second way to send it.
---@field at? fanlane.Spot

--- What goes with the text.
---@param options fanlane.Composing
---@return fanlane.Chunk[][]
local function extras(options)
  local labels = { options.note }
  for _, attached in ipairs(attachments.of(options.draft)) do
    table.insert(labels, attached.label)
  end
  return vim.tbl_map(function(label)
    return { { '+ ', 'FanlaneKey' }, { text.one_line(label), 'FanlaneLink' } }
  end, labels)
end

---@param options fanlane.Composing
---@return integer win
local function open_box(buf, options)
  local keys, attached = { { key = '<C-s>', label = options.verb } }, #attachments.of(options.draft)
  table.insert(keys, options.other and { key = '<C-g>', label = options.other.verb } or nil)
  if options.is_message then
    vim.list_extend(keys, { { key = '<C-a>', label = 'attach' }, { key = '@', label = 'path' } })
  end
  table.insert(keys, { key = '<Esc>q', label = 'close' })
  local rows = vim.api.nvim_buf_line_count(buf) + #extras(options) + (#extras(options) > 0 and 2 or 0)
  local win = windows.float(buf, {
    title = options.title .. (attached > 0 and (' · %d attached'):format(attached) or ''),
    width = WIDTH,
    height = math.max(options.at and options.at.height or HEIGHT, rows),
    keys = keys,
    at = options.at,
  })
  vim.wo[win][0].wrap = true
  vim.wo[win][0].linebreak = true
  vim.wo[win][0].conceallevel = 0
  return win
end

---@param options fanlane.Composing
---@param reopen function
local function make_message(buf, group, options, reopen)
  local function draw()
    vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
    local rows = extras(options)
    if #rows > 0 then
      local last = vim.api.nvim_buf_line_count(buf) - 1
      vim.api.nvim_buf_set_extmark(buf, namespace, last, 0, { virt_lines = { {}, unpack(rows) } })
    end
  end
  draw()
  vim.api.nvim_create_autocmd({ 'TextChanged', 'TextChangedI' }, { group = group, buffer = buf, callback = draw })
  message = { buf = buf, draft = options.draft, reopen = reopen }
  mentions.watch(buf, group)
  windows.map(buf, '<C-a>', 'Attach or remove', '<Cmd>Fanlane attach<CR>')
  vim.keymap.set('i', '<C-a>', '<Esc><C-a>', { buffer = buf, remap = true, desc = 'Attach or remove' })
end

---@param options fanlane.Composing
---@param on_text fun(text: string)
function M.open(options, on_text)
  local buf = buffer_of(options.draft)
  if options.is_message then
    attachments.take(options.draft)
  end
  for _, earlier in ipairs(vim.fn.win_findbuf(buf)) do
    vim.api.nvim_win_close(earlier, true)
  end
  notify.dismiss()
  local win = open_box(buf, options)

  local function close()
    if vim.api.nvim_win_is_valid(win) then
      vim.api.nvim_win_close(win, true)
    end
  end
  local function submitting(callback)
    return function()
      local words = M.text(options.draft)
      if words == '' and not options.may_be_empty then
        return notify.warn('Write something first, or press q to close.')
      end
      close()
      callback(words)
    end
  end
  local submit = submitting(on_text)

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
  if options.other then
    windows.map(buf, '<C-g>', options.other.verb, submitting(options.other.on_text))
    vim.keymap.set('i', '<C-g>', '<Esc><C-g>', { buffer = buf, remap = true, nowait = true, desc = options.other.verb })
  else
    pcall(vim.keymap.del, { 'n', 'i' }, '<C-g>', { buffer = buf }) -- From when the draft was last open.
  end
  if options.is_message then
    make_message(buf, group, options, function()
      M.open(options, on_text)
    end)
  end
  windows.map(buf, 'q', 'Close, and keep the draft', close)
  if M.text(options.draft) == '' then
    vim.cmd.startinsert()
  end
end

return M
