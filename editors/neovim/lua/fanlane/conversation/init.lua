-- A lane's conversation, in a window that follows it and never takes the cursor.
local actions = require('fanlane.actions')
local client = require('fanlane.client')
local lane_bar = require('fanlane.ui.lane_bar')
local links = require('fanlane.ui.links')
local notify = require('fanlane.ui.notify')
local pages = require('fanlane.pages')
local render = require('fanlane.conversation.render')
local state = require('fanlane.state')
local viewer = require('fanlane.ui.viewer')
local windows = require('fanlane.ui.windows')

local M = {}

local REPLY_HEIGHT = 5
local KEYS = {
  { key = 'i', label = 'reply' },
  { key = 'd', label = 'diff', subcommand = 'diff' },
  { key = 'r', label = 'review', subcommand = 'review' },
  { key = 'a', label = 'actions', subcommand = 'actions' },
  { key = 't', subcommand = 'log' },
}

---@class fanlane.Talk
---@field run string
---@field lane string
---@field token string? The lane's `conversation` when it was last asked for.
---@field is_loading boolean?
---@field conversation fanlane.Conversation?
---@field targets table
---@field unfolded table<string, true>

---@type table<integer, fanlane.Talk> By buffer.
local talks = {}

--- A window whose cursor is on the last line keeps to the end.
local function draw(buf)
  local talk, count = talks[buf], vim.api.nvim_buf_line_count(buf)
  local lane = state.lane(talk.run, talk.lane)
  local rendered = render.page(talk.conversation, lane and lane.name or 'Agent', talk.unfolded)
  local at_end = vim.tbl_filter(function(win)
    local is_selecting = win == vim.api.nvim_get_current_win() and vim.fn.mode():match('[vV\22]')
    return vim.api.nvim_win_get_cursor(win)[1] == count and not is_selecting
  end, vim.fn.win_findbuf(buf))
  windows.update_lines(buf, rendered.page:texts())
  rendered.page:write(buf)
  links.set(buf, rendered.links)
  talk.targets = rendered.targets
  for _, win in ipairs(at_end) do
    vim.api.nvim_win_set_cursor(win, { vim.api.nvim_buf_line_count(buf), 0 })
  end
end

--- One request at a time, however fast the lane talks.
local function update(buf)
  local talk = talks[buf]
  local lane = state.lane(talk.run, talk.lane)
  if not lane or talk.is_loading or talk.token == lane.conversation then
    return
  end
  talk.token, talk.is_loading = lane.conversation, true
  client.execute('fanlane.conversation', { run = talk.run, lane = talk.lane }, function(conversation)
    talk.conversation, talk.is_loading = conversation, false
    if talks[buf] then
      draw(buf)
      update(buf)
    end
  end, function(failure)
    talk.token, talk.is_loading = nil, false
    if talks[buf] and not talk.conversation then
      windows.set_lines(buf, 0, vim.split(failure.message, '\n'))
    end
  end)
end

function M.refresh()
  for buf in pairs(talks) do
    update(buf)
  end
end

--- The box opens at the foot of the conversation's window, which makes room for it.
---@param talk fanlane.Talk
local function reply(talk)
  local conversation = talk.conversation
  if not (conversation and conversation.reply) then
    return notify.info(('Lane %s takes no reply now.'):format(talk.lane))
  end
  local info = vim.fn.getwininfo(vim.api.nvim_get_current_win())[1]
  local row = info.winrow - 1 + info.winbar + info.height - REPLY_HEIGHT - 2
  local hidden = vim.fn.screenpos(0, vim.fn.line('$'), 1).row - row - 1
  if hidden > 0 and vim.fn.line('.') == vim.fn.line('$') then
    vim.cmd.normal({ args = { hidden .. vim.keycode('<C-e>') }, bang = true })
  end
  actions.perform(conversation.reply, {
    at = { row = row, col = info.wincol - 1, width = info.width - 4, height = REPLY_HEIGHT },
    other = vim.iter(conversation.actions):find(function(action)
      return action.id == 'steer'
    end),
  })
end

local function enter(buf)
  local talk = talks[buf]
  local target = talk.targets[vim.fn.line('.')] or {}
  if target.output then
    talk.unfolded[target.output] = not talk.unfolded[target.output] or nil
    draw(buf)
  elseif target.action and target.action == talk.conversation.reply then
    reply(talk)
  elseif target.action then
    actions.perform(target.action)
  else
    links.follow()
  end
end

local function add_keys(buf)
  local talk = talks[buf]
  windows.map(buf, 'i', 'Reply', function()
    reply(talk)
  end)
  windows.map(buf, '<CR>', 'Open this file, or do this', function()
    enter(buf)
  end)
  windows.map(buf, 'gf', 'Open this file', links.follow)
  windows.map(buf, '<Tab>', 'Go to the next path', links.step)
  lane_bar.add(buf, talk.run, talk.lane, KEYS)
end

function M.open(run, lane)
  for buf, talk in pairs(talks) do
    if talk.run == run and talk.lane == lane then
      return viewer.split(buf)
    end
  end
  local buf = windows.scratch(('Conversation with lane %s of run %s'):format(lane, run))
  talks[buf] = { run = run, lane = lane, targets = {}, unfolded = {} }
  viewer.show(buf, 'fanlane-conversation')
  local options = { wrap = true, linebreak = true, breakindent = true, smoothscroll = true, list = false }
  for option, value in pairs(options) do
    vim.wo[0][0][option] = value
  end
  vim.wo[0][0].fillchars = 'eob: '
  add_keys(buf)
  pages.remember(buf, { run = run, command = 'fanlane.conversation', arguments = { run = run, lane = lane } })
  vim.api.nvim_create_autocmd('BufUnload', {
    buffer = buf,
    callback = function()
      talks[buf] = nil
    end,
  })
  update(buf)
end

return M
