-- Finds an action among those that the server offers now: by its id, or by asking the user.
local actions = require('fanlane.actions')
local client = require('fanlane.client')
local notify = require('fanlane.ui.notify')
local state = require('fanlane.state')

local M = {}

---@alias fanlane.Scope { run?: string, lane?: string } With neither, the workspace.

---@param scopes fanlane.Scope[]
---@param callback fun(found: fanlane.Action[], title: string) The title names the first scope.
local function gather(scopes, callback, found, title)
  if #scopes == 0 then
    return callback(found, title)
  end
  client.execute('fanlane.actions', scopes[1], function(menu)
    gather(vim.list_slice(scopes, 2), callback, vim.list_extend(found or {}, menu.actions), title or menu.title)
  end)
end

---@param callback fun(lane: string)
---@param prompt? string
---@param except? string
function M.pick_lane(run, callback, prompt, except)
  local lanes = vim.tbl_filter(function(lane)
    return lane.id ~= except
  end, state.lanes(run))
  if #lanes == 1 then
    return callback(lanes[1].id)
  end
  vim.ui.select(lanes, {
    prompt = ('%s · %s'):format(prompt or 'Which lane?', state.runs[run] and state.runs[run].title or 'Run ' .. run),
    kind = 'fanlane',
    format_item = function(lane)
      return ('%s  %s  %s'):format(lane.id, lane.name, lane.headline)
    end,
  }, function(lane)
    if lane then
      callback(lane.id)
    end
  end)
end

---@param scope fanlane.Scope
local function describe(scope)
  local run = scope.run and 'run ' .. scope.run
  return scope.lane and ('lane %s of %s'):format(scope.lane, run) or run or 'this workspace'
end

---@param id string
---@param scope fanlane.Scope
---@param answer? string
---@param attached? fanlane.Attached
function M.perform(id, scope, answer, attached)
  gather({ scope }, function(offered, title)
    local matching = vim.tbl_filter(function(action)
      return action.id == id
    end, offered)
    if #matching == 0 then
      notify.error(('Just now, %s has no "%s". :Fanlane actions lists what it has.'):format(describe(scope), id))
    elseif #matching == 1 then
      local steer = id == 'follow-up' and vim.iter(offered):find(function(action)
        return action.id == 'steer'
      end)
      actions.perform(matching[1], { answer = answer, attached = attached, other = steer or nil })
    else
      M.choose(matching, title)
    end
  end)
end

--- The same for an action of lanes, which first asks for the lane if the scope has none.
function M.perform_on_lane(id, scope, answer, attached)
  if scope.lane then
    return M.perform(id, scope, answer, attached)
  end
  M.pick_lane(scope.run, function(lane)
    M.perform(id, { run = scope.run, lane = lane }, answer, attached)
  end)
end

---@param offered fanlane.Action[]
---@param title string Empty for the workspace.
function M.choose(offered, title)
  actions.choose(offered, title ~= '' and title or 'Actions for this workspace')
end

---@param allow fanlane.Action
local function is_still_denied(allow)
  return vim.iter(state.lanes(allow.arguments.run)):any(function(lane)
    return lane.id == allow.arguments.lane and vim.list_contains(lane.denied_hosts, allow.arguments.host)
  end)
end

--- A lane's actions. Without a lane: what was last offered, each denied host, the run's actions and the workspace's.
---@param scope fanlane.Scope
function M.open(scope)
  local scopes = (scope.lane or not scope.run) and { scope } or { scope, {} }
  gather(scopes, function(found, title)
    state.allows = vim.tbl_filter(is_still_denied, state.allows)
    local offered = scope.lane and {} or vim.list_slice(state.offered)
    for _, action in ipairs(vim.list_extend(scope.lane and {} or vim.list_slice(state.allows), found)) do
      local is_listed = vim.iter(offered):any(function(other)
        return other.command == action.command and vim.deep_equal(other.arguments, action.arguments)
      end)
      if not is_listed then
        table.insert(offered, action)
      end
    end
    M.choose(offered, title)
  end)
end

return M
