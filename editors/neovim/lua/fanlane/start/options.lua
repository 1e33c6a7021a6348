-- The menu of a run's options, other than its lanes. The server checks the result when it plans.
local notify = require('fanlane.ui.notify')
local prompts = require('fanlane.start.prompts')

local ask, choose = prompts.ask, prompts.choose

local M = {}

local spending = {
  { name = 'until_pass', label = 'Start lanes in turn, until one passes', kind = 'switch' },
  { name = 'budget', label = "Each lane's budget in USD", kind = 'number' },
  { name = 'total_budget', label = 'Total budget in USD', kind = 'number' },
  { name = 'referee_budget', label = "Automatic referee's budget in USD", kind = 'number' },
  { name = 'retry', label = 'Retry a lane that breaks tests', kind = 'switch' },
}

local seeing = {
  { name = 'browser', label = 'Give lanes a browser', kind = 'switch' },
  { name = 'gpu', label = "Give lanes this machine's GPU", kind = 'switch' },
  { name = 'preview', label = 'Preview command', kind = 'preview' },
  { name = 'pages', label = 'Pages to photograph', kind = 'pages', list = true },
}

--- `among` names the options' list of values. `kind` is text unless it says otherwise. `fields` make a menu of their own.
local fields = {
  { name = 'count', label = 'Number of lanes', kind = 'number' },
  { name = 'providers', label = 'Sandbox', among = 'providers', list = true },
  { name = 'network', label = 'Network', among = 'networks' },
  { name = 'check', label = 'Check command' },
  { name = 'time_limit', label = 'Time limit' },
  { label = 'Spending…', fields = spending },
  { label = 'Browser, GPU and previews…', fields = seeing },
  { name = 'ask', label = 'Ask me for permissions', kind = 'switch' },
  { name = 'template', label = 'Template', among = 'templates' },
  { name = 'mix', label = 'Mix of tiers' },
  { name = 'memory', label = 'Memory limit' },
  { name = 'disk', label = 'Disk limit' },
  { name = 'setup', label = 'Set-up command' },
  { name = 'allow_hosts', label = 'Allowed hosts', list = true },
  { name = 'allow_ports', label = 'Allowed host ports', kind = 'number', list = true },
  { name = 'credentials', label = 'Credentials', list = true },
  { name = 'include', label = 'Ignored files to include', list = true },
  { name = 'images', label = 'Images', list = true },
  { name = 'revision', label = 'Start from revision' },
  { name = 'publish', label = 'Published ports', kind = 'number', list = true },
  { name = 'keep_sandbox', label = 'Keep the sandboxes', kind = 'switch' },
  { name = 'direct', label = 'Write straight to the project', kind = 'switch' },
}

local function shown(value)
  if type(value) == 'table' then
    return #value > 0 and table.concat(value, ', ') or nil
  elseif type(value) == 'boolean' then
    return value and 'yes' or 'no'
  end
  return value == '' and 'none' or value and tostring(value)
end

local function parse(field, answer)
  if field.kind == 'pages' then -- The server splits them, as an address may have a comma.
    return { answer }
  end
  local values = field.list and vim.split(answer, '%s*,%s*', { trimempty = true }) or { answer }
  for index, value in ipairs(field.kind == 'number' and values or {}) do
    local number = tonumber((value:gsub('^%$', '')))
    if not (number and math.abs(number) < 2 ^ 31) then
      return nil, ('"%s" is not a number that fits here, so nothing was changed.'):format(value)
    end
    values[index] = number
  end
  return field.list and values or values[1]
end

local function change(field, choice, options, done)
  local name, label = field.name, field.label
  local function set(answer)
    local value, problem
    if answer then
      value, problem = parse(field, answer)
    end
    if problem then
      return notify.warn(problem)
    end
    choice[name] = value
    if value and (name == 'mix' or name == 'template') then
      choice.agents, choice.commands = {}, {}
    end
  end
  local function type_it()
    local default = choice[name] ~= '' and shown(choice[name]) or nil
    ask(label .. (field.list and ', with commas between' or ''), default, set, done)
  end
  local function entry(words, value)
    return {
      label = words,
      run = function()
        set(value)
        done()
      end,
    }
  end

  if field.kind == 'switch' then
    choice[name] = not choice[name]
    return done()
  elseif field.kind == 'preview' then
    local entries = { { label = 'Type a command…', run = type_it }, entry('As configured'), entry('No previews', '') }
    if options.preview then
      table.insert(entries, 1, entry('Use ' .. options.preview, options.preview))
    end
    return choose(label, entries, done)
  elseif not field.among then
    return type_it()
  end
  local entries = { entry('As configured') }
  for _, value in ipairs(options[field.among]) do
    table.insert(entries, entry(value, value))
  end
  table.insert(entries, field.list and { label = 'Several…', run = type_it } or nil)
  choose(label, entries, done)
end

local function change_one_of(prompt, offered, choice, options, done)
  local entries = vim.tbl_map(function(field)
    local value = shown(choice[field.name])
    return {
      label = field.label .. (value and ': ' .. value or ''),
      run = function()
        if field.fields then
          change_one_of(field.label, field.fields, choice, options, done)
        else
          change(field, choice, options, done)
        end
      end,
    }
  end, offered)
  choose(prompt, entries, done)
end

---@param choice fanlane.Choice
---@param options fanlane.Options
---@param done function
function M.change(choice, options, done)
  change_one_of('Options', fields, choice, options, done)
end

return M
