-- :checkhealth fanlane
local M = {}

local health = vim.health
local PATIENCE_MS = 60000

local function check_sandboxes(cmd)
  health.start('Sandboxes')
  local doctor = vim.list_extend(vim.list_slice(cmd, 1, #cmd - 1), { 'doctor', '--json' })
  local done = vim.system(doctor, { text = true }):wait(PATIENCE_MS)
  local ok, report = pcall(vim.json.decode, done.stdout or '')
  if not (ok and type(report) == 'table' and report.providers) then
    return health.error(('`%s` failed: %s'):format(table.concat(doctor, ' '), vim.trim(done.stderr or '')))
  end
  local any_usable = false
  for _, provider in ipairs(report.providers) do
    any_usable = any_usable or provider.usable
    local say = provider.usable and health.ok or health.info
    say(vim.startswith(provider.reason, provider.name) and provider.reason or provider.name .. ': ' .. provider.reason)
  end
  if not any_usable then
    health.error('No sandbox is usable, so no lane can start.', 'Make one of the fixes above.')
  end
end

--- The same steps as on the page of :Fanlane setup.
local function check_steps()
  health.start('First run')
  local found
  require('fanlane.setup.steps').look(function(steps)
    found = steps
  end)
  local has_answered = vim.wait(PATIENCE_MS, function()
    return found ~= nil
  end)
  if not has_answered then
    return health.error('The server did not answer.', 'See its log.')
  end
  for _, step in ipairs(found.steps) do
    local words = ('%s: %s'):format(step.title, step.detail)
    if step.done then
      health.ok(words)
    elseif found.ready or step.id == 'demo' then
      health.info(words)
    else
      health.error(words, #step.actions > 0 and ':Fanlane setup does this.' or nil)
    end
  end
  health.info("The server's log: " .. vim.lsp.log.get_filename())
end

local function check_connection()
  health.start('This editor')
  local workspace = require('fanlane.client').workspace()
  if workspace then
    health.ok(('Connected for %s. Runs: %d.'):format(workspace.folder, #require('fanlane.state').overview.runs))
  else
    health.info('Not connected. The first :Fanlane command starts the server.')
  end
  for name, keys in vim.spairs(require('fanlane.config').options.keys) do
    if keys and require('fanlane.review.keys').is_taken(keys) then
      health.warn(
        ('%s is already mapped, so it will not be the key for "%s" in a review.'):format(keys, name),
        ('Choose another: :help fanlane-config. Or map <Plug>(fanlane-%s).'):format(name)
      )
    end
  end
end

function M.check()
  check_steps()
  local cmd = require('fanlane.program').command()
  if cmd then
    check_sandboxes(cmd)
    check_connection()
  end
end

return M
