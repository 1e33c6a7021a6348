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
---@return string[]
local function lines_of(reply)
  local lines = vim.split(reply.message or '', '\n', { trimempty = true })
  if #lines > 0 and #(reply.lines or {}) > 0 then
    table.insert(lines, '')
  end
  return vim.list_extend(lines, reply.lines or {})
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

---@param reply fanlane.Reply
function M.show(reply)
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
  local lines = lines_of(reply)
  if #unsaved > 0 then
    table.insert(lines, ('Unsaved in hidden buffers: %s. :wall saves them.'):format(table.concat(unsaved, ', ')))
  end
  if #lines > 1 then
    dialog.tell('fanlane', lines, M.as_keys(offered))
  elseif lines[1] then
    notify.info(lines[1])
  end
end

---@param failure fanlane.Failure
function M.refused(failure)
  local ways = type(failure.data) == 'table' and failure.data.actions or {}
  state.offered = ways
  if #ways == 0 then
    return notify.error(failure.message)
  end
  dialog.tell('Not done', vim.split(failure.message, '\n', { trimempty = true }), M.as_keys(ways))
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
    vim.ui.input({ prompt = input.prompt .. ' ', completion = completion }, function(text)
      callback(text)
    end)
  end
end

local function confirm(action, arguments, callback)
  client.execute(action.command, vim.tbl_extend('force', arguments, { dry_run = true }), function(reply)
    local lines = lines_of(reply)
    if reply.document then
      vim.list_extend(lines, vim.split('\n' .. reply.document.text:gsub('\n$', ''), '\n'))
    end
    dialog.open(action.title, lines, { { key = 'y', label = 'go ahead', run = callback } })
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

  if not action.input then
    go_on()
  elseif options.answer then
    answered(options.answer)
  else
    ask(action, answered)
  end
end

return M
