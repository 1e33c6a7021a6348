-- Asks the question of an action.
local attachments = require('fanlane.message.attachments')
local compose = require('fanlane.ui.compose')
local dialog = require('fanlane.ui.dialog')
local state = require('fanlane.state')

local M = {}

---@class fanlane.Composed What comes with an answer that is kept in a draft.
---@field accepted function To be called once the action has succeeded.
---@field action fanlane.Action The way of sending that the user chose.
---@field attachments fanlane.Attachment[]?

---@alias fanlane.Answered fun(answer: string?, written: fanlane.Composed?)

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

--- Any follow-up takes the comments that wait for its lanes.
---@param action fanlane.Action
---@return string?
local function comments_with(action)
  local waiting = action.command == 'fanlane.followUp' and state.comments[action.arguments.run]
  local way = vim.iter(waiting and waiting.actions or {}):find(function(each)
    return not action.arguments.lane or each.arguments.lane == action.arguments.lane
  end)
  return way and (way.title:gsub('^Send ', ''))
end

--- A lane has one draft, whether its follow-up waits, steers or sends comments.
---@param action fanlane.Action
---@param options fanlane.Performing
---@param callback fanlane.Answered
local function text(action, options, callback)
  local input, is_message = assert(action.input), action.input.kind == 'message'
  local about = { action.command:match('%.(.*)'), action.arguments.run or '', action.arguments.lane or '' }
  local draft = compose.starting_with(table.concat(about, '-'), not options.answer and input.value or nil)
  local function sending(chosen)
    return function(words)
      local attached = attachments.of(draft)
      local function accepted()
        compose.sent(draft, words, attached)
      end
      local to_send = is_message and attachments.to_send(draft) or nil
      callback(words, { accepted = accepted, action = chosen, attachments = to_send })
    end
  end
  -- What an earlier attempt attached is shown again before it is sent.
  local is_fresh = #attachments.of(draft) == 0
  if is_message then
    attachments.take(draft)
    attachments.add(draft, options.attached)
  end
  if compose.is_all_of(draft, options.answer) and is_fresh then
    return sending(action)(options.answer)
  end
  compose.open({
    draft = draft,
    title = input.prompt,
    verb = options.other and 'after its turn' or action.confirm and 'go on' or 'send',
    may_be_empty = input.may_be_empty,
    is_message = is_message,
    note = comments_with(action),
    other = options.other and { verb = 'steer now', on_text = sending(options.other) },
    at = options.at,
  }, sending(action))
end

---@param action fanlane.Action
---@param options fanlane.Performing
---@param callback fanlane.Answered
function M.ask(action, options, callback)
  local input = assert(action.input)
  if input.kind == 'text' or input.kind == 'message' then
    text(action, options, callback)
  elseif options.answer then
    callback(options.answer)
  elseif input.kind == 'choice' then
    vim.ui.select(input.options, { prompt = input.prompt, kind = 'fanlane' }, function(choice)
      callback(choice)
    end)
  elseif input.kind == 'secret' then
    callback(secret(input))
  else
    local between = input.kind == 'lanes' and ' ' or ' / '
    local examples = #input.options > 0 and (' (%s)'):format(table.concat(input.options, between)) or ''
    local completion = input.kind == 'file' and 'file' or nil
    local prompt = input.prompt .. examples .. ': '
    vim.ui.input({ prompt = prompt, default = input.value, completion = completion }, function(answer)
      callback(answer)
    end)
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
