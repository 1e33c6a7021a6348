-- The menus that change what a task is fanned out to. The server checks the result when it plans.
local notify = require('fanlane.ui.notify')
local prompts = require('fanlane.start.prompts')

local ask, choose = prompts.ask, prompts.choose

local M = {}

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

--- The grants that are remembered from one run to the next, in words. Nil if there is none.
---@param choice fanlane.Choice
function M.granted(choice)
  local words = { choice.browser and 'a browser' or nil }
  table.insert(words, choice.gpu and 'the GPU' or nil)
  return words[1] and table.concat(words, ' and ')
end

---@param choice fanlane.Choice
---@param done function
function M.take_back_grants(choice, done)
  choice.browser, choice.gpu = false, false
  done()
end

return M
