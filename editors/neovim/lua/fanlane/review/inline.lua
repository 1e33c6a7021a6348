-- Draws open hunks over the user's own buffers, as marks and virtual lines. It never changes their text.
local anchors = require('fanlane.review.anchors')
local keys = require('fanlane.review.keys')
local lines = require('fanlane.review.lines')
local places = require('fanlane.review.places')
local state = require('fanlane.state')
local workspace = require('fanlane.workspace')

local M = {}

--- Of a file with more hunks than this, only what is within a margin of the screen is drawn.
local MANY_HUNKS, MARGIN = 200, 100

local namespace = vim.api.nvim_create_namespace('fanlane.inline')
local group = vim.api.nvim_create_augroup('fanlane.inline', {})

---@class fanlane.Drawing
---@field layout fanlane.Layout? Nil when the buffer is not in sight, or is in diff mode.
---@field added table<fanlane.InlineHunk, fanlane.Chunk[][]> The lines of each hunk, which are slow to build.
---@field current string? The hunk at the cursor.
---@field on_top integer How many virtual lines stand above line 1.

---@type table<integer, fanlane.Drawing>
local drawings = {}

---@type string? The hunk that the user last moved to.
M.visited = nil

local function windows_of(buf)
  return vim.tbl_filter(function(win)
    return vim.api.nvim_win_get_buf(win) == buf
  end, vim.api.nvim_tabpage_list_wins(0))
end

---@return fanlane.Layout?
local function layout_of(buf)
  local width, gutter
  local top, bottom = math.huge, 0
  for _, win in ipairs(windows_of(buf)) do
    if vim.wo[win].diff then
      return nil -- Virtual lines would put the two sides out of step.
    end
    local info = vim.fn.getwininfo(win)[1]
    width = math.min(width or math.huge, info.width - info.textoff)
    gutter = (not gutter or gutter == info.textoff) and info.textoff or 0
    top, bottom = math.min(top, info.topline), math.max(bottom, info.botline)
  end
  local options, file = vim.bo[buf], state.files[workspace.path_of(buf)]
  local rows = { (math.floor(top / MARGIN) - 1) * MARGIN, (math.ceil(bottom / MARGIN) + 1) * MARGIN }
  return width
    and {
      width = math.max(width, 10),
      gutter = gutter,
      tabstop = options.tabstop,
      filetype = options.filetype,
      rows = file and #file.hunks > MANY_HUNKS and rows or nil,
    }
end

---@param all fanlane.Place[]
local function at_cursor(buf, all)
  return buf == vim.api.nvim_get_current_buf() and places.at(all, vim.fn.line('.') - 1, M.visited) or nil
end

--- Neovim scrolls to lines above line 1 only when told to.
local function reveal_top(buf)
  for _, win in ipairs(windows_of(buf)) do
    vim.api.nvim_win_call(win, function()
      local view, wanted = vim.fn.winsaveview(), drawings[buf].on_top
      if view.topline == 1 and view.topfill < wanted then
        local room = vim.fn.winheight(0) - (vim.fn.winline() - view.topfill) - vim.fn.eval('&scrolloff')
        vim.fn.winrestview({ topfill = math.max(math.min(wanted, room), view.topfill) })
      end
    end)
  end
end

---@param place fanlane.Place
---@param heading fanlane.Chunk[][]
---@param added fanlane.Chunk[][]? Nil for the heading alone.
local function draw_place(buf, place, heading, added)
  local drawing, count = drawings[buf], vim.api.nvim_buf_line_count(buf)
  local function mark(row, options)
    vim.api.nvim_buf_set_extmark(buf, namespace, math.min(row, count - 1), 0, options)
  end
  local function virtual(row, above, content)
    mark(row, { virt_lines = content, virt_lines_above = above, virt_lines_leftcol = drawing.layout.gutter > 0 })
    drawing.on_top = drawing.on_top + (above and row == 0 and #content or 0)
  end
  if place.first == place.last then
    virtual(places.row(place), place.first == 0, vim.list_extend(heading, added or {}))
    return
  end
  virtual(place.first, true, heading)
  if not added then
    return
  end
  mark(place.first, {
    end_row = math.min(place.last, count) - 1,
    line_hl_group = 'FanlaneDelete',
    sign_text = '-',
    sign_hl_group = 'FanlaneDeleteSign',
  })
  virtual(place.last - 1, false, added)
end

function M.draw(buf)
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  local all, before = anchors.places(buf), drawings[buf]
  local layout = layout_of(buf)
  local kept = before and vim.deep_equal(before.layout, layout) and before.added or {}
  local drawing = { layout = layout, added = {}, on_top = 0 }
  drawings[buf] = state.files[workspace.path_of(buf)] and drawing or nil
  if not (drawings[buf] and layout) then
    return keys.remove(buf)
  end
  local working, current = keys.add(buf), at_cursor(buf, all)
  drawing.current = current and current.hunk.id
  for _, place in ipairs(layout.rows and places.touching(all, unpack(layout.rows)) or all) do
    -- The server sends a hunk anew when its text changes, as a conflict's does with what is in its way.
    drawing.added[place.hunk] = kept[place.hunk] or lines.added(place.hunk, layout)
    local is_folded = places.is_folded(place, M.visited)
    local heading = lines.heading(place, layout, place == current and working or nil, is_folded)
    draw_place(buf, place, heading, not is_folded and drawing.added[place.hunk] or nil)
  end
  reveal_top(buf)
end

local function cursor_moved(event)
  local drawing = drawings[event.buf]
  if drawing and drawing.layout then
    local current = at_cursor(event.buf, anchors.places(event.buf))
    if drawing.current ~= (current and current.hunk.id) then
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
  local is_active = next(state.files) ~= nil
  vim.api.nvim_set_decoration_provider(namespace, { on_win = is_active and on_win or nil })
  vim.api.nvim_clear_autocmds({ group = group })
  if not is_active then
    return
  end
  vim.api.nvim_create_autocmd('CursorMoved', { group = group, callback = cursor_moved })
  vim.api.nvim_create_autocmd('BufWinEnter', {
    group = group,
    callback = function(event)
      if state.files[workspace.path_of(event.buf)] then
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
