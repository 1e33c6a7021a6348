-- Starts a run in two steps: write the task, then confirm the lanes.
local Page = require('fanlane.ui.page')
local actions = require('fanlane.actions')
local choice = require('fanlane.start.choice')
local client = require('fanlane.client')
local compose = require('fanlane.ui.compose')
local dashboard = require('fanlane.dashboard')
local dialog = require('fanlane.ui.dialog')
local notify = require('fanlane.ui.notify')
local state = require('fanlane.state')
local text = require('fanlane.ui.text')
local windows = require('fanlane.ui.windows')
local workspace = require('fanlane.workspace')

local M = {}

local TASK_LINES = 4

---@class fanlane.Start
---@field draft string The name of the task's draft.
---@field selection fanlane.Selection?
---@field context string? The selection, in a few words.
---@field options fanlane.Options? Nil until the server has answered.
---@field choice table? All of the run's arguments but its task and selection.

local write, plan

--- Holds the cursor until the server answers, so that the next dialog cannot take keys that were meant for a file.
---@return fun(): boolean close Says whether the user is still waiting.
local function wait(words)
  return dialog.open('fanlane', words, {})
end

---@param start fanlane.Start
local function arguments_of(start)
  return vim.tbl_extend('force', start.choice, { task = compose.text(start.draft), selection = start.selection })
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
  if start.context then
    page:line({ { 'with ' .. start.context, 'FanlaneMuted' } })
  end
  page:line()
  if outcome.plan then
    page:rows(outcome.plan.rows, { '' })
    for index, note in ipairs(outcome.plan.notes) do
      if index == 1 then
        page:line()
      end
      page:hang({ { '! ', 'FanlaneBlocked' } }, { note })
    end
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
    client.execute('fanlane.run', arguments, function(run)
      compose.forget(start.draft)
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
    table.insert(keys, key('o', 'options', choice.change_options, start.choice, start.options, again))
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
  local title = start.context and 'Task, with ' .. start.context or 'Task'
  compose.open({ draft = start.draft, title = title, verb = 'go on' }, function()
    plan(start)
  end)
end

---@param task? string Skips the first step, unless there is a draft, to which it is added.
---@param range? { first: integer, last: integer }
function M.begin(task, range)
  local start = { draft = 'task' }
  if range then
    if not workspace.path_of(0) then
      return notify.error('Only lines of a file can be context. Leave the range out, and paste them into the task.')
    end
    local lines = vim.api.nvim_buf_get_lines(0, range.first - 1, range.last, true)
    start.selection = { uri = vim.uri_from_bufnr(0), start = range.first - 1, text = table.concat(lines, '\n') .. '\n' }
    start.context = ('%s:%d-%d'):format(vim.fn.expand('%:~:.'), range.first, range.last)
  end
  local draft = compose.text(start.draft)
  if task and task ~= draft then
    compose.append(start.draft, task)
  end
  -- The workspace is chosen from the current buffer, which is about to be a floating one.
  client.connect(function() end, function() end)
  if compose.text(start.draft) == task then
    plan(start)
  else
    write(start)
  end
end

--- Opens the task of a run that the server has drafted.
---@param draft fanlane.Draft
function M.from_draft(draft)
  local chosen = vim.tbl_extend('force', draft.choice, draft.more, { attach = draft.attach, folder = draft.folder })
  write({ draft = compose.starting_with('task', draft.task), choice = chosen })
end

return M
