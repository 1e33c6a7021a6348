-- The verbs of comments: write one in place, change it, list them and send them.
local actions = require('fanlane.actions')
local client = require('fanlane.client')
local compose = require('fanlane.ui.compose')
local cursor = require('fanlane.review.cursor')
local draw = require('fanlane.comments.draw')
local inline = require('fanlane.review.inline')
local links = require('fanlane.ui.links')
local notify = require('fanlane.ui.notify')
local state = require('fanlane.state')
local text = require('fanlane.ui.text')
local workspace = require('fanlane.workspace')

local M = {}

local HEIGHT, WIDTH = 3, 80
local NONE = 'No comment waits. Write one with :Fanlane comment, on a hunk or on any lines.'

--- A place for the box that leaves these lines in sight: under them, or else above.
---@param extent fanlane.Extent
---@return fanlane.Spot
local function beside(extent)
  local info = vim.fn.getwininfo(vim.api.nvim_get_current_win())[1]
  local last = vim.fn.screenpos(0, extent.last + 1, math.max(vim.fn.col({ extent.last + 1, '$' }) - 1, 1)).row
  local row = (last > 0 and last or vim.fn.screenpos(0, vim.fn.line('.'), vim.fn.col('.')).row) + extent.below
  local above = vim.fn.screenpos(0, extent.first + 1, 1).row - extent.above - HEIGHT - 3
  local fits_below = row + HEIGHT + 2 <= vim.o.lines - vim.o.cmdheight
  return {
    row = (fits_below or above < 0) and row or above,
    col = info.wincol - 1 + math.max(info.textoff - 2, 0),
    width = math.min(info.width - info.textoff - 2, WIDTH),
    height = HEIGHT,
  }
end

---@param range fanlane.Range?
local function spot(range)
  local first, last = range and range.first or vim.fn.line('.'), range and range.last or vim.fn.line('.')
  local extent = not range and workspace.path_of(0) and inline.draw(vim.api.nvim_get_current_buf())
  return beside(extent or { first = first - 1, last = last - 1, above = 0, below = 0 })
end

--- The comment on the screen is all the answer that is needed.
local function store(arguments, draft)
  client.execute('fanlane.comment', arguments, function()
    compose.sent(draft, arguments.text)
  end, function(failure)
    notify.error(failure.message .. '\nYour text is kept for when you comment there again.')
  end)
end

---@param waiting fanlane.Waiting
local function edit(waiting)
  local comment = waiting.comment
  local draft = compose.starting_with(('comment-%s-%d'):format(waiting.run, comment.id), comment.text)
  local title = ('Comment for %s. No text removes it'):format(draw.addressee(waiting))
  compose.open({ draft = draft, title = title, verb = 'keep', may_be_empty = true, at = spot() }, function(words)
    store({ run = waiting.run, comment = comment.id, text = words }, draft)
  end)
end

---@param found fanlane.Waiting[]
---@param callback fun(waiting: fanlane.Waiting)
local function pick(found, callback)
  vim.ui.select(found, {
    prompt = 'Comments that wait',
    kind = 'fanlane',
    format_item = function(waiting)
      local comment = waiting.comment
      local words = ('%s:%d  for %s: %s'):format(comment.path, comment.start + 1, draw.addressee(waiting), comment.text)
      return text.cut(text.one_line(words), vim.o.columns - 7)
    end,
  }, function(waiting)
    vim.cmd.redraw()
    return waiting and callback(waiting)
  end)
end

--- Calls back with the comment on the hunk or the line at the cursor.
---@param callback fun(waiting: fanlane.Waiting)
---@return boolean is_there
local function with_comment_here(callback)
  local path, place = cursor.here()
  local row = vim.fn.line('.') - 1
  local found = vim.tbl_filter(function(waiting)
    local comment = waiting.comment
    if place and comment.hunk and state.hunk(comment.hunk) or vim.b.fanlane_hunk then
      return place ~= nil and comment.hunk == place.hunk.id
    end
    return math.min(comment.start, draw.row(comment)) <= row and row <= draw.row(comment)
  end, path and draw.waiting(path) or {})
  if #found == 1 then
    callback(found[1])
  elseif #found > 1 then
    pick(found, callback)
  end
  return #found > 0
end

--- What a new comment here is about, in the server's terms and in words, and the lane that it is likeliest for.
---@param range fanlane.Range?
---@return table? arguments
---@return string words
local function subject(run, range)
  local path, place = cursor.here()
  local in_view = run == state.review.run and state.review.lane or nil
  if place and run == state.review.run and (not range or vim.b.fanlane_hunk) then
    local lanes = place.hunk.lanes
    local lane = vim.list_contains(lanes, in_view) and in_view or #lanes == 1 and lanes[1] or nil
    return { hunk = place.hunk.id, lane = lane }, 'hunk ' .. place.hunk.number
  elseif not path or vim.b.fanlane_hunk then
    return nil, 'A comment is on a hunk or on lines of a file. From here, :Fanlane follow-up takes a selection.'
  end
  local first, last = range and range.first or vim.fn.line('.'), range and range.last or vim.fn.line('.')
  local words = first == last and 'line ' .. first or ('lines %d-%d'):format(first, last)
  return { file = vim.uri_from_fname(path), start = first - 1, ['end'] = last, lane = in_view }, words
end

---@param words string? A lane or `all`, if it is only that. Anything else is the comment.
---@param range fanlane.Range?
function M.write(run, words, range)
  if not (words or range) and with_comment_here(edit) then
    return
  end
  local about, where = subject(run, range)
  if not about then
    return notify.error(where)
  elseif words and (words == 'all' or words:match('^%u%u?$')) then
    about.lane, words = words, nil
  end
  local place = about.hunk or ('%s-%d'):format(vim.fn.sha256(about.file):sub(1, 6), about.start + 1)
  local draft = ('comment-%s-%s'):format(run, place)
  local function keep(lane)
    return function(said)
      store(vim.tbl_extend('force', about, { run = run, lane = lane, text = said }), draft)
    end
  end
  if compose.is_all_of(draft, words) then
    return keep(about.lane)(words)
  end
  local lane, has_others = about.lane ~= 'all' and about.lane or nil, #state.lanes(run) > 1
  local whom = draw.addressee({ run = run, comment = { lane = lane } })
  compose.open({
    draft = draft,
    title = ('Comment on %s, for %s'):format(where, whom),
    verb = 'keep',
    at = spot(range),
    other = lane and has_others and { verb = 'for every lane', on_text = keep('all') } or nil,
  }, keep(about.lane))
end

function M.remove()
  local is_there = with_comment_here(function(waiting)
    actions.run('fanlane.comment', { run = waiting.run, comment = waiting.comment.id, text = '' })
  end)
  if not is_there then
    notify.warn('There is no comment here. :Fanlane comments lists them.')
  end
end

--- Opens the one that the user picks for editing, at its place if that is still there.
function M.list()
  if not next(state.comments) then
    return notify.info(NONE)
  end
  pick(draw.waiting(), function(waiting)
    local comment = waiting.comment
    local stop = waiting.run == state.review.run and cursor.find(comment.hunk)
    if stop then
      cursor.go_to(stop)
    elseif vim.uv.fs_stat(vim.uri_to_fname(comment.uri)) then
      links.open(comment.uri, draw.row(comment))
      vim.cmd.redraw()
    end
    edit(waiting)
  end)
end

---@param whom string? A lane or `all`. Without one the user is asked, if there is a choice.
function M.send(run, whom)
  local ways = state.comments[run] and state.comments[run].actions or {}
  -- Where only one lane has comments, there is no way for all.
  local wanted = vim.tbl_filter(function(way)
    return not whom or (way.arguments.lane or 'all') == whom or whom == 'all' and #ways == 1
  end, ways)
  if not next(state.comments) then
    notify.info(NONE)
  elseif #wanted == 0 then
    local what = whom and whom ~= 'all' and ('lane %s of run %s'):format(whom, run) or 'run ' .. run
    notify.warn(('No comment waits for %s. :Fanlane comments lists the others.'):format(what))
  elseif #wanted == 1 then
    actions.perform(wanted[1])
  else
    actions.choose(wanted, 'Run ' .. run)
  end
end

return M
