-- The steps to a first run: the server, which only the editor can install, and then those that the server lists.
local client = require('fanlane.client')
local program = require('fanlane.program')

local M = {}

---@class fanlane.Steps
---@field ready boolean Whether an agent can run.
---@field steps fanlane.SetupStep[]

---@return fanlane.SetupStep
local function server()
  local cmd = program.command()
  local step = { id = 'server', title = 'The fanlane server', done = false, actions = {} }
  if cmd and not program.is_outdated() then
    step.done, step.detail = true, vim.fn.fnamemodify(cmd[1], ':~')
  elseif program.can_install() then
    step.detail = (cmd and 'The plugin has been updated since. ' or 'Not installed. ') .. program.plan()
    step.actions = { { id = 'install-server', title = cmd and 'Update the server' or 'Install the server' } }
  else
    step.detail = program.why_missing()
  end
  return step
end

---@param callback fun(found: fanlane.Steps)
function M.look(callback)
  local first = server()
  if not first.done then
    return callback({ ready = false, steps = { first } })
  end
  client.execute('fanlane.setup', {}, function(setup)
    callback({ ready = setup.ready, steps = { first, unpack(setup.steps) } })
  end, function(failure)
    first.done, first.detail = false, ('%s: %s'):format(first.detail, failure.message)
    callback({ ready = false, steps = { first } })
  end)
end

return M
