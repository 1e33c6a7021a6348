-- The verbs of a review that only look: starting, moving, alternatives and lists.
local actions = require('fanlane.actions')
local bar = require('fanlane.review.bar')
local cursor = require('fanlane.review.cursor')
local dialog = require('fanlane.ui.dialog')
local finish = require('fanlane.review.finish')
local heading = require('fanlane.review.heading')
local inline = require('fanlane.review.inline')
local notify = require('fanlane.ui.notify')
local onward = require('fanlane.review.onward')
local places = require('fanlane.review.places')
local quickfix = require('fanlane.review.quickfix')
local reader = require('fanlane.review.reader')
local state = require('fanlane.state')
local windows = require('fanlane.ui.windows')

local M = {}

function M.nothing_here()
  if not state.review.run then
    notify.warn('Nothing is under review. Start with :Fanlane review')
  elseif not next(onward.undecided()) then
    notify.info('No hunk is left to review. :Fanlane finish offers saving and the check.')
  else
    notify.warn('There is no hunk here. :Fanlane next goes to one.')
  end
end

--- A hunk's own buffer must not outlive what it shows. After a decision of the user's, the next hunk takes its window.
function M.close_stale()
  for _, buf in ipairs(onward.is_deciding() and {} or vim.api.nvim_list_bufs()) do
    if vim.api.nvim_buf_is_valid(buf) and vim.b[buf].fanlane_hunk and reader.is_stale(buf) then
      local path, place = reader.shown_in(buf)
      if place and buf == vim.api.nvim_get_current_buf() then
        cursor.go_to({ path = path, place = place })
      else
        windows.wipe(buf)
      end
    end
  end
end

function M.refresh()
  bar.refresh()
  inline.refresh()
  quickfix.refresh()
  M.close_stale()
  reader.refresh()
end

--- Goes to the first hunk of a review that has just started: a new one, or else one in the current file.
---@param before fanlane.ReviewState If only the alternatives were turned on or off since, the cursor stays.
---@param words string What the server said.
function M.begin(before, words)
  local stops, undecided, now = cursor.stops(), onward.undecided(), state.review
  local is_same = before.run == now.run and before.lane == now.lane and before.alternatives ~= now.alternatives
  if #stops == 0 then
    return notify.info(words)
  end
  require('fanlane.dashboard').make_way()
  windows.go_to_file_window()
  local path = cursor.here()
  local open = vim.tbl_filter(function(stop)
    return undecided[stop.place.hunk.id]
  end, stops)
  local in_file = vim.iter(open):find(function(stop)
    return stop.path == path
  end)
  local new = vim.iter(open):find(function(stop)
    return stop.place.hunk.is_new
  end)
  cursor.go_to(is_same and cursor.find(state.visited) or new or in_file or open[1] or stops[1])
  notify.info(words, not is_same and bar.about() or nil)
end

function M.step(count)
  if cursor.step(count) then
    return
  elseif state.review.run then
    return finish.offer()
  end
  M.nothing_here()
end

---@param after? function
function M.toggle_alternatives(after)
  local now = state.review
  if not now.run then
    return M.nothing_here()
  elseif not now.lane then
    return notify.info('Every lane is in view already.')
  end
  local _, place = cursor.here()
  state.visited = place and place.hunk.id
  actions.run('fanlane.review', { run = now.run, lane = now.lane, alternatives = not now.alternatives }, after)
end

function M.cycle()
  local path, place = cursor.here()
  if not place then
    return M.nothing_here()
  elseif places.is_folded(place, state.visited) then
    return cursor.go_to({ path = path, place = place })
  elseif #place.hunks == 1 and place.hunk.hidden_alternatives == 0 then
    return notify.info('No lane has an alternative here.')
  end
  local id = place.hunk.id
  local function show_next()
    local now = (cursor.find(id) or {}).place
    if now then
      cursor.go_to(assert(cursor.find(now.hunks[now.index % #now.hunks + 1].id)))
      quickfix.refresh()
    end
  end
  if #place.hunks == 1 and not state.review.alternatives then
    return M.toggle_alternatives(function()
      vim.schedule(show_next)
    end)
  end
  show_next()
end

--- Goes to a hunk that the one at the cursor needs.
function M.needs()
  local _, place = cursor.here()
  if not place then
    return M.nothing_here()
  end
  local links = heading.open_links(place.hunk)
  local function go(link)
    local stop = link and cursor.find(link.hunk)
    return stop and cursor.go_to(stop)
  end
  if #links == 0 then
    return notify.info('This hunk needs none that is open.')
  elseif #links == 1 then
    return go(links[1])
  end
  local function words(link)
    return heading.link_words(link, place.hunk)
  end
  vim.ui.select(links, { prompt = 'This hunk needs', kind = 'fanlane', format_item = words }, go)
end

function M.about()
  local page = bar.about()
  if not state.review.run then
    return M.nothing_here()
  elseif not page then
    return notify.info(state.review.summary)
  end
  dialog.open_page(state.review.headline, page, {})
end

function M.preview()
  local _, place = cursor.here()
  if not place then
    return M.nothing_here()
  end
  actions.run('fanlane.diff', { run = state.review.run, hunk = place.hunk.id })
end

function M.quickfix()
  if state.review.open == 0 then
    return M.nothing_here()
  end
  quickfix.open()
end

return M
