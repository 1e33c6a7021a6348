-- Asks the question of an action.
local compose = require('fanlane.ui.compose')
local dialog = require('fanlane.ui.dialog')

local M = {}

---@alias fanlane.Answered fun(answer: string?, accepted: function?) `accepted` is called once the action has succeeded.

--- inputsecret() keeps no history, whereas a replacement of vim.ui.input() would hold the text in a buffer.
---@param input fanlane.Input
---@return string?
local function secret(input)
  if vim.fn.reg_recording() ~= '' then
    -- The sign of the recording would cover a message.
    dialog.open('Not asked', 'A macro is being recorded, and would keep what you type. Stop it, then try again.', {})
    return nil
  end
  local cancelled = '\n'
  local ok, text = pcall(vim.fn.inputsecret, { prompt = input.prompt .. ': ', cancelreturn = cancelled })
  vim.cmd('echo "" | redraw')
  return ok and text ~= cancelled and text or nil
end

---@param action fanlane.Action
---@param callback fanlane.Answered
local function text(action, callback)
  local input = assert(action.input)
  local about = { action.id, action.arguments.run or '', action.arguments.lane or '' }
  local draft = compose.starting_with(table.concat(about, '-'), input.value)
  local options = { draft = draft, title = input.prompt, verb = 'send', may_be_empty = input.may_be_empty }
  compose.open(options, function(words)
    callback(words, function()
      compose.forget(draft)
    end)
  end)
end

---@param action fanlane.Action
---@param callback fanlane.Answered
function M.ask(action, callback)
  local input = assert(action.input)
  if input.kind == 'choice' then
    vim.ui.select(input.options, { prompt = input.prompt, kind = 'fanlane' }, function(choice)
      callback(choice)
    end)
  elseif input.kind == 'text' or input.kind == 'message' then
    text(action, callback)
  elseif input.kind == 'secret' then
    callback(secret(input))
  else
    local between = input.kind == 'lanes' and ' ' or ' / '
    local examples = #input.options > 0 and (' (%s)'):format(table.concat(input.options, between)) or ''
    local completion = input.kind == 'file' and 'file' or nil
    local prompt = input.prompt .. examples .. ': '
    vim.ui.input({ prompt = prompt, default = input.value, completion = completion }, callback)
  end
end

--- The answer as the action's argument.
---@param input fanlane.Input
---@param answer string
---@return string|string[]
function M.argument(input, answer)
  if input.kind == 'lanes' then
    return vim.split(answer:upper(), '[%s,]+', { trimempty = true })
  end
  return input.kind == 'file' and answer ~= '' and vim.fn.fnamemodify(answer, ':p') or answer
end

return M
