-- Performs any action and shows any reply, without knowing what either means.
local ask = require('fanlane.ui.ask')
local client = require('fanlane.client')
local config = require('fanlane.config')
local dialog = require('fanlane.ui.dialog')
local edits = require('fanlane.buffers.edits')
local notify = require('fanlane.ui.notify')
local onward = require('fanlane.review.onward')
local saving = require('fanlane.buffers.saving')
local state = require('fanlane.state')
local viewer = require('fanlane.ui.viewer')

local M = {}

--- What follows once a way forward from a refusal has succeeded, however the user gets to it.
---@type table<fanlane.Action, fanlane.Sequel>
local sequels = setmetatable({}, { __mode = 'k' })

---@class fanlane.Sequel
---@field after? fun(arguments: table)
---@field keeps_text? boolean Whether the user's words wait in a draft until then.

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

--- The address is shown too, for a browser that does not come up or is on another machine.
---@param reply fanlane.Reply
local function open_page(reply)
  local _, failure = vim.ui.open(reply.page.launch_url)
  reply.message = reply.message ~= '' and reply.message or reply.page.title
  local lead = failure and 'No browser could be started. Open:' or 'In your browser:'
  vim.list_extend(reply.lines, { lead, reply.page.url })
end

---@param reply fanlane.Reply
---@param unsaved string[] The hidden buffers that it has edited.
---@param origin fanlane.Origin?
local function show(reply, unsaved, origin)
  if reply.is_choice and #reply.actions == 1 and reply.actions[1].input then
    return M.perform(reply.actions[1]) -- Its question can still be declined.
  elseif reply.is_choice and reply.document then
    return viewer.choice(reply)
  elseif reply.is_choice then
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
  if reply.page then
    open_page(reply)
  end
  local hidden = ('Unsaved in hidden buffers: %s. :wall saves them.'):format(table.concat(unsaved, ', '))
  local words = notify.with_offer(words_of(reply, #unsaved > 0 and hidden or nil), offered)
  if origin and origin.command == 'fanlane.commit' and #offered > 0 and vim.fn.mode() == 'n' then
    dialog.open('Committed', words_of(reply), M.as_keys(offered), true)
  elseif words ~= '' and reply.go_to and reply.go_to == state.visited and #unsaved == 0 and #offered > 0 then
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
---@param command? fanlane.Command
---@param sequel? fanlane.Sequel Goes over to the ways forward that are the same command in another form.
function M.refused(failure, command, sequel)
  local ways = type(failure.data) == 'table' and failure.data.actions or {}
  local message = failure.message .. (sequel and sequel.keeps_text and '\nWhat you wrote is kept.' or '')
  state.offered = ways
  for _, way in ipairs(ways) do
    sequels[way] = way.command == command and sequel or nil
  end
  -- A dialog would take the keys of someone who has gone on typing.
  if #ways > 0 and vim.api.nvim_get_mode().mode == 'n' then
    dialog.open('Not done', message, M.as_keys(ways), true)
  else
    notify.error(notify.with_offer(message, ways))
  end
end

--- A commit takes what is in the files.
local function is_prepared(command)
  return command ~= 'fanlane.commit' or saving.save_accepted()
end

---@param command fanlane.Command
---@param arguments table
---@param after? fun(arguments: table) Called once it has succeeded, or a way forward from its refusal has.
---@param keeps_text? boolean
function M.run(command, arguments, after, keeps_text)
  if not is_prepared(command) then
    return
  elseif command == 'fanlane.refresh' or arguments.refresh == 'first' then
    notify.info('Refreshing…')
  end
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
    M.refused(failure, command, { after = after, keeps_text = keeps_text })
  end)
end

---@param sequel fanlane.Sequel
local function confirm(action, arguments, sequel, callback)
  client.execute(action.command, vim.tbl_extend('force', arguments, { dry_run = true }), function(reply)
    local words = words_of(reply, reply.document and reply.document.text)
    arguments.shown = reply.shown
    dialog.confirm(action.title .. '?', words, callback)
  end, function(failure)
    M.refused(failure, action.command, sequel)
  end)
end

---@class fanlane.Performing
---@field answer? string Stands in for asking.
---@field after? function
---@field send? fun(arguments: table) Runs the command and shows its reply, in place of the usual way.
---@field attached? fanlane.Attached For a message.
---@field other? fanlane.Action Steers with the same message.
---@field at? fanlane.Spot Where to ask for a text.

---@param action fanlane.Action
---@param options? fanlane.Performing
function M.perform(action, options)
  if action.command == 'fanlane.setup' then
    return require('fanlane.setup').open(options and options.after) -- Its result is a page, and no reply.
  elseif action.command == 'fanlane.conversation' then
    return require('fanlane.conversation').open(action.arguments.run, action.arguments.lane)
  end
  options = options or {}
  state.focus = action.arguments.run or state.focus

  ---@param composed fanlane.Composed?
  local function go_on(arguments, composed)
    local earlier = sequels[action] or {}
    local callbacks = { composed and composed.accepted, earlier.after, options.after }
    local sequel = { keeps_text = composed ~= nil or earlier.keeps_text }
    function sequel.after(taken)
      for _, callback in pairs(callbacks) do
        callback(taken)
      end
    end
    local function run()
      if options.send then
        return options.send(arguments)
      end
      M.run(action.command, arguments, sequel.after, sequel.keeps_text)
    end
    if not action.confirm then
      run()
    elseif is_prepared(action.command) then
      confirm(action, arguments, sequel, run)
    end
  end

  ---@param composed fanlane.Composed?
  local function answered(answer, composed)
    if answer and (answer ~= '' or action.input.may_be_empty) then
      local arguments = vim.deepcopy((composed and composed.action or action).arguments)
      arguments[action.input.argument] = ask.argument(action.input, answer)
      arguments.attachments = composed and composed.attachments or arguments.attachments
      go_on(arguments, composed)
    end
  end

  if options.answer and not action.input then
    notify.error(('"%s" asks nothing, so leave out "%s".'):format(action.title, options.answer))
  elseif action.input then
    ask.ask(action, options, answered)
  else
    go_on(vim.deepcopy(action.arguments))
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
