-- Shows a document, a growing file or a terminal in a split.
local client = require('fanlane.client')
local links = require('fanlane.ui.links')
local pages = require('fanlane.pages')
local state = require('fanlane.state')
local windows = require('fanlane.ui.windows')

local M = {}

local POLL_MS = 200
local MOST_BYTES = 4 * 1024 * 1024

local function split(buf)
  local win = vim.fn.bufwinid(buf)
  if win ~= -1 then
    return vim.api.nvim_set_current_win(win)
  end
  local side = vim.o.columns >= 160 and 'right' or 'below'
  win = vim.api.nvim_open_win(buf, true, { split = side, win = -1 })
  for option, value in pairs({ number = false, relativenumber = false, spell = false, wrap = true, winbar = '' }) do
    vim.wo[win][0][option] = value
  end
end

local function show(buf, filetype)
  split(buf)
  vim.bo[buf].filetype = filetype
  vim.wo[0][0].conceallevel = 0
  windows.map(buf, 'q', 'Close', windows.close)
end

---@type table<integer, fanlane.Document> By buffer, those on display that can go out of date.
local changing = {}

---@param document fanlane.Document
local function fill(buf, document)
  if document.text ~= (changing[buf] or {}).text then
    windows.set_lines(buf, 0, vim.split(document.text:gsub('\n$', ''), '\n'))
  end
  changing[buf] = document.source and document or nil
end

--- Fetches again the documents that were made before the run last changed.
---@param run fanlane.Run
function M.refresh(run)
  for buf, document in pairs(changing) do
    local source = document.source
    local function show_again(now)
      local shown = vim.api.nvim_buf_is_loaded(buf) and changing[buf]
      if shown and shown.source.revision <= now.source.revision then
        fill(buf, now)
      end
    end
    if not vim.api.nvim_buf_is_loaded(buf) then
      changing[buf] = nil
    elseif document.run == run.id and source.revision < run.revision then
      source.revision = run.revision
      client.execute(source.action.command, source.action.arguments, function(reply)
        show_again(reply.document)
      end, function(failure)
        show_again(vim.tbl_extend('force', document, { text = failure.message }))
      end)
    end
  end
end

---@param document fanlane.Document
function M.document(document)
  local buf = windows.scratch(document.title)
  fill(buf, document)
  show(buf, document.language)
  links.add(buf, document.links or {})
  if state.runs[document.run] then
    M.refresh(state.runs[document.run].run)
  end
  vim.wo[0][0].wrap = not (document.language == 'markdown' and document.text:find('\n| ')) -- It would break a table.
end

--- Windows whose cursor is on the last line stay at the end.
local function append(buf, more)
  local count = vim.api.nvim_buf_line_count(buf)
  local at_end = vim.tbl_filter(function(win)
    return vim.api.nvim_win_get_cursor(win)[1] == count
  end, vim.fn.win_findbuf(buf))
  windows.set_lines(buf, count - 1, vim.split(vim.api.nvim_buf_get_lines(buf, -2, -1, true)[1] .. more, '\n'))
  for _, win in ipairs(at_end) do
    vim.api.nvim_win_set_cursor(win, { vim.api.nvim_buf_line_count(buf), 0 })
  end
end

--- Shows a file as `tail -f` would. It is not opened as a file, so nothing in it is read as a modeline.
function M.follow(path)
  local buf = windows.scratch(path:match('/(runs/.*)') or path)
  show(buf, 'fanlane-log')
  local offset, timer = 0, assert(vim.uv.new_timer())

  local function read()
    if not vim.api.nvim_buf_is_loaded(buf) then
      return timer:is_closing() or timer:close()
    end
    local size = (vim.uv.fs_stat(path) or { size = 0 }).size
    local file = size ~= offset and io.open(path, 'rb')
    if not file then
      return
    end
    if size < offset or size - offset > MOST_BYTES then
      offset = math.max(size - MOST_BYTES, 0)
      windows.set_lines(buf, 0, offset > 0 and { 'This is only the end of ' .. path, '' } or {})
    end
    file:seek('set', offset)
    local more = file:read(size - offset) or ''
    file:close()
    offset = offset + #more
    append(buf, more)
  end

  read()
  timer:start(POLL_MS, POLL_MS, vim.schedule_wrap(read))
end

---@param argv string[]
---@param after? function Called once it has succeeded, when its window closes.
function M.terminal(argv, after)
  local buf = vim.api.nvim_create_buf(false, true)
  local function exited(_, status)
    if after and status == 0 and vim.api.nvim_get_current_buf() == buf then
      vim.api.nvim_buf_delete(buf, { force = true })
      after()
    end
  end
  split(buf)
  vim.fn.jobstart(argv, { term = true, on_exit = vim.schedule_wrap(exited) })
  vim.cmd.startinsert()
end

--- Shows whichever of these a reply has.
---@param reply fanlane.Reply
---@param origin fanlane.Origin?
function M.reply(reply, origin)
  if reply.document then
    M.document(reply.document)
  elseif reply.file then
    M.follow(vim.uri_to_fname(reply.file))
  end
  if origin and (reply.document or reply.file) then
    pages.remember(vim.api.nvim_get_current_buf(), origin)
  end
  if reply.terminal then
    M.terminal(reply.terminal)
  end
end

return M
