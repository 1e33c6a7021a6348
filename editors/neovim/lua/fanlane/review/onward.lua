-- What follows a decision: the hunk that the server names, or the next one, or at the end saving and the check.
local cursor = require('fanlane.review.cursor')
local config = require('fanlane.config')
local state = require('fanlane.state')

local M = {}

local DECIDING = { 'accept', 'adjust', 'reject', 'restore', 'undo', 'undoDecision' }

local namespace = vim.api.nvim_create_namespace('fanlane.onward')

---@class fanlane.Decision One that the server has not answered yet.
---@field later string[] The hunks from the decided one on, in order and round the end.
---@field has_typed boolean Whether the user has gone on to something else, from which nothing may take them.

---@type table<fanlane.Decision, true>
local waiting = {}

---@return boolean is_waiting Whether the hunk is being decided already. The key that asked is then forgotten.
function M.repeats(id)
  for decision in pairs(waiting) do
    if decision.later[1] == id then
      decision.has_typed = false
      return true
    end
  end
  return false
end

function M.is_deciding()
  return next(waiting) ~= nil
end

---@return string[]
local function from_decided_on(arguments)
  local stops, ids = cursor.stops(), {}
  local named = arguments.hunk or (arguments.hunks or {})[1]
  local first = select(2, cursor.around(stops)) + 1
  for index, stop in ipairs(stops) do
    first = stop.place.hunk.id == named and index or first
  end
  for index = first, first + #stops - 1 do
    local place = stops[(index - 1) % #stops + 1].place
    table.insert(ids, place.hunk.id)
    for _, other in ipairs(place.hunks) do
      table.insert(ids, other ~= place.hunk and other.id or nil)
    end
  end
  return ids
end

---@param command fanlane.Command
---@return fanlane.Decision? decision Nil if the command is not one.
function M.sent(command, arguments)
  if not (state.review.run and vim.list_contains(DECIDING, command:match('%.(.*)'))) then
    return nil
  end
  local decision = { later = from_decided_on(arguments), has_typed = false }
  waiting[decision] = true
  vim.on_key(function(_, typed)
    for each in pairs(typed ~= '' and waiting or {}) do
      each.has_typed = true
    end
  end, namespace)
  return decision
end

---@param decision fanlane.Decision?
function M.answered(decision)
  waiting[decision or {}] = nil
  if not M.is_deciding() then
    vim.on_key(nil, namespace)
  end
end

--- The open hunks, by id, without the alternatives to what was accepted.
---@return table<string, true>
function M.undecided()
  local found = {}
  for _, file in pairs(state.files) do
    for _, hunk in ipairs(file.hunks) do
      found[hunk.id] = not hunk.has_lost or nil
    end
  end
  return found
end

--- Whether the user still waits for the answer, so that the cursor may be taken.
---@param decision fanlane.Decision?
function M.is_awaited(decision)
  return not (decision and decision.has_typed) and vim.api.nvim_get_mode().mode == 'n'
end

---@param decision fanlane.Decision?
function M.was_last(decision)
  return decision ~= nil and #decision.later > 0 and not next(M.undecided())
end

---@param decision fanlane.Decision?
---@param go_to string? The hunk that the reply names.
function M.go(decision, go_to)
  local undecided, later = M.undecided(), decision and decision.later or {}
  local is_in_review = vim.bo.buftype == '' or vim.b.fanlane_hunk
  if not state.hunk(go_to) and config.options.advance and is_in_review and later[1] and not undecided[later[1]] then
    go_to = vim.iter(later):find(function(id)
      return undecided[id]
    end) or next(undecided)
  end
  local stop = go_to and cursor.find(go_to)
  if stop then
    cursor.go_to(stop)
  end
end

return M
