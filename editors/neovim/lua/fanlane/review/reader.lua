-- Shows a hunk in a buffer of its own: a whole file, or lines that are too many for the window or are to be picked.
local bar = require('fanlane.review.bar')
local code = require('fanlane.ui.code')
local comments = require('fanlane.comments.draw')
local heading = require('fanlane.review.heading')
local keys = require('fanlane.review.keys')
local lines = require('fanlane.review.lines')
local marks = require('fanlane.review.marks')
local notify = require('fanlane.ui.notify')
local places = require('fanlane.review.places')
local state = require('fanlane.state')
local whole = require('fanlane.review.whole')
local windows = require('fanlane.ui.windows')
local workspace = require('fanlane.workspace')

local M = {}

local CONTEXT = 3

local namespace = vim.api.nvim_create_namespace('fanlane.reader')

---@class fanlane.Reading
---@field lines string[]
---@field changed? { side: "Add"|"Delete", first: integer, last: integer }[] Rows from 0, without `last`.
---@field removed? integer For a hunk of lines: how many of the first go. The rest come.
---@field row? integer The cursor's, from 1.
---@field name? string The file name that decides their colours.
---@field before? string[] The lines around a hunk of lines.
---@field after? string[]
---@field remarks? string[]
---@field enter? { label: string, run: function } What <CR> does.

---@class fanlane.Reader
---@field hunk fanlane.InlineHunk As it was when its text was taken.
---@field reading fanlane.Reading? Nil until the server has sent it.
---@field picked table<integer, true> By row, from 1.
---@field has_shown_end boolean?
---@field on_top integer?

---@type table<integer, fanlane.Reader>
local readers = {}

--- What a buffer of this kind shows. There is no place once its hunk is decided.
---@return string path
---@return fanlane.Place? place
function M.shown_in(buf)
  local shown = vim.b[buf].fanlane_hunk
  local file = state.files[shown.path]
  return shown.path,
    vim.iter(places.group(file and file.hunks or {})):find(function(place)
      return place.hunk.id == shown.id
    end)
end

--- Whether the server has since changed or withdrawn its hunk.
function M.is_stale(buf)
  local _, place = M.shown_in(buf)
  return not place or place.hunk ~= readers[buf].hunk
end

--- For the current buffer.
function M.has_shown(buf, is_start_enough)
  local reader = readers[buf]
  if not reader.reading then
    return false
  end
  if not reader.has_shown_end and vim.fn.line('w$') == vim.fn.line('$') then
    local covered = notify.rows_covered()
    reader.has_shown_end = covered == 0 or vim.api.nvim_win_text_height(0, {}).all + covered <= vim.fn.winheight(0)
  end
  return is_start_enough or reader.has_shown_end
end

--- Whether its lines are those of a hunk of lines.
function M.can_pick(buf)
  return (readers[buf].reading or {}).removed ~= nil
end

---@return fanlane.Hint[]
local function hints_of(buf)
  local enter = readers[buf].reading.enter
  if M.can_pick(buf) then
    return { { key = 'x', label = 'pick line' }, { key = 'q', label = 'back' } }
  end
  return { enter and { key = '<CR>', label = enter.label } or nil }
end

local function draw(buf)
  local reader, win, place = readers[buf], vim.fn.bufwinid(buf), select(2, M.shown_in(buf))
  if not (place and reader.reading and win ~= -1) then
    return
  end
  local reading, info = reader.reading, vim.fn.getwininfo(win)[1]
  local layout = { width = math.max(info.width - info.textoff, 10), gutter = info.textoff }
  local removed, last = reading.removed or 0, vim.api.nvim_buf_line_count(buf) - 1
  local function context(texts)
    return vim.tbl_map(function(line)
      return { { (' '):rep(layout.gutter) }, { line, 'FanlaneMuted' } }
    end, texts or {})
  end
  local function mark(row, options)
    vim.api.nvim_buf_set_extmark(buf, namespace, row, 0, options)
  end
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  local above = heading.current(place, layout, keys.add(buf), { hints = hints_of(buf) })
  for _, waiting in ipairs(comments.waiting()) do
    vim.list_extend(above, waiting.comment.hunk == place.hunk.id and comments.rows(buf, waiting, layout) or {})
  end
  vim.list_extend(vim.list_extend(above, lines.remarks(reading.remarks or {}, layout)), context(reading.before))
  mark(0, { virt_lines = above, virt_lines_above = true, virt_lines_leftcol = true })
  mark(last, { virt_lines = context(reading.after), virt_lines_leftcol = true })

  -- Once a line is picked, those that are not lose their strong colour.
  local pen =
    { buf = buf, namespace = namespace, strength = M.can_pick(buf) and not next(reader.picked) and 'Current' or '' }
  for _, each in ipairs(reading.changed or {}) do
    marks.lines(pen, each.side, each.first, each.last)
  end
  if M.can_pick(buf) then
    marks.words(pen, 'Delete', 0, place.hunk.removed_marks)
    marks.words(pen, 'Add', removed, place.hunk.added_marks)
  end
  pen.strength = 'Current'
  for row in pairs(reader.picked) do
    marks.lines(pen, row > removed and 'Add' or 'Delete', row - 1, row)
    mark(row - 1, { sign_text = row > removed and '+✓' or '-✓', sign_hl_group = 'FanlaneKey', priority = 5000 })
  end
  reader.on_top = #above
  windows.reveal_top(win, #above)
end

--- Picks rows `first` to `last`, from 1, or unpicks them if all are picked.
function M.toggle(buf, first, last)
  local picked, are_all = readers[buf].picked, true
  for row = first, last do
    are_all = are_all and picked[row]
  end
  for row = first, last do
    picked[row] = not are_all or nil
  end
  draw(buf)
end

--- The lines that are picked or in the range, as the server numbers them.
---@param range? { first: integer, last: integer }
---@return { added: integer[], removed: integer[] }?
function M.picked(buf, range)
  local reader, found = readers[buf], { added = {}, removed = {} }
  for row = 1, M.can_pick(buf) and #reader.reading.lines or 0 do
    if reader.picked[row] or range and range.first <= row and row <= range.last then
      local removed = reader.reading.removed
      table.insert(row > removed and found.added or found.removed, row - 1 - (row > removed and removed or 0))
    end
  end
  return #found.added + #found.removed > 0 and found or nil
end

---@param reading fanlane.Reading
local function fill(buf, reading)
  if not readers[buf] then
    return
  end
  readers[buf].reading, readers[buf].has_shown_end = reading, nil
  windows.set_lines(buf, 0, reading.lines)
  if reading.name then
    code.colour(buf, reading.name)
  end
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    vim.api.nvim_win_set_cursor(win, { reading.row or 1, 0 })
  end
  draw(buf)
  vim.cmd.redraw()
end

---@param place fanlane.Place
---@return fanlane.Reading
local function of_lines(file_buf, place)
  local function between(first, last)
    return vim.api.nvim_buf_get_lines(file_buf, math.max(first, 0), last, false)
  end
  local old, hunk = between(place.first, place.last), place.hunk
  return {
    removed = #old,
    changed = { { side = 'Delete', first = 0, last = #old }, { side = 'Add', first = #old, last = #old + #hunk.added } },
    lines = vim.list_extend(old, hunk.added),
    name = hunk.path,
    before = between(place.first - CONTEXT, place.first),
    after = between(place.last, place.last + CONTEXT),
    remarks = hunk.remarks,
  }
end

local function add_keys(buf)
  windows.map(buf, 'q', 'Back', function()
    windows.wipe(buf)
  end)
  windows.map(buf, '<CR>', 'Open', function()
    local enter = (readers[buf].reading or {}).enter
    if enter then
      enter.run()
    end
  end)
  vim.keymap.set({ 'n', 'x' }, 'x', function()
    local one, other = vim.fn.line('v'), vim.fn.line('.')
    vim.cmd.normal({ args = { vim.keycode('<Esc>') }, bang = true })
    if M.can_pick(buf) then
      M.toggle(buf, math.min(one, other), math.max(one, other))
    end
  end, { buffer = buf, desc = 'Pick these lines' })
end

local function watch(buf)
  local group = vim.api.nvim_create_augroup('fanlane.reader.' .. buf, {})
  vim.api.nvim_create_autocmd('CursorMoved', {
    group = group,
    buffer = buf,
    callback = function()
      if vim.fn.line('w0') > 1 then
        notify.dismiss()
      end
      if M.has_shown(buf, true) and vim.fn.line('.') == 1 then
        windows.reveal_top(0, readers[buf].on_top or 0)
      end
    end,
  })
  vim.api.nvim_create_autocmd('WinResized', {
    group = group,
    callback = function()
      draw(buf)
    end,
  })
  vim.api.nvim_create_autocmd('BufWipeout', {
    group = group,
    buffer = buf,
    callback = function()
      readers[buf] = nil
      vim.api.nvim_del_augroup_by_id(group)
    end,
  })
end

--- Fills the current window.
---@param path string
---@param place fanlane.Place
function M.show(path, place)
  local file_buf = place.hunk.kind == 'lines' and state.files[path].exists and workspace.loaded_buffer(path)
  local buf = windows.scratch('hunk/' .. state.files[path].path)
  readers[buf] = { hunk = place.hunk, picked = {} }
  vim.b[buf].fanlane_hunk = { path = path, id = place.hunk.id }
  vim.cmd.buffer({ count = buf, mods = { hide = true, keepalt = vim.bo.buftype ~= '', silent = true } })
  -- Nothing that would be accepted may be out of sight.
  local options = { wrap = true, smoothscroll = true, foldenable = false, conceallevel = 0, signcolumn = 'yes' }
  options.scrolloff, options.relativenumber = 0, false
  options.number = vim.wo.number and place.hunk.file_action == 'create' and place.hunk.shown_as == 'text'
  for option, value in pairs(options) do
    vim.wo[0][0][option] = value
  end
  bar.add(0)
  keys.add(buf)
  add_keys(buf)
  watch(buf)
  if file_buf then
    vim.bo[buf].tabstop = vim.bo[file_buf].tabstop
    return fill(buf, of_lines(file_buf, place))
  end
  whole.read(place.hunk, function(reading)
    fill(buf, reading)
  end)
end

--- The headings count hunks and name what is still needed, which any decision can change.
function M.refresh()
  for buf in pairs(readers) do
    draw(buf)
  end
end

return M
