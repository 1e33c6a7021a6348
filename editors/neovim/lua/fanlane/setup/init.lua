-- The page that leads to a first run. It comes back after each step, with what came of it.
local Page = require('fanlane.ui.page')
local actions = require('fanlane.actions')
local client = require('fanlane.client')
local dialog = require('fanlane.ui.dialog')
local notify = require('fanlane.ui.notify')
local program = require('fanlane.program')
local progress = require('fanlane.setup.progress')
local state = require('fanlane.state')
local steps = require('fanlane.setup.steps')
local viewer = require('fanlane.ui.viewer')
local windows = require('fanlane.ui.windows')

local M = {}

---@class fanlane.Outcome
---@field text string
---@field failed? boolean
---@field actions? fanlane.Action[]

local is_installing = false

---@type { buf: integer, close: function, found: fanlane.Steps }? The page, as it was last opened.
local latest

--- Opens the form for a run. The page may have been opened from one.
local function start_run()
  require('fanlane.start').begin()
end
local go_on = start_run

local open, perform

---@param offered fanlane.Action[]
local function take(offered, prompt)
  if #offered == 1 then
    perform(offered[1])
  else
    actions.choose(offered, prompt, perform)
  end
end

---@param shown fanlane.Progress
---@param outcome fanlane.Outcome
local function conclude(shown, outcome)
  local offered = outcome.actions or {}
  if not shown.close() then
    state.offered = offered
    local say = outcome.failed and notify.error or notify.info
    say(#offered > 0 and notify.with_offer(outcome.text, offered) or outcome.text .. '  (:Fanlane setup goes on)')
  else
    open(outcome)
  end
end

local function install_server(title)
  if is_installing then
    return notify.info('The server is being installed. You are told when that has ended.')
  end
  is_installing = true
  local shown = progress.open(title)
  program.install(shown.say, function(problem)
    is_installing = false
    if not problem and client.workspace() then
      client.disconnect()
    end
    conclude(shown, { text = problem or 'The server is installed.', failed = problem ~= nil })
  end)
end

---@param action fanlane.Action
function perform(action)
  if action.id == 'install-server' then
    return install_server(action.title)
  end
  local function send(arguments)
    local shown = progress.of_server(action.title)
    client.execute(action.command, arguments, function(reply)
      if not (reply.is_choice or reply.terminal or reply.folder) then
        return conclude(shown, { text = actions.words_of(reply), actions = reply.actions })
      end
      shown.close()
      if reply.is_choice then
        take(reply.actions, reply.message)
      elseif reply.terminal then
        viewer.terminal(reply.terminal, open)
      else
        actions.conclude(reply)
      end
    end, function(failure)
      local ways = type(failure.data) == 'table' and failure.data.actions or nil
      conclude(shown, { text = failure.message, failed = true, actions = ways })
    end)
  end
  actions.perform(action, { send = send })
end

--- What an outcome offers, less what the steps offer anyway.
---@param found fanlane.Steps
---@param outcome fanlane.Outcome
local function further_ways(found, outcome)
  local listed = { setup = true }
  for _, step in ipairs(found.steps) do
    for _, action in ipairs(step.actions) do
      listed[action.id] = true
    end
  end
  return vim.tbl_filter(function(action)
    return not listed[action.id]
  end, outcome.actions or {})
end

---@param found fanlane.Steps
---@param outcome fanlane.Outcome?
local function show(found, outcome)
  local page, keys, first = Page.new(math.min(windows.float_width(), 78)), {}, nil
  if outcome and outcome.text ~= '' then
    local ways = further_ways(found, outcome)
    page:prose(outcome.text, outcome.failed and 'FanlaneFailed' or #ways > 0 and 'FanlaneBlocked' or 'FanlaneDone')
    for index, way in ipairs(actions.as_keys(ways, nil, perform)) do
      local letter = string.char(96 + index)
      table.insert(keys, { key = letter, label = way.label, run = way.run, hidden = true })
      page:hang({ { letter .. '  ', 'FanlaneKey' } }, { way.label })
    end
    page:line()
  end
  for number, step in ipairs(found.steps) do
    local has_key = #step.actions > 0
    local function run()
      take(step.actions, step.title)
    end
    if has_key and not (first or step.done or found.ready) then
      first = { key = '<CR>', label = #step.actions == 1 and step.actions[1].title or step.title, run = run }
    end
    table.insert(keys, has_key and { key = tostring(number), label = step.title, run = run, hidden = true } or nil)
    local mark = step.done and { '✓ ', 'FanlaneDone' } or { '○ ', 'FanlaneBlocked' }
    page:line({ { has_key and number .. '  ' or '   ', 'FanlaneKey' }, mark, { step.title, 'FanlaneTitle' } })
    page:hang({ { '     ' } }, { step.detail, step.done and 'FanlaneMuted' or nil })
  end
  table.insert(keys, found.ready and { key = '<CR>', label = 'Start a run', run = go_on } or first)
  table.insert(keys, { key = 'r', label = 'look again', run = open })
  local close = dialog.open_page('Set up fanlane', page, keys)
  latest = { buf = vim.api.nvim_get_current_buf(), close = close, found = found }
end

---@param outcome fanlane.Outcome?
function open(outcome)
  if program.command() then
    -- The workspace is chosen from the current buffer, which is about to be a floating one.
    client.connect(function() end, function() end)
  end
  local close = dialog.open('Set up fanlane', 'Looking at this machine…', {})
  steps.look(function(found)
    if close() then
      show(found, outcome)
    elseif outcome then
      notify.info(outcome.text)
    end
  end)
end

---@param resume? function Goes back to the run that could not start.
function M.open(resume)
  go_on = resume or start_run
  open()
end

--- Another window or a terminal may have done a step.
function M.refresh()
  local page = latest
  if page and page.buf == vim.api.nvim_get_current_buf() then
    steps.look(function(found)
      if not vim.deep_equal(found, page.found) and page.close() then
        show(found)
      end
    end)
  end
end

function M.login()
  go_on = start_run
  perform({ id = 'login', title = 'Give an API key', command = 'fanlane.login', arguments = {} })
end

function M.demo()
  perform({ id = 'demo', title = 'Try the demo', command = 'fanlane.demo', arguments = {} })
end

return M
