-- The verbs that decide. They name hunks by id: the server works out the edit.
local actions = require('fanlane.actions')
local anchors = require('fanlane.review.anchors')
local cursor = require('fanlane.review.cursor')
local editing = require('fanlane.review.editing')
local menu = require('fanlane.menu')
local notify = require('fanlane.ui.notify')
local onward = require('fanlane.review.onward')
local places = require('fanlane.review.places')
local reader = require('fanlane.review.reader')
local review = require('fanlane.review')
local state = require('fanlane.state')

local M = {}

---@alias fanlane.Range { first: integer, last: integer } Lines from 1, both included.

--- With other lanes in view, a hunk that is rejected for one of them alone would stay on the screen.
---@param verb "accept"|"reject"
---@param hunks fanlane.InlineHunk[]
local function decide(verb, arguments, hunks)
  local lane = state.review.lane
  local are_its_own = vim.iter(hunks):all(function(hunk)
    return vim.list_contains(hunk.lanes, lane)
  end)
  arguments.run = state.review.run
  arguments.lane = are_its_own and not (verb == 'reject' and state.review.alternatives) and lane or nil
  actions.run('fanlane.' .. verb, arguments)
end

--- The place at the cursor, if the user has seen its hunk. If they have not, it is shown.
---@param is_start_enough boolean
---@return fanlane.Place?
local function seen_place(is_start_enough)
  local path, place = cursor.here()
  if not place then
    return review.nothing_here()
  elseif onward.repeats(place.hunk.id) then
    return nil
  elseif cursor.has_seen(is_start_enough) then
    return place
  elseif not vim.b.fanlane_hunk then
    cursor.go_to({ path = path, place = place })
    notify.info('Nothing was decided: not all of this hunk was in sight.')
  elseif reader.has_shown(vim.api.nvim_get_current_buf(), true) then
    if vim.fn.line('w$') < vim.fn.line('$') then
      vim.cmd.normal({ args = { vim.keycode('<C-f>') }, bang = true })
    end
    local left = vim.fn.line('$') - vim.fn.line('w$')
    notify.info(
      left > 0 and ('Not accepted yet: %d more lines. G goes to the end.'):format(left)
        or 'This is its end. Accept it now.'
    )
  end
end

---@param place fanlane.Place
local function adjust(place, arguments)
  actions.run('fanlane.adjust', vim.tbl_extend('error', arguments, { run = state.review.run, hunk = place.hunk.id }))
end

---@param range fanlane.Range
local function touched(range)
  return places.touching(anchors.places(vim.api.nvim_get_current_buf()), range.first - 1, range.last - 1)
end

---@param verb "accept"|"reject"
---@param range fanlane.Range
---@param with_needs? true
local function decide_range(verb, range, with_needs)
  local chosen, hunks = touched(range), {}
  if #chosen == 0 then
    return review.nothing_here()
  end
  local is_swept = verb == 'accept' and #chosen > 1 or nil
  for _, place in ipairs(chosen) do
    vim.list_extend(hunks, is_swept and place.hunks or { place.hunk })
  end
  local ids = vim.tbl_map(function(hunk)
    return hunk.id
  end, hunks)
  decide(verb, { hunks = ids, swept = is_swept, with_needs = with_needs }, hunks)
end

---@param verb "accept"|"reject"
---@param range? fanlane.Range
---@param with_needs? true
function M.here(verb, range, with_needs)
  local buf = vim.api.nvim_get_current_buf()
  if range and not vim.b.fanlane_hunk then
    return decide_range(verb, range, with_needs)
  end
  local picked = verb == 'accept' and not with_needs and vim.b.fanlane_hunk and reader.picked(buf)
  local place = seen_place(verb == 'reject' or picked and true or false)
  if place and picked then
    adjust(place, picked)
  elseif place then
    decide(verb, { hunks = { place.hunk.id }, with_needs = with_needs }, { place.hunk })
  end
end

--- Where lanes differ in the file, the server asks whose to accept.
---@param verb "accept"|"reject"
function M.file(verb)
  local file = state.files[cursor.here()]
  if not file then
    return review.nothing_here()
  end
  decide(verb, { files = { file.uri } }, verb == 'reject' and file.hunks or {})
end

--- Without a range, or with one that holds none of the user's lines that go, the lines are shown to be picked.
---@param range? fanlane.Range
function M.lines(range)
  local path, place = cursor.here()
  if vim.b.fanlane_hunk then
    local picked = place and reader.picked(vim.api.nvim_get_current_buf(), range)
    if picked and range then
      return not onward.repeats(place.hunk.id) and adjust(place, picked)
    end
    return place
      and notify.info(
        place.hunk.kind == 'lines' and 'Pick lines with x, then accept.'
          or 'This hunk is a whole file. :Fanlane edit can change it.'
      )
  end
  local found = range and touched(range) or { place }
  if #found > 1 then
    return notify.warn(('The selection touches %d hunks. Select lines of one.'):format(#found))
  elseif #found == 0 then
    return review.nothing_here()
  end
  place = found[1]
  local removed = {}
  for row = range and math.max(range.first - 1, place.first) or place.last, math.min(range and range.last or 0, place.last) - 1 do
    table.insert(removed, row - place.first)
  end
  if #removed == 0 or place.hunk.kind == 'file' then
    return reader.show(path, place)
  end
  vim.fn.cursor(place.first + removed[1] + 1, 0)
  return seen_place(false) and adjust(place, { removed = removed })
end

function M.both()
  local place = seen_place(false)
  return place and adjust(place, { both = true })
end

function M.edit()
  local path, place = cursor.here()
  if not place then
    return review.nothing_here()
  end
  editing.open(path, place.hunk.id)
end

--- Takes the current file as a lane has it, after a preview.
---@param lane string? By default that of the hunk at the cursor if it is an alternative, and else the user is asked.
function M.take(lane)
  local path, place = cursor.here()
  if not (path and state.review.run) then
    return review.nothing_here()
  end
  local function take(from)
    actions.take_file(state.review.run, from, vim.uri_from_fname(path))
  end
  local lanes = place and place.hunk.lanes or {}
  lane = lane or #lanes == 1 and lanes[1] ~= state.review.lane and lanes[1]
  if lane then
    return take(lane)
  end
  menu.pick_lane(state.review.run, take, 'Take this file from which lane?')
end

function M.undo()
  actions.run('fanlane.undoDecision', { run = state.review.run or state.current_run() })
end

return M
