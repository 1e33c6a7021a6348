-- The subcommands that carry a run on: talking to a lane, refresh, rewind, combine and commit.
-- They go straight to the server's commands, whose refusals name the cause.
local actions = require('fanlane.actions')
local comments = require('fanlane.comments')
local conversation = require('fanlane.conversation')
local menu = require('fanlane.menu')
local notify = require('fanlane.ui.notify')
local state = require('fanlane.state')

---@type table<string, fun(call: fanlane.Call)>
local M = {}

local PLAIN = { refresh = 'refresh', plans = 'plans', commit = 'commit', ['pull-request'] = 'pullRequest' }

for name, command in pairs(PLAIN) do
  M[name] = function(call)
    actions.run('fanlane.' .. command, call.scope)
  end
end

function M.comment(call)
  local run = state.review.run or state.current_run()
  if not run then
    return notify.error('A comment goes to a lane, and this workspace has no run yet. Start one with :Fanlane run')
  end
  comments.write(run, call.rest, call.range)
end

M.uncomment, M.comments = comments.remove, comments.list

function M.send(call)
  if call.rest and (call.rest ~= 'all' or call.scope.lane) then
    return notify.error('Use :Fanlane send alone, or add `all` or a lane such as A.')
  end
  comments.send(call.scope.run, call.scope.lane or call.rest)
end

function M.conversation(call)
  local run = call.scope.run
  local function open(lane)
    if not state.lane(run, lane) then
      return notify.error(('Run %s has no lane %s.'):format(run, lane))
    end
    conversation.open(run, lane)
  end
  local lane = call.scope.lane or not call.names_run and run == state.review.run and state.review.lane
  if lane then
    return open(lane)
  end
  menu.pick_lane(run, open)
end

function M.rewind(call)
  if call.rest and not call.rest:match('^%d%d?%d?%d?$') then
    return notify.error('Name a lane and the number of a turn, as in :Fanlane rewind A 1')
  end
  local function rewind(lane)
    actions.run('fanlane.rewind', { run = call.scope.run, lane = lane, turn = tonumber(call.rest) })
  end
  if call.scope.lane then
    return rewind(call.scope.lane)
  end
  menu.pick_lane(call.scope.run, rewind)
end

--- The words are asked for in a box, so that none of them can be taken for a lane.
function M.combine(call)
  local lanes = vim.trim((call.scope.lane or '') .. ' ' .. (call.rest or ''))
  if lanes ~= '' and not lanes:match('^%u%u?[ ,]+%u[%u ,]*$') then
    return notify.error('Name two lanes or more, as in :Fanlane combine A B. You are then asked what to make of them.')
  end
  menu.perform('combine', { run = call.scope.run }, lanes ~= '' and lanes or nil)
end

return M
