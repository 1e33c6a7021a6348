-- Starts a run in two steps: write the task, then confirm the lanes.
local Page = require('fanlane.ui.page')
local actions = require('fanlane.actions')
local attachments = require('fanlane.message.attachments')
local choice = require('fanlane.start.choice')
local client = require('fanlane.client')
local compose = require('fanlane.ui.compose')
local dashboard = require('fanlane.dashboard')
local dialog = require('fanlane.ui.dialog')
local notify = require('fanlane.ui.notify')
local run_options = require('fanlane.start.options')
local sources = require('fanlane.message.sources')
local state = require('fanlane.state')
local text = require('fanlane.ui.text')
local windows = require('fanlane.ui.windows')

local M = {}

local TASK_LINES = 4

---@class fanlane.Start
---@field draft string The name of the task's draft.
---@field options fanlane.Options? Nil until the server has answered.
---@field choice table? All of the run's arguments but its task and attachments.

local write, plan

--- Holds the cursor until the server answers, so that the next dialog cannot take keys that were meant for a file.
---@return fun(): boolean close Says whether the user is still waiting.
local function wait(words)
  return dialog.open('fanlane', words, {})
end

---@param start fanlane.Start
local function arguments_of(start)
  local message = { task = compose.text(start.draft), attachments = attachments.to_send(start.draft) }
  return vim.tbl_extend('force', start.choice, message)
end

---@param start fanlane.Start
---@param outcome { plan?: fanlane.Plan, failure?: fanlane.Failure }
local function describe(start, outcome)
  local page, task = Page.new(windows.float_width()), vim.split(compose.text(start.draft), '\n')
  for _, line in ipairs(vim.list_slice(task, 1, TASK_LINES)) do
    page:line({ { text.cut(text.one_line(line), page.width), 'FanlaneTitle' } })
  end
  if #task > TASK_LINES then
    page:line({ { '…', 'FanlaneMuted' } })
  end
  for _, attached in ipairs(attachments.of(start.draft)) do
    page:hang({ { '+ ', 'FanlaneKey' } }, { attached.label, 'FanlaneLink' })
  end
  local granted = start.choice and choice.granted(start.choice)
  if granted then
    page:hang({ { '! ', 'FanlaneBlocked' } }, { ('Lanes get %s.'):format(granted), 'FanlaneBlocked' })
  end
  -- Above the rows, which may not all fit on the screen.
  for _, note in ipairs(outcome.plan and outcome.plan.notes or {}) do
    page:hang({ { '! ', 'FanlaneBlocked' } }, { note })
  end
  page:line()
  if outcome.plan then
    page:rows(outcome.plan.rows, { '' })
  else
    page:prose(outcome.failure.message, 'FanlaneFailed')
  end
  return page
end

---@param start fanlane.Start
---@param outcome { plan?: fanlane.Plan, failure?: fanlane.Failure }
local function confirm(start, outcome)
  local function again()
    plan(start)
  end
  local function key(keys, label, callback, ...)
    local arguments = { ... }
    return {
      key = keys,
      label = label,
      run = function()
        callback(unpack(arguments))
      end,
    }
  end
  local function launch()
    local close = wait('Starting the lanes…')
    local arguments = vim.tbl_extend('force', arguments_of(start), { shown = outcome.plan.shown })
    local attached = attachments.of(start.draft)
    client.execute('fanlane.run', arguments, function(run)
      compose.sent(start.draft, arguments.task, attached)
      state.focus = run.id
      if close() then
        dashboard.open(run.id)
      else
        notify.info(('Run %s has started. :Fanlane shows it.'):format(run.id))
      end
    end, function(failure)
      if close() then
        confirm(start, { failure = failure })
      else
        notify.error(failure.message)
      end
    end)
  end

  local keys = actions.as_keys((outcome.plan or outcome.failure.data or {}).actions or {}, again)
  if outcome.plan then
    table.insert(keys, key('<CR>', 'start', launch))
  else
    table.insert(keys, key('r', 'look again', again))
    table.insert(keys, key('s', 'set up', require('fanlane.setup').open, function()
      start.options = nil
      again()
    end))
  end
  if start.options then
    table.insert(keys, key('a', 'agents', choice.change_lanes, start.choice, start.options, again))
    if #start.options.mcp + #start.choice.mcp > 0 then
      table.insert(keys, key('m', 'MCP', choice.change_servers, start.choice, start.options, again))
    end
    local planning = start.choice.plan and 'no plan' or 'plan first'
    table.insert(keys, key('p', planning, choice.toggle_plan, start.choice, again))
    if choice.granted(start.choice) then
      table.insert(keys, key('x', 'no browser or GPU', choice.take_back_grants, start.choice, again))
    end
    table.insert(keys, key('o', 'options', run_options.change, start.choice, start.options, again))
  end
  table.insert(keys, key('e', 'edit task', write, start))
  local lanes = outcome.plan and outcome.plan.lanes
  local title = not lanes and 'Cannot start yet' or lanes == 1 and 'Start 1 lane?' or ('Start %d lanes?'):format(lanes)
  dialog.open_page(title, describe(start, outcome), keys)
end

--- Asking for the options also starts the snapshot.
---@param start fanlane.Start
local function with_options(start, callback, on_failure)
  if start.options then
    return callback()
  end
  client.execute('fanlane.options', {}, function(options)
    start.options, start.choice = options, start.choice or vim.deepcopy(options.choice)
    callback()
  end, on_failure)
end

---@param start fanlane.Start
function plan(start)
  local close = wait('Looking at the project…')
  local function failed(failure)
    if close() then
      confirm(start, { failure = failure })
    end
  end
  with_options(start, function()
    client.execute('fanlane.plan', arguments_of(start), function(result)
      if close() then
        confirm(start, { plan = result })
      end
    end, failed)
  end, failed)
end

---@param start fanlane.Start
function write(start)
  with_options(start, function() end, function() end) -- The next step shows a failure.
  compose.open({ draft = start.draft, title = 'Task', verb = 'go on', is_message = true }, function()
    plan(start)
  end)
end

---@param task? string Skips the first step, unless there is a draft, to which it is added.
---@param attached? fanlane.Attached
function M.begin(task, attached)
  local start = { draft = 'task' }
  attachments.take(start.draft)
  attachments.add(start.draft, attached)
  -- The workspace is chosen from the current buffer, which is about to be a floating one.
  client.connect(function() end, function() end)
  if compose.is_all_of(start.draft, task) then
    plan(start)
  else
    write(start)
  end
end

--- Opens the task of a run that the server has drafted.
---@param draft fanlane.Draft
function M.from_draft(draft)
  local name = compose.starting_with('task', draft.task)
  for _, path in ipairs(draft.attach) do
    attachments.add(name, sources.path(path)) -- If it is gone, the next step says so.
  end
  write({ draft = name, choice = vim.tbl_extend('force', draft.choice, draft.more, { folder = draft.folder }) })
end

return M
