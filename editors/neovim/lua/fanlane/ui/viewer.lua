-- Shows a document, a growing file or a terminal in a split.
local client = require('fanlane.client')
local lane_bar = require('fanlane.ui.lane_bar')
local links = require('fanlane.ui.links')
local notify = require('fanlane.ui.notify')
local pages = require('fanlane.pages')
local state = require('fanlane.state')
local windows = require('fanlane.ui.windows')

local M = {}

local POLL_MS = 200
local MOST_BYTES = 4 * 1024 * 1024
local DIFF_KEYS = {
  { key = 'c', label = 'conversation', subcommand = 'conversation' },
  { key = 'r', label = 'review', subcommand = 'review' },
  { key = 'a', subcommand = 'actions' },
}

function M.split(buf)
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

function M.show(buf, filetype)
  notify.dismiss()
  M.split(buf)
  vim.bo[buf].filetype = filetype
  vim.wo[0][0].conceallevel = 0
  windows.map(buf, 'q', 'Close', windows.close)
end

---@class fanlane.Changing A document on display that can go out of date.
---@field document fanlane.Document
---@field actions fanlane.Action[] Those of its reply.
---@field revision integer
---@field states string? Those of the run's lanes, which decide whether a diff is live.
---@field is_loading boolean?

---@type table<integer, fanlane.Changing> By buffer.
local changing = {}

---@param document fanlane.Document
local function fill(buf, document)
  windows.update_lines(buf, vim.split(document.text:gsub('\n$', ''), '\n'))
  vim.b[buf].fanlane_live = document.live or nil
end

local function states_of(run)
  return table.concat(vim.tbl_map(function(lane)
    return lane.state
  end, state.lanes(run)))
end

--- One request at a time, however fast a lane writes.
local function update(buf)
  local shown = changing[buf]
  local view, action = state.runs[shown.document.run], shown.document.source.action
  local states = states_of(shown.document.run)
  if shown.is_loading or not view or view.run.revision <= shown.revision and states == shown.states then
    return
  end
  shown.revision, shown.states, shown.is_loading = view.run.revision, states, true
  local function show_again(document)
    shown.is_loading = false
    if vim.api.nvim_buf_is_loaded(buf) then
      fill(buf, document)
      vim.cmd.redrawstatus({ bang = true })
      update(buf)
    end
  end
  client.execute(action.command, action.arguments, function(reply)
    shown.actions = reply.actions
    show_again(reply.document)
  end, function(failure)
    shown.states = state.is_loaded and shown.states or nil
    show_again({ text = failure.message })
  end)
end

--- Fetches again the documents that were made before the run last changed.
---@param run fanlane.Run
function M.refresh(run)
  for buf, shown in pairs(changing) do
    if not vim.api.nvim_buf_is_loaded(buf) then
      changing[buf] = nil
    elseif shown.document.run == run.id then
      update(buf)
    end
  end
end

---@param document fanlane.Document
---@param offered? fanlane.Action[]
function M.document(document, offered)
  local buf, source = windows.scratch(document.title), document.source
  windows.set_lines(buf, 0, vim.split(document.text:gsub('\n$', ''), '\n'))
  vim.b[buf].fanlane_live = document.live or nil
  M.show(buf, document.language)
  links.add(buf, document.links or {})
  vim.wo[0][0].wrap = not (document.language == 'markdown' and document.text:find('\n| ')) -- It would break a table.
  if not source then
    return
  end
  local shown = { document = document, actions = offered or {}, revision = source.revision }
  changing[buf], shown.states = shown, states_of(document.run)
  if document.language == 'diff' then
    lane_bar.add(buf, document.run, source.action.arguments.lane, DIFF_KEYS)
  elseif source.action.id == 'plans' then
    vim.wo[0][0].linebreak, vim.wo[0][0].breakindent = true, true
    vim.wo[0][0].winbar = ' %#FanlaneKey#<CR> %#FanlaneMuted#choose a plan, to edit it and fan it out'
    windows.map(buf, '<CR>', 'Choose a plan', function()
      require('fanlane.actions').choose(shown.actions, document.title)
    end)
  end
  update(buf)
end

--- A picker would keep the user from scrolling through what they decide on, so it waits for a key.
---@param reply fanlane.Reply
function M.choice(reply)
  local actions = require('fanlane.actions')
  M.document(assert(reply.document))
  local buf = vim.api.nvim_get_current_buf()
  vim.wo[0][0].winbar = ' %#FanlaneKey#<CR> %#FanlaneMuted#answer  %#FanlaneKey#q %#FanlaneMuted#close'
  windows.map(buf, '<CR>', 'Answer', function()
    actions.choose(reply.actions, reply.message, function(action)
      if vim.api.nvim_get_current_buf() == buf then
        windows.close()
      end
      actions.perform(action)
    end)
  end)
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
  M.show(buf, 'fanlane-log')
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
  M.split(buf)
  vim.fn.jobstart(argv, { term = true, on_exit = vim.schedule_wrap(exited) })
  vim.cmd.startinsert()
end

--- Shows whichever of these a reply has.
---@param reply fanlane.Reply
---@param origin fanlane.Origin?
function M.reply(reply, origin)
  if reply.document then
    M.document(reply.document, reply.actions)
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
