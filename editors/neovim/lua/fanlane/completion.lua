-- Completes the arguments of :Fanlane.
local state = require('fanlane.state')
local subcommands = require('fanlane.subcommands')

local M = {}

local PATIENCE_MS = 3000
local WORDS = { accept = { 'file', 'with-needs' }, reject = { 'file' }, review = { 'all' }, send = { 'all' } }

local function connect()
  local ready = false
  local client = require('fanlane.client')
  client.connect(function()
    ready = true
  end)
  vim.wait(PATIENCE_MS, function()
    return ready or not client.workspace()
  end)
end

local function lane_ids(run)
  return vim.tbl_map(function(lane)
    return lane.id
  end, state.lanes(run))
end

---@param words string[] The whole words after :Fanlane.
local function candidates(words, lead)
  local takes = subcommands[words[1]]
  if #words == 0 then
    return vim.fn.sort(vim.tbl_keys(subcommands))
  elseif words[1] == 'import' then
    return vim.fn.getcompletion(lead, 'file')
  elseif words[1] == 'attach' then
    return vim.list_extend({ 'diagnostics', 'image', 'quickfix', 'terminal' }, vim.fn.getcompletion(lead, 'file'))
  elseif not vim.list_contains({ 'run', 'lane', 'either', 'hunks' }, takes) then
    return {}
  end
  connect()
  if #words == 1 then
    local found = vim.list_slice(WORDS[words[1]] or {})
    local run = takes == 'hunks' and state.review.run or state.current_run()
    return vim.list_extend(vim.list_extend(found, takes ~= 'run' and lane_ids(run) or {}), state.overview.runs)
  end
  if words[1] == 'combine' then
    return lane_ids(state.runs[words[2]] and words[2] or state.current_run())
  elseif words[1] == 'versus' and words[2]:match('^%u') then
    return #words == 2 and lane_ids(state.review.run or state.current_run()) or {}
  end
  return #words == 2 and takes ~= 'run' and lane_ids(words[2] == 'last' and state.overview.runs[1] or words[2]) or {}
end

---@param line string The command line up to the cursor.
---@return string[]
function M.complete(line)
  local words = vim.split(line:match('F%a*%s+(.*)') or '', '%s+')
  local lead = table.remove(words)
  return vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, lead)
  end, candidates(words, lead))
end

return M
