-- The dashboard's buffer: which run it shows, which cards are open, and its keys.
local Page = require('fanlane.ui.page')
local client = require('fanlane.client')
local dialog = require('fanlane.ui.dialog')
local follow = require('fanlane.dashboard.follow')
local next_steps = require('fanlane.dashboard.next_steps')
local notify = require('fanlane.ui.notify')
local pages = require('fanlane.pages')
local render = require('fanlane.dashboard.render')
local state = require('fanlane.state')
local windows = require('fanlane.ui.windows')

local M = {}

---@class fanlane.Card
---@field lane fanlane.Lane? The lane as it was when the card was asked for.
---@field detail fanlane.LaneDetail?
---@field is_loading boolean?

---@class fanlane.Dashboard
---@field buf integer
---@field run string?
---@field cards table<string, fanlane.Card> Those that are open, by lane.
---@field lanes table<integer, string> The lane of each line.

---@type fanlane.Dashboard?
local board

local function window()
  return board and vim.api.nvim_buf_is_loaded(board.buf) and vim.fn.win_findbuf(board.buf)[1] or nil
end

local function draw()
  local win = window()
  if not win then
    return
  end
  local details = vim.tbl_map(function(card)
    return card.detail
  end, board.cards)
  local info = vim.fn.getwininfo(win)[1]
  -- A new server sends its runs before their order, which the keys need.
  local page = render.page(state.is_loaded and state.runs[board.run] or nil, details, info.width - info.textoff - 1)
  local row, column = unpack(vim.api.nvim_win_get_cursor(win))
  local followed = follow.row(row, board.lanes, page.lanes)
  page:write(board.buf)
  if followed ~= row then
    vim.api.nvim_win_set_cursor(win, { followed, column })
  end
  board.lanes = page.lanes
end

--- Asks again for the open cards whose lanes have changed, one request at a time for each.
local function update_cards()
  for _, lane in ipairs(state.lanes(board.run)) do
    local card = board.cards[lane.id]
    if card and not card.is_loading and not vim.deep_equal(card.lane, lane) then
      card.lane, card.is_loading = lane, true
      client.execute('fanlane.inspect', { run = board.run, lane = lane.id }, function(detail)
        card.detail, card.is_loading = detail, false
        M.refresh()
      end, function(failure)
        card.is_loading = false
        notify.error(failure.message)
      end)
    end
  end
end

function M.refresh()
  if not window() then
    return
  end
  if state.is_loaded and not state.runs[board.run] then
    board.run, board.cards = state.current_run(), {}
    -- The other run's lanes have the same letters.
    vim.api.nvim_win_set_cursor(window(), { 1, 0 })
  end
  if state.is_loaded and (vim.b[board.buf].fanlane_origin or { run = false }).run ~= board.run then
    pages.remember(board.buf, { run = board.run })
  end
  if state.is_loaded and state.runs[board.run] then
    next_steps.update(state.runs[board.run].run, draw)
  end
  update_cards()
  draw()
end

local function show_run(run)
  if board.run ~= run then
    board.run, board.cards = run, {}
  end
  state.focus = run
  M.refresh()
end

local function lane_here()
  return board.lanes[vim.fn.line('.')]
end

--- Goes to the first line of the next or previous lane.
local function step_lane(direction)
  local row = vim.fn.line('.') + direction
  while row >= 1 and row <= vim.fn.line('$') do
    if board.lanes[row] and board.lanes[row] ~= board.lanes[row - 1] then
      return vim.fn.cursor(row, 1)
    end
    row = row + direction
  end
end

local function step_run(direction)
  local runs = state.overview.runs
  local index = vim.fn.index(runs, board.run) + 1
  if runs[index + direction] then
    show_run(runs[index + direction])
  elseif direction > 0 then
    vim.cmd('Fanlane runs')
  end
end

local function toggle_card()
  local lane = lane_here()
  if not lane then
    return notify.info('Move to a lane first.')
  end
  board.cards[lane] = not board.cards[lane] and {} or nil
  for row = 1, vim.fn.line('$') do
    if board.lanes[row] == lane then
      vim.fn.cursor(row, 1)
      break
    end
  end
  M.refresh()
end

--- Runs a subcommand on the lane at the cursor, or on the run if the cursor is on no lane.
local function here(subcommand)
  return function()
    vim.cmd(('Fanlane %s %s %s'):format(subcommand, board.run or '', lane_here() or ''))
  end
end

local function accept_lane()
  if not lane_here() then
    return notify.info('Move to a lane first.')
  end
  here('accept')()
end

local function on_run(subcommand)
  return function()
    vim.cmd(('Fanlane %s %s'):format(subcommand, board.run or ''))
  end
end

local function cancel()
  local run = board.run
  if lane_here() or not run then
    return here('cancel')()
  end
  local words = 'The cursor is on no lane. Every lane stops, and keeps what it has done.'
  dialog.confirm(('Cancel run %s?'):format(run), words, function()
    vim.cmd('Fanlane cancel ' .. run)
  end)
end

local function bind(callback, argument)
  return function()
    callback(argument)
  end
end

local keys

local function show_help()
  local page = Page.new(windows.float_width())
  for _, each in ipairs(keys) do
    page:hang({ { ('%-9s'):format(each.key), 'FanlaneKey' } }, { each.says })
  end
  dialog.open_page('Keys', page, {})
end

--- Those with a `hint` are in the help line.
keys = {
  { key = '<CR>', run = toggle_card, hint = 'card', says = "Show or hide what the lane did, and could reach" },
  { key = 'r', run = here('review'), hint = 'review', says = "Review the lane, or the run's pick" },
  { key = 'R', run = bind(vim.cmd, 'Fanlane review all'), hint = 'all', says = 'Review all lanes together' },
  { key = 'c', run = here('conversation'), hint = 'talk', says = "Show the lane's conversation, and reply" },
  { key = 't', run = here('log'), hint = 'transcript', says = "Follow the lane's transcript" },
  { key = 'd', run = here('diff'), hint = 'diff', says = "Show the lane's diff" },
  { key = 'a', run = here('actions'), hint = 'actions', says = 'Choose among all actions of the lane, or the run' },
  { key = 'A', run = accept_lane, says = 'Accept the whole lane' },
  { key = 'i', run = here('answer'), says = "Answer the lane's question" },
  { key = 'B', run = here('watch'), says = "Watch the lane's browser" },
  { key = '+', run = here('allow'), says = 'Allow a host that the lane was denied' },
  { key = 'T', run = here('tests'), says = "Show the output of the lane's tests" },
  { key = 'F', run = here('follow-up'), says = 'Send a follow-up to the lane, or the run' },
  { key = 's', run = here('send'), says = 'Send the comments that wait' },
  { key = 'U', run = here('refresh'), says = 'Refresh the lane, or the run, onto your newer work' },
  { key = 'W', run = here('rewind'), says = 'Rewind the lane to an earlier turn' },
  { key = 'M', run = on_run('combine'), says = 'Combine lanes in a new one' },
  { key = 'P', run = on_run('plans'), says = "Read the lanes' plans, and fan one out" },
  { key = 'K', run = on_run('commit'), says = 'Commit what you accepted' },
  { key = 'C', run = cancel, says = 'Cancel the lane, or the run' },
  { key = 'X', run = here('discard'), says = 'Discard the lane, or the run' },
  { key = 'N', run = bind(vim.cmd, 'Fanlane run'), says = 'Start a new run' },
  { key = 'E', run = on_run('again'), says = 'Edit the task, and run it again' },
  { key = 'o', run = bind(vim.cmd, 'Fanlane runs'), hint = 'runs', says = 'List and search all runs' },
  { key = 'S', run = bind(vim.cmd, 'Fanlane setup'), says = 'Set up a sandbox, an agent or a key' },
  { key = '<Tab>', run = bind(step_lane, 1), says = 'Go to the next lane' },
  { key = '<S-Tab>', run = bind(step_lane, -1), says = 'Go to the previous lane' },
  { key = '[[', run = bind(step_run, 1), says = 'Show an older run' },
  { key = ']]', run = bind(step_run, -1), says = 'Show a newer run' },
  { key = 'g?', run = show_help, hint = 'keys', says = 'Show these keys' },
  { key = 'q', run = windows.close, says = 'Close' },
}

local function help_line()
  local hints = {}
  for _, each in ipairs(keys) do
    table.insert(hints, each.hint and (' %%#FanlaneKey#%s %%#FanlaneMuted#%s '):format(each.key, each.hint) or nil)
  end
  return table.concat(hints) .. '%<'
end

--- In the window that a session has left for it, or else in a new one.
---@param mods? table The modifiers of a command. Without one that places a split, it takes a tab page.
local function create(mods)
  local buf = windows.scratch('dashboard')
  board = { buf = buf, cards = {}, lanes = {} }
  local is_placed = mods and (mods.vertical or mods.horizontal or mods.split ~= '' or mods.tab >= 0)
  if window() then
    vim.api.nvim_set_current_win(window())
  else
    vim.cmd.sbuffer({ count = buf, mods = is_placed and mods or { tab = vim.fn.tabpagenr() } })
  end
  local options = { number = false, relativenumber = false, wrap = false, spell = false, list = false }
  options = vim.tbl_extend('error', options, { cursorline = true, signcolumn = 'no', colorcolumn = '' })
  for option, value in pairs(options) do
    vim.wo[0][0][option] = value
  end
  vim.wo[0][0].winbar = help_line()
  vim.wo[0][0].fillchars = 'eob: '
  for _, each in ipairs(keys) do
    windows.map(buf, each.key, each.says, each.run)
  end
  vim.api.nvim_create_autocmd('WinResized', {
    group = vim.api.nvim_create_augroup('fanlane.dashboard', {}),
    callback = function()
      draw()
      return not window()
    end,
  })
  vim.bo[buf].filetype = 'fanlane'
end

---@param run? string
---@param mods? table
function M.open(run, mods)
  local win = window()
  if win then
    vim.api.nvim_set_current_win(win)
  else
    create(mods)
  end
  show_run(run)
end

--- Closes the dashboard if it fills the current tab page, so that files come back into sight.
function M.make_way()
  if window() == vim.api.nvim_get_current_win() and #vim.api.nvim_tabpage_list_wins(0) == 1 then
    windows.close()
  end
end

return M
