-- The verbs of a review. They name hunks by id: the server works out the edit.
local actions = require('fanlane.actions')
local anchors = require('fanlane.review.anchors')
local cursor = require('fanlane.review.cursor')
local inline = require('fanlane.review.inline')
local notify = require('fanlane.ui.notify')
local places = require('fanlane.review.places')
local quickfix = require('fanlane.review.quickfix')
local state = require('fanlane.state')
local whole = require('fanlane.review.whole')
local windows = require('fanlane.ui.windows')

local M = {}

local function nothing_here()
  if not state.review.run then
    notify.warn('Nothing is under review. Start with :Fanlane review')
  elseif state.review.open == 0 then
    notify.info('No hunk is left to review.')
  else
    notify.warn('There is no hunk here. :Fanlane next goes to one.')
  end
end

--- The diff of a whole file has nothing left to show once it is decided.
local function leave_decided()
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    if vim.api.nvim_buf_is_valid(buf) and vim.b[buf].fanlane_hunk and not select(2, whole.shown_in(buf)) then
      if not (buf == vim.api.nvim_get_current_buf() and cursor.step(1)) then
        windows.wipe(buf)
      end
    end
  end
end

function M.refresh()
  inline.refresh()
  quickfix.refresh()
  leave_decided()
end

--- Goes to the first hunk of a review that has just started, in the current file if that has one.
function M.begin()
  local stops = cursor.stops()
  if #stops > 0 then
    require('fanlane.dashboard').make_way()
    windows.go_to_file_window()
    local path = cursor.here()
    cursor.go_to(vim.iter(stops):find(function(stop)
      return stop.path == path
    end) or stops[1])
  end
end

function M.step(count)
  local index, total = cursor.step(count)
  if not index then
    return nothing_here()
  end
  vim.cmd.redraw()
  vim.api.nvim_echo({ { ('Hunk %d of %d'):format(index, total) } }, false, {})
end

---@param chosen fanlane.Place[]
local function ids_of(chosen)
  return vim.tbl_map(function(place)
    return place.hunk.id
  end, chosen)
end

---@param verb "accept"|"reject"
local function decide(verb, chosen)
  actions.run('fanlane.' .. verb, vim.tbl_extend('error', chosen, { run = state.review.run, lane = state.review.lane }))
end

---@param verb "accept"|"reject"
---@param range? { first: integer, last: integer } Lines from 1.
function M.decide_here(verb, range)
  local chosen = { (select(2, cursor.here())) }
  if range and not vim.b.fanlane_hunk then
    chosen = places.touching(anchors.places(vim.api.nvim_get_current_buf()), range.first - 1, range.last - 1)
  end
  if #chosen == 0 then
    return nothing_here()
  elseif verb == 'accept' and places.is_folded(chosen[1], inline.visited) then
    -- The server is about to ask whose side to take.
    cursor.go_to({ path = (cursor.here()), place = chosen[1] })
  end
  if verb == 'accept' and #chosen > 1 then
    local all = {}
    for _, place in ipairs(chosen) do
      for _, hunk in ipairs(place.hunks) do
        table.insert(all, hunk.id)
      end
    end
    return decide(verb, { hunks = all, swept = true })
  end
  decide(verb, { hunks = ids_of(chosen) })
end

--- Where lanes differ in the file, the server asks whose to accept.
---@param verb "accept"|"reject"
function M.decide_file(verb)
  local file = state.files[cursor.here()]
  if not file then
    return nothing_here()
  end
  decide(verb, { files = { file.uri } })
end

function M.cycle()
  local path, place = cursor.here()
  if not place then
    return nothing_here()
  elseif places.is_folded(place, inline.visited) then
    return cursor.go_to({ path = path, place = place })
  elseif #place.hunks == 1 then
    return notify.info('No lane has an alternative here.')
  end
  places.cycle(place)
  cursor.go_to(assert(vim.iter(cursor.stops()):find(function(stop)
    return stop.path == path and stop.place.hunk.place == place.hunk.place
  end)))
  quickfix.refresh()
end

function M.preview()
  local _, place = cursor.here()
  if not place then
    return nothing_here()
  end
  actions.run('fanlane.diff', { run = state.review.run, hunk = place.hunk.id })
end

function M.quickfix()
  if state.review.open == 0 then
    return nothing_here()
  end
  quickfix.open()
end

return M
