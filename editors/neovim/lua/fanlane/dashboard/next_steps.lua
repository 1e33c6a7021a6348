-- The dashboard's line of what can come next: the keys of those actions that the server offers for the run.
local client = require('fanlane.client')
local state = require('fanlane.state')
local text = require('fanlane.ui.text')
local windows = require('fanlane.ui.windows')

local M = {}

local STEPS = {
  { id = 'plans', key = 'P', label = 'read the plans' },
  { id = 'follow-up', key = 'F', label = 'follow up' },
  { id = 'refresh', key = 'U', label = 'refresh' },
  { id = 'combine', key = 'M', label = 'combine' },
  { id = 'commit', key = 'K', label = 'commit' },
}

---@type { run: string?, basis: string?, ids: table<string, true>, has_browser: boolean? }
local offered = { ids = {} }

--- Asks again when the run's lanes or decisions have changed.
---@param run fanlane.Run
---@param changed function
function M.update(run, changed)
  offered.has_browser = vim.iter(run.lanes):any(function(lane)
    return lane.control ~= nil
  end)
  local revision = run.state == 'finished' and run.revision or '' -- A live diff changes it every second.
  local basis = table.concat({ run.id, run.summary, run.mix or '', revision }, ' ')
  if offered.basis == basis then
    return
  end
  offered.basis = basis
  client.execute('fanlane.actions', { run = run.id }, function(menu)
    if offered.basis == basis then
      offered.run, offered.ids = run.id, {}
      for _, action in ipairs(menu.actions) do
        offered.ids[action.id] = true
      end
      changed()
    end
  end, function()
    offered.basis = nil -- The run has just gone, or the server has.
  end)
end

---@param page fanlane.Page
---@param run string
function M.add(page, run)
  local steps = vim.tbl_filter(function(step)
    return offered.run == run and offered.ids[step.id]
  end, STEPS)
  if offered.run == run and offered.has_browser then
    table.insert(steps, 1, { key = 'B', label = "watch the lane's browser" })
  end
  local comments = state.comments_waiting(run)
  if comments then
    table.insert(steps, 1, { key = 's', label = 'send ' .. comments })
  end
  page:line(text.cut_chunks(windows.key_hints(steps), page.width))
end

return M
