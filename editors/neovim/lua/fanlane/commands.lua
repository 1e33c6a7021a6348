-- Reads the arguments of :Fanlane, and hands them on.
local actions = require('fanlane.actions')
local attaching = require('fanlane.message.attaching')
local client = require('fanlane.client')
local dashboard = require('fanlane.dashboard')
local deciding = require('fanlane.review.deciding')
local dialog = require('fanlane.ui.dialog')
local finish = require('fanlane.review.finish')
local hunk_menu = require('fanlane.review.hunk_menu')
local loop = require('fanlane.loop')
local menu = require('fanlane.menu')
local notify = require('fanlane.ui.notify')
local program = require('fanlane.program')
local review = require('fanlane.review')
local runs = require('fanlane.runs')
local setup = require('fanlane.setup')
local sources = require('fanlane.message.sources')
local start = require('fanlane.start')
local state = require('fanlane.state')
local subcommands = require('fanlane.subcommands')
local versus = require('fanlane.review.versus')

local M = {}

local NO_RUN = 'This workspace has no run yet. Start one with :Fanlane run'

---@class fanlane.Call
---@field name string
---@field scope fanlane.Scope
---@field names_run boolean?
---@field rest string? What is left after the run and the lane.
---@field range fanlane.Range?
---@field attached fanlane.Attached? The lines of the range, for a message.
---@field mods table
---@field count integer

---@param call fanlane.Call
local function decide(call)
  if call.rest == 'file' and (call.scope.lane or call.names_run) then
    notify.error(('`file` takes no run or lane. Review that one first, then use :Fanlane %s file.'):format(call.name))
  elseif call.rest == 'file' then
    deciding.file(call.name)
  elseif call.rest == 'with-needs' and call.name == 'accept' and not (call.scope.lane or call.names_run) then
    deciding.here('accept', call.range, true)
  elseif call.scope.lane then
    menu.perform(call.name, call.scope)
  elseif call.rest or call.names_run then
    notify.error(('Use :Fanlane %s alone for the hunk here, or add `file` or a lane such as A.'):format(call.name))
  else
    deciding.here(call.name, call.range)
  end
end

---@type table<string, fun(call: fanlane.Call)>
local own = {
  dashboard = function(call)
    dashboard.open(call.scope.run, call.mods)
  end,
  actions = function(call)
    menu.open(call.scope)
  end,
  message = function()
    dialog.open('Last message', notify.last or 'There has been none.', {})
  end,
  restart = function()
    client.disconnect()
    client.connect(function()
      notify.info('Connected again.')
    end)
  end,
  runs = function(call)
    runs.pick(call.rest, function(run)
      dashboard.open(run, call.mods)
    end)
  end,
  login = setup.login,
  demo = setup.demo,
  review = function(call)
    if call.rest and (call.rest ~= 'all' or call.scope.lane) then
      return notify.error('Use :Fanlane review alone for the pick, or add `all` or a lane such as A.')
    end
    actions.run('fanlane.review', vim.tbl_extend('error', call.scope, { best = not (call.rest or call.scope.lane) }))
  end,
  ['stop-review'] = function()
    actions.run('fanlane.review', { run = state.review.run, stop = true })
  end,
  next = function(call)
    review.step(call.count)
  end,
  prev = function(call)
    review.step(-call.count)
  end,
  cycle = review.cycle,
  preview = review.preview,
  quickfix = review.quickfix,
  accept = decide,
  reject = decide,
  about = review.about,
  alternatives = function()
    review.toggle_alternatives()
  end,
  edit = deciding.edit,
  finish = function()
    if not state.review.run then
      return review.nothing_here()
    end
    finish.offer()
  end,
  ['keep-both'] = deciding.both,
  lines = function(call)
    deciding.lines(call.range)
  end,
  menu = hunk_menu.open,
  needs = review.needs,
  take = function(call)
    if call.rest or call.names_run then
      return notify.error('Name only a lane of the run under review, as in :Fanlane take B')
    end
    deciding.take(call.scope.lane)
  end,
  ['undo-decision'] = deciding.undo,
  versus = function(call)
    if call.rest and not (call.scope.lane and call.rest:match('^%u%u?$')) then
      return notify.error('Name up to two lanes, as in :Fanlane versus A B')
    end
    versus.open(call.scope.run, { call.scope.lane, call.rest })
  end,
}

own = vim.tbl_extend('error', own, loop)

local TAKES_TEXT = { answer = true, ['follow-up'] = true, fork = true, steer = true }
local TAKES_LINES = { run = true, ['follow-up'] = true, steer = true }
local READS_THE_REST = { review = true, runs = true, comment = true, rewind = true, combine = true }

local function take(text, pattern)
  local word, rest = text:match('^%s*(%S+)%s*(.*)')
  if word and word:match(pattern) then
    return word, rest
  end
  return nil, text
end

--- Takes the run and the lane off the front of `call.rest`.
---@param call fanlane.Call
---@return string? problem
local function read_scope(call, takes)
  local run, rest = take(call.rest or '', '^%d+$')
  if not run then
    run, rest = take(rest, '^last$')
    run = run and state.overview.runs[1]
  end
  -- In ":Fanlane follow-up 3 tests fail" and ":Fanlane answer 2", the number is the user's text.
  local is_text = rest ~= '' and not take(rest, '^%u%u?$') or rest == '' and call.name == 'answer'
  if run and is_text and TAKES_TEXT[call.name] then
    run, rest = nil, call.rest
  end
  local lane
  if takes ~= 'run' then
    lane, rest = take(rest, '^%u%u?$')
  end
  call.names_run = run ~= nil
  run = run or takes == 'hunks' and state.review.run or state.current_run()
  call.scope, call.rest = { run = run, lane = lane }, rest ~= '' and rest or nil
  if not run and call.name ~= 'dashboard' and call.name ~= 'actions' then
    return NO_RUN
  end
end

---@param call fanlane.Call
local function hand_on(call)
  local takes = subcommands[call.name]
  if own[call.name] and call.rest and takes ~= 'hunks' and not READS_THE_REST[call.name] then
    notify.error((':Fanlane %s does not take "%s". See :help :Fanlane-%s'):format(call.name, call.rest, call.name))
  elseif own[call.name] then
    own[call.name](call)
  elseif takes == 'lane' or call.name == 'follow-up' and #state.lanes(call.scope.run) == 1 then
    menu.perform_on_lane(call.name, call.scope, call.rest, call.attached)
  else
    menu.perform(call.name, call.scope, call.rest, call.attached)
  end
end

---@param call fanlane.Call
local function dispatch(call)
  local takes = subcommands[call.name]
  local problem = takes ~= 'none' and takes ~= 'workspace' and takes ~= 'task' and read_scope(call, takes)
  if problem then
    notify.error(problem)
  elseif call.scope.run then
    runs.load(call.scope.run, function()
      state.focus = call.scope.run
      hand_on(call)
    end)
  else
    hand_on(call)
  end
end

---@param command vim.api.keyset.create_user_command.command_args
function M.run(command)
  local name, rest = command.args:match('^%s*(%S*)%s*(.-)%s*$')
  local call = {
    name = name == '' and 'dashboard' or name,
    scope = {},
    rest = rest ~= '' and rest or nil,
    range = command.range > 0 and { first = command.line1, last = command.line2 } or nil,
    mods = command.smods,
    count = vim.v.count1,
  }
  if call.range and TAKES_LINES[call.name] then
    call.attached = sources.lines(vim.api.nvim_get_current_buf(), call.range)
  end
  if not subcommands[call.name] then
    notify.error(('There is no subcommand "%s". Press <Tab> after :Fanlane for a list.'):format(name))
  elseif call.name == 'login' and call.rest then
    vim.fn.histdel(':', -1)
    notify.error('Use :Fanlane login alone. It asks for the key, and keeps it out of the history.')
  elseif call.name == 'attach' then
    attaching.attach(call.rest, call.range)
  elseif call.name == 'setup' or call.name ~= 'run' and not program.command() and program.can_install() then
    setup.open()
  elseif call.name == 'run' then
    -- Writing the task need not wait for the server.
    start.begin(call.rest, call.attached)
  else
    client.connect(function()
      dispatch(call)
    end)
  end
end

return M
