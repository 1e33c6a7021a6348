-- Draws open hunks over the user's own buffers, as marks and virtual lines. It never changes their text.
local anchors = require('fanlane.review.anchors')
local bar = require('fanlane.review.bar')
local heading = require('fanlane.review.heading')
local keys = require('fanlane.review.keys')
local lines = require('fanlane.review.lines')
local marks = require('fanlane.review.marks')
local places = require('fanlane.review.places')
local state = require('fanlane.state')
local windows = require('fanlane.ui.windows')
local workspace = require('fanlane.workspace')

local M = {}

--- Of a file with more hunks than this, only what is within a margin of the screen is drawn.
local MANY_HUNKS, MARGIN = 20, 50

local namespace = vim.api.nvim_create_namespace('fanlane.inline')
local group = vim.api.nvim_create_augroup('fanlane.inline', {})

---@class fanlane.Extent The rows that a hunk takes, from 0 and with `last`, and its virtual lines around them.
---@field first integer
---@field last integer
---@field above integer
---@field below integer

---@class fanlane.Drawing
---@field layout fanlane.Layout? Nil when the buffer is not in sight, or is in diff mode.
---@field added table<fanlane.InlineHunk, table<string, fanlane.Chunk[][]>> By strength. They are slow to build.
---@field current string? The hunk at the cursor.
---@field extent fanlane.Extent? That of the hunk at the cursor, if its change is drawn.
---@field on_top integer How many virtual lines stand above line 1.

---@type table<integer, fanlane.Drawing>
local drawings = {}

local function windows_of(buf)
  return vim.tbl_filter(function(win)
    return vim.api.nvim_win_get_buf(win) == buf
  end, vim.api.nvim_tabpage_list_wins(0))
end

---@return fanlane.Layout?
local function layout_of(buf)
  local layout, top, bottom = nil, math.huge, 0
  for _, win in ipairs(windows_of(buf)) do
    if vim.wo[win].diff then
      return nil -- Virtual lines would put the two sides out of step.
    end
    top, bottom = math.min(top, vim.fn.line('w0', win)), math.max(bottom, vim.fn.line('w$', win))
    local info = vim.fn.getwininfo(win)[1]
    layout = layout or { width = math.huge, gutter = info.textoff }
    layout.width = math.max(math.min(layout.width, info.width - info.textoff), 10)
    layout.gutter = layout.gutter == info.textoff and info.textoff or 0
    layout.conceals = layout.conceals or vim.wo[win].conceallevel > 0
    layout.has_auto_signs = layout.has_auto_signs or vim.startswith(vim.wo[win].signcolumn, 'auto')
    if not layout.height or win == vim.api.nvim_get_current_win() then
      layout.height, layout.leftcol = info.height, vim.api.nvim_win_call(win, vim.fn.winsaveview).leftcol
    end
  end
  if layout then
    local options, file = vim.bo[buf], state.files[workspace.path_of(buf)]
    layout.tabstop, layout.colours = options.tabstop, options.syntax .. tostring(vim.b[buf].ts_highlight)
    if file and #file.hunks > MANY_HUNKS then
      layout.rows = { (math.floor(top / MARGIN) - 1) * MARGIN, (math.ceil(bottom / MARGIN) + 1) * MARGIN }
    end
  end
  return layout
end

---@param all fanlane.Place[]
local function at_cursor(buf, all)
  return buf == vim.api.nvim_get_current_buf() and places.at(all, vim.fn.line('.') - 1, state.visited) or nil
end

local function reveal_top(buf)
  for _, win in ipairs(windows_of(buf)) do
    windows.reveal_top(win, drawings[buf].on_top)
  end
end

--- Marks the user's lines, and gives the virtual lines that go below them.
---@param pen fanlane.Pen
---@param place fanlane.Place
---@param kept table<string, fanlane.Chunk[][]>
---@return fanlane.Chunk[][]
local function draw_change(pen, place, kept)
  local hunk, layout = place.hunk, drawings[pen.buf].layout
  if marks.fits_in_line(pen.buf, place, layout) then
    marks.in_line(pen, place)
    return lines.remarks(hunk.remarks, layout)
  end
  marks.lines(pen, 'Delete', place.first, place.last)
  marks.words(pen, 'Delete', place.first, hunk.removed_marks)
  kept[pen.strength] = kept[pen.strength] or lines.added(pen.buf, place, layout, pen.strength)
  if hunk.state ~= 'conflict' or pen.strength == '' then
    return kept[pen.strength]
  end
  local theirs = ('above: your lines    below: those of lane %s'):format(table.concat(hunk.lanes, ', '))
  local between = lines.band({ { theirs, 'FanlaneMuted' } }, 'FanlaneHunk', { '' }, layout)
  return place.first < place.last and #hunk.added > 0 and { between, unpack(kept[pen.strength]) } or kept[pen.strength]
end

---@param place fanlane.Place
---@param working table<string, string>? The keys, for the place at the cursor.
---@param kept table<string, fanlane.Chunk[][]>
local function draw_place(buf, place, working, kept)
  local drawing, count = drawings[buf], vim.api.nvim_buf_line_count(buf)
  local layout, is_folded = drawing.layout, places.is_folded(place, state.visited)
  local is_drawn = not is_folded and place.hunk.kind == 'lines'
  local pen = { buf = buf, namespace = namespace, strength = working and 'Current' or '' }
  local below = is_drawn and draw_change(pen, place, kept) or {}
  local above = heading.quiet(place, layout)
  if working then
    local is_elsewhere = place.hunk.kind == 'file' or place.last - place.first + #below >= layout.height
    local hints = is_elsewhere and { { key = working.lines, label = 'read all' } } or nil
    above = heading.current(place, layout, working, { is_folded = is_folded, hints = hints })
  end
  if place.first == place.last then
    local all = vim.list_extend(above, below)
    above, below = place.first == 0 and all or {}, place.first > 0 and all or {}
  end
  local first = math.min(places.row(place), count - 1)
  local last = math.min(math.max(place.last - 1, first), count - 1)
  for _, side in ipairs({ { first, above, true }, { last, below, false } }) do
    if #side[2] > 0 then
      local options = { virt_lines = side[2], virt_lines_above = side[3], virt_lines_leftcol = layout.gutter > 0 }
      -- On an empty line, only this puts the hunk's lines before those of a comment.
      options.right_gravity = side[3] or vim.api.nvim_buf_get_lines(buf, side[1], side[1] + 1, true)[1] ~= ''
      vim.api.nvim_buf_set_extmark(buf, namespace, side[1], 0, options)
    end
  end
  drawing.on_top = drawing.on_top + (first == 0 and #above or 0)
  if working and is_drawn then
    drawing.extent = { first = first, last = last, above = #above, below = #below }
  end
end

---@return fanlane.Extent? extent That of the hunk at the cursor, if its change is drawn.
function M.draw(buf)
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  local all, before = anchors.places(buf), drawings[buf]
  local layout = layout_of(buf)
  local kept = before and vim.deep_equal(before.layout, layout) and before.added or {}
  local drawing = { layout = layout, added = {}, on_top = 0 }
  local has_hunks = state.files[workspace.path_of(buf)] ~= nil
  -- A file keeps its keys when its last hunk is decided, or that decision could not be taken back.
  drawings[buf] = (has_hunks or before and state.review.run) and drawing or nil
  if not (drawings[buf] and layout) then
    return keys.remove(buf)
  end
  local working, current = keys.add(buf), at_cursor(buf, all)
  drawing.current = current and current.hunk.id
  for _, win in ipairs(windows_of(buf)) do
    bar.add(win)
  end
  if layout.has_auto_signs and has_hunks then -- Or the code would move sideways as signs come and go.
    vim.api.nvim_buf_set_extmark(buf, namespace, 0, 0, { sign_text = '  ', priority = 0 })
  end
  for _, place in ipairs(layout.rows and places.touching(all, unpack(layout.rows)) or all) do
    drawing.added[place.hunk] = kept[place.hunk] or {}
    draw_place(buf, place, place == current and working or nil, drawing.added[place.hunk])
  end
  reveal_top(buf)
  return drawing.extent
end

local function cursor_moved(event)
  local drawing = drawings[event.buf]
  if drawing and drawing.layout then
    local current = at_cursor(event.buf, anchors.places(event.buf))
    if drawing.current ~= (current and current.hunk.id) or not vim.deep_equal(drawing.layout, layout_of(event.buf)) then
      M.draw(event.buf)
    elseif vim.fn.line('.') == 1 then
      reveal_top(event.buf)
    end
  end
end

--- No event covers every change of a window's width, gutter or diff mode, but each of them redraws it.
local function on_win(_, _, buf)
  if drawings[buf] then
    vim.schedule(function()
      if drawings[buf] and not vim.deep_equal(drawings[buf].layout, layout_of(buf)) then
        M.draw(buf)
      end
    end)
  end
  return false
end

--- Draws every buffer again. Outside a review, it leaves nothing that runs.
function M.refresh()
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    if vim.api.nvim_buf_is_loaded(buf) and (drawings[buf] or state.files[workspace.path_of(buf)]) then
      M.draw(buf)
    end
  end
  local is_active = state.review.run ~= nil
  vim.api.nvim_set_decoration_provider(namespace, { on_win = is_active and on_win or nil })
  vim.api.nvim_clear_autocmds({ group = group })
  if not is_active then
    return
  end
  vim.api.nvim_create_autocmd('CursorMoved', { group = group, callback = cursor_moved })
  vim.api.nvim_create_autocmd('BufWinEnter', {
    group = group,
    callback = function(event)
      if drawings[event.buf] or state.files[workspace.path_of(event.buf)] then
        M.draw(event.buf)
      end
    end,
  })
  vim.api.nvim_create_autocmd('BufUnload', {
    group = group,
    callback = function(event)
      drawings[event.buf] = nil
      vim.api.nvim_buf_clear_namespace(event.buf, namespace, 0, -1)
      anchors.forget(event.buf)
    end,
  })
end

return M
