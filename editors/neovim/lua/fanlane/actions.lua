-- Performs any action and shows any reply, without knowing what either means.
local client = require('fanlane.client')
local compose = require('fanlane.ui.compose')
local dialog = require('fanlane.ui.dialog')
local edits = require('fanlane.buffers.edits')
local notify = require('fanlane.ui.notify')
local state = require('fanlane.state')
local viewer = require('fanlane.ui.viewer')

local M = {}

---@param reply fanlane.Reply
---@param last string? A further paragraph.
local function words_of(reply, last)
  local lines = vim.list_extend({ reply.message or '' }, reply.lines or {})
  return vim.trim(table.concat(vim.list_extend(lines, { last }), '\n'))
end

--- One numbered key for each action, to put in a dialog.
---@param offered fanlane.Action[]
---@param after? function Called once an action has succeeded.
---@return fanlane.Key[]
function M.as_keys(offered, after)
  local keys = {}
  for number, action in ipairs(vim.list_slice(offered, 1, 9)) do
    keys[number] = {
      key = tostring(number),
      label = action.title,
      listed = true,
      run = function()
        M.perform(action, { after = after })
      end,
    }
  end
  return keys
end

---@param offered fanlane.Action[]
---@param prompt string
function M.choose(offered, prompt)
  vim.ui.select(offered, {
    prompt = prompt,
    kind = 'fanlane',
    format_item = function(action)
      return action.title
    end,
  }, function(action)
    if action then
      M.perform(action)
    end
  end)
end

---@param reply fanlane.Reply
function M.show(reply)
  if reply.is_choice then
    return M.choose(reply.actions, reply.message)
  end
  local offered, unsaved = reply.actions or {}, edits.take_unseen()
  state.offered = offered
  if reply.document then
    viewer.document(reply.document)
  end
  if reply.file then
    viewer.follow(vim.uri_to_fname(reply.file))
  end
  if reply.terminal then
    viewer.terminal(reply.terminal)
  end
  local hidden = ('Unsaved in hidden buffers: %s. :wall saves them.'):format(table.concat(unsaved, ', '))
  local words = notify.with_offer(words_of(reply, #unsaved > 0 and hidden or nil), offered)
  if words ~= '' then
    notify.info(words)
  end
end

---@param failure fanlane.Failure
function M.refused(failure)
  local ways = type(failure.data) == 'table' and failure.data.actions or {}
  state.offered = ways
  -- A dialog would take the keys of someone who has gone on typing.
  if #ways > 0 and vim.api.nvim_get_mode().mode == 'n' then
    dialog.open('Not done', failure.message, M.as_keys(ways), true)
  else
    notify.error(notify.with_offer(failure.message, ways))
  end
end

---@param command fanlane.Command
---@param arguments table
---@param after? function Called once it has succeeded.
function M.run(command, arguments, after)
  client.execute(command, arguments, function(reply)
    if command == 'fanlane.review' and not arguments.stop then
      require('fanlane.review').begin()
    end
    M.show(reply)
    if after then
      after()
    end
  end, M.refused)
end

---@param action fanlane.Action
---@param callback fun(answer: string?, accepted: function?)
local function ask(action, callback)
  local input = assert(action.input)
  if input.kind == 'choice' then
    vim.ui.select(input.options, { prompt = input.prompt, kind = 'fanlane' }, function(choice)
      callback(choice)
    end)
  elseif input.kind == 'text' then
    local draft = table.concat({ action.id, action.arguments.run or '', action.arguments.lane or '' }, '-')
    compose.open({ draft = draft, title = input.prompt, verb = 'send' }, function(text)
      callback(text, function()
        compose.forget(draft)
      end)
    end)
  else
    local completion = input.kind == 'file' and 'file' or nil
    local examples = #input.options > 0 and (' (%s)'):format(table.concat(input.options, ' / ')) or ''
    vim.ui.input({ prompt = input.prompt .. examples .. ': ', completion = completion }, function(text)
      callback(text)
    end)
  end
end

local function confirm(action, arguments, callback)
  client.execute(action.command, vim.tbl_extend('force', arguments, { dry_run = true }), function(reply)
    local words = words_of(reply, reply.document and reply.document.text)
    arguments.shown = reply.shown
    dialog.confirm(action.title .. '?', words, callback)
  end, M.refused)
end

---@param action fanlane.Action
---@param options? { answer?: string, after?: function } `answer` stands in for asking.
function M.perform(action, options)
  options = options or {}
  local arguments = vim.deepcopy(action.arguments)
  state.focus = arguments.run or state.focus

  local function go_on(accepted)
    local function run()
      M.run(action.command, arguments, function()
        for _, callback in pairs({ accepted, options.after }) do
          callback()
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
    if answer and answer ~= '' then
      local is_path = action.input.kind == 'file'
      arguments[action.input.argument] = is_path and vim.fn.fnamemodify(answer, ':p') or answer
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
    ask(action, answered)
  end
end

return M
