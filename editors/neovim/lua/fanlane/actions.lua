-- Performs any action and shows any reply, without knowing what either means.
local ask = require('fanlane.ui.ask')
local client = require('fanlane.client')
local config = require('fanlane.config')
local dialog = require('fanlane.ui.dialog')
local edits = require('fanlane.buffers.edits')
local notify = require('fanlane.ui.notify')
local onward = require('fanlane.review.onward')
local state = require('fanlane.state')
local viewer = require('fanlane.ui.viewer')

local M = {}

---@param reply fanlane.Reply
---@param last string? A further paragraph.
local function words_of(reply, last)
  local lines = vim.list_extend({ reply.message or '' }, reply.lines or {})
  return vim.trim(table.concat(vim.list_extend(lines, { last }), '\n'))
end

M.words_of = words_of

--- One numbered key for each action, to put in a dialog.
---@param offered fanlane.Action[]
---@param after? function Called once an action has succeeded.
---@param perform? fun(action: fanlane.Action) In place of the usual way.
---@return fanlane.Key[]
function M.as_keys(offered, after, perform)
  local keys = {}
  for number, action in ipairs(vim.list_slice(offered, 1, 9)) do
    keys[number] = {
      key = tostring(number),
      label = action.title,
      listed = true,
      run = function()
        (perform or M.perform)(action, { after = after })
      end,
    }
  end
  return keys
end

---@param offered fanlane.Action[]
---@param prompt string
---@param perform? fun(action: fanlane.Action) In place of the usual way.
function M.choose(offered, prompt, perform)
  vim.ui.select(offered, {
    prompt = prompt,
    kind = 'fanlane',
    format_item = function(action)
      return action.title
    end,
  }, function(action)
    if action then
      (perform or M.perform)(action)
    end
  end)
end

--- In a tab page of its own, so that the user's project stays as it is in the others.
local function open_project(uri)
  vim.cmd.tabnew()
  vim.cmd.tcd({ args = { vim.uri_to_fname(uri) }, magic = { file = false }, mods = { silent = true } })
  vim.cmd('Fanlane')
end

---@param reply fanlane.Reply
---@param unsaved string[] The hidden buffers that it has edited.
---@param origin fanlane.Origin?
local function show(reply, unsaved, origin)
  if reply.is_choice then
    return M.choose(reply.actions, reply.message)
  end
  local offered = reply.actions or {}
  state.offered = offered
  viewer.reply(reply, origin)
  if reply.draft then
    require('fanlane.start').from_draft(reply.draft)
  end
  if reply.folder then
    open_project(reply.folder)
  end
  local hidden = ('Unsaved in hidden buffers: %s. :wall saves them.'):format(table.concat(unsaved, ', '))
  local words = notify.with_offer(words_of(reply, #unsaved > 0 and hidden or nil), offered)
  if words ~= '' and reply.go_to and reply.go_to == state.visited and #unsaved == 0 and #offered > 0 then
    notify.brief(words) -- It lists what is needed, as the hunks' headings do.
  elseif words ~= '' then
    notify.info(words)
  end
end

--- Goes where a reply leads, and shows it.
---@param reply fanlane.Reply
---@param decision? fanlane.Decision
---@param origin? fanlane.Origin
function M.conclude(reply, decision, origin)
  -- It is no news that a buffer is hidden behind its own hunk, or by going on from it.
  local unsaved = edits.take_unseen()
  unsaved = vim.b.fanlane_hunk and {} or unsaved
  local is_awaited, is_finished = onward.is_awaited(decision), onward.was_last(decision) and not state.hunk(reply.go_to)
  if is_awaited then
    onward.go(decision, reply.go_to)
  end
  require('fanlane.review').close_stale()
  if is_finished and is_awaited and config.options.advance then
    state.offered = reply.actions
    return require('fanlane.review.finish').offer(words_of(reply))
  elseif is_finished then
    table.insert(reply.lines, 'No hunk is left. :Fanlane finish offers saving and the check.')
  end
  show(reply, unsaved, origin)
end

---@param failure fanlane.Failure
---@param after? function Called once a way forward has succeeded.
function M.refused(failure, after)
  local ways = type(failure.data) == 'table' and failure.data.actions or {}
  state.offered = ways
  -- A dialog would take the keys of someone who has gone on typing.
  if #ways > 0 and vim.api.nvim_get_mode().mode == 'n' then
    dialog.open('Not done', failure.message, M.as_keys(ways, after), true)
  else
    notify.error(notify.with_offer(failure.message, ways))
  end
end

---@param command fanlane.Command
---@param arguments table
---@param after? fun(arguments: table) Called once it has succeeded, or a way forward from its refusal has.
function M.run(command, arguments, after)
  local decision, before = onward.sent(command, arguments), state.review
  client.execute(command, arguments, function(reply)
    onward.answered(decision)
    if after then
      after(arguments)
    end
    if command == 'fanlane.review' and not (arguments.stop or reply.is_choice) then
      require('fanlane.review').begin(before, words_of(reply))
    else
      M.conclude(reply, decision, { run = arguments.run, command = command, arguments = arguments })
    end
  end, function(failure)
    onward.answered(decision)
    require('fanlane.review').close_stale()
    M.refused(failure, command == 'fanlane.adjust' and after or nil)
  end)
end

local function confirm(action, arguments, callback)
  client.execute(action.command, vim.tbl_extend('force', arguments, { dry_run = true }), function(reply)
    local words = words_of(reply, reply.document and reply.document.text)
    arguments.shown = reply.shown
    dialog.confirm(action.title .. '?', words, callback)
  end, M.refused)
end

---@class fanlane.Performing
---@field answer? string Stands in for asking.
---@field after? function
---@field send? fun(arguments: table) Runs the command and shows its reply, in place of the usual way.

---@param action fanlane.Action
---@param options? fanlane.Performing
function M.perform(action, options)
  if action.command == 'fanlane.setup' then
    return require('fanlane.setup').open(options and options.after) -- Its result is a page, and no reply.
  end
  options = options or {}
  local arguments = vim.deepcopy(action.arguments)
  state.focus = arguments.run or state.focus

  local function go_on(accepted)
    local function run()
      if options.send then
        return options.send(arguments)
      end
      M.run(action.command, arguments, function()
        for _, callback in pairs({ accepted, options.after }) do
          callback(arguments)
        end
      end)
    end
    if action.confirm then
      confirm(action, arguments, run)
    else
      run()
    end
  end

  local function answered(answer, accepted)
    if answer and (answer ~= '' or action.input.may_be_empty) then
      arguments[action.input.argument] = ask.argument(action.input, answer)
      go_on(accepted)
    end
  end

  if options.answer and not action.input then
    notify.error(('"%s" asks nothing, so leave out "%s".'):format(action.title, options.answer))
  elseif not action.input then
    go_on()
  elseif options.answer then
    answered(options.answer)
  else
    ask.ask(action, answered)
  end
end

--- Takes a file as a lane has it, in place of what other lanes put there. The user has not seen all that this does.
---@param uri string
function M.take_file(run, lane, uri)
  M.perform({
    id = 'take-file',
    title = ('Take %s from lane %s'):format(vim.fs.basename(vim.uri_to_fname(uri)), lane),
    command = 'fanlane.accept',
    arguments = { run = run, lane = lane, files = { uri }, instead = true },
    confirm = true,
  })
end

return M
