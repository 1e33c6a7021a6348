-- The menus that change what a task is fanned out to. The server checks the result when it plans.
local notify = require('fanlane.ui.notify')

local M = {}

---@alias fanlane.Entry { label: string, run: function }

---@param entries fanlane.Entry[]
local function choose(prompt, entries, on_cancel)
  vim.ui.select(entries, {
    prompt = prompt,
    kind = 'fanlane',
    format_item = function(entry)
      return entry.label
    end,
  }, function(entry)
    (entry and entry.run or on_cancel)()
  end)
end

--- Calls `set` unless the user cancels, and then `done`. An empty answer is nil.
local function ask(prompt, default, set, done)
  vim.ui.input({ prompt = prompt .. ': ', default = default }, function(answer)
    if answer then
      set(vim.trim(answer) ~= '' and vim.trim(answer) or nil)
    end
    done()
  end)
end

---@param choice fanlane.Choice
---@param options fanlane.Options
---@param done function
function M.change_lanes(choice, options, done)
  local entries = {}
  local function offer(label, run)
    table.insert(entries, { label = label, run = run })
  end
  local function add(list, lane)
    if lane then
      table.insert(list, lane)
      choice.mix, choice.template = nil, nil
    end
  end
  for _, agent in ipairs(options.agents) do
    offer(('Add %s (%s)'):format(agent.name, agent.detail), function()
      add(choice.agents, agent.name)
      done()
    end)
    for _, model in ipairs(agent.usable and agent.models or {}) do
      offer(('Add %s:%s'):format(agent.name, model), function()
        add(choice.agents, agent.name .. ':' .. model)
        done()
      end)
    end
  end
  for _, kind in ipairs({
    { choice.agents, 'Add an agent with another model…', 'NAME:MODEL' },
    { choice.commands, 'Add a shell command…', 'Command' },
  }) do
    offer(kind[2], function()
      ask(kind[3], nil, function(lane)
        add(kind[1], lane)
      end, done)
    end)
  end
  for _, list in ipairs({ choice.agents, choice.commands }) do
    for index, lane in ipairs(list) do
      offer('Remove ' .. lane, function()
        table.remove(list, index)
        done()
      end)
    end
  end
  choose('Agents', entries, done)
end

---@param choice fanlane.Choice
---@param done function
function M.toggle_plan(choice, done)
  choice.plan = not choice.plan
  done()
end

--- Gives the lanes one of the user's MCP servers, or takes one away.
---@param choice fanlane.Choice
---@param options fanlane.Options
---@param done function
function M.change_servers(choice, options, done)
  local entries = {}
  for index, name in ipairs(choice.mcp) do
    table.insert(entries, {
      label = 'Remove ' .. name,
      run = function()
        table.remove(choice.mcp, index)
        done()
      end,
    })
  end
  for _, server in ipairs(options.mcp) do
    local function add()
      if server.usable then
        table.insert(choice.mcp, server.name)
      else
        notify.error(('Lanes cannot have %s. %s'):format(server.name, server.detail))
      end
      done()
    end
    local label = (server.usable and 'Add %s (%s)' or 'Cannot add %s (%s)'):format(server.name, server.detail)
    table.insert(entries, not vim.list_contains(choice.mcp, server.name) and { label = label, run = add } or nil)
  end
  choose('Your MCP servers', entries, done)
end

--- `among` names the options' list of values. `kind` is text unless it says otherwise.
local fields = {
  { name = 'count', label = 'Number of lanes', kind = 'number' },
  { name = 'providers', label = 'Sandbox', among = 'providers', list = true },
  { name = 'network', label = 'Network', among = 'networks' },
  { name = 'check', label = 'Check command' },
  { name = 'time_limit', label = 'Time limit' },
  { name = 'budget', label = 'Budget in USD', kind = 'number' },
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
  return value and tostring(value)
end

local function parse(field, answer)
  local values = field.list and vim.split(answer, '%s*,%s*', { trimempty = true }) or { answer }
  for index, value in ipairs(field.kind == 'number' and values or {}) do
    local number = tonumber(value)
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
    ask(label .. (field.list and ', with commas between' or ''), shown(choice[name]), set, done)
  end

  if field.kind == 'switch' then
    choice[name] = not choice[name]
    return done()
  elseif not field.among then
    return type_it()
  end
  local entries = {}
  for index, value in ipairs({ false, unpack(options[field.among]) }) do
    entries[index] = {
      label = value or 'As configured',
      run = function()
        set(value)
        done()
      end,
    }
  end
  table.insert(entries, field.list and { label = 'Several…', run = type_it } or nil)
  choose(label, entries, done)
end

---@param choice fanlane.Choice
---@param options fanlane.Options
---@param done function
function M.change_options(choice, options, done)
  local entries = vim.tbl_map(function(field)
    local value = shown(choice[field.name])
    return {
      label = field.label .. (value and ': ' .. value or ''),
      run = function()
        change(field, choice, options, done)
      end,
    }
  end, fields)
  choose('Options', entries, done)
end

return M
