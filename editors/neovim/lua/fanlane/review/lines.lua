-- Builds the virtual lines of a place: a heading, and the lines that the hunk adds.
local syntax = require('fanlane.review.syntax')
local text = require('fanlane.ui.text')
local windows = require('fanlane.ui.windows')

local M = {}

local MOST_LINES = 400

---@class fanlane.Layout
---@field width integer The cells for text in the narrowest window.
---@field gutter integer The cells to its left, if they are the same in every window, or else 0.
---@field tabstop integer
---@field filetype string
---@field rows [integer, integer]? Those to draw, in a file with many hunks.

--- Lays chunks on a background that reaches the right edge of any window.
---@param chunks fanlane.Chunk[]
---@param sign fanlane.Chunk
---@param layout fanlane.Layout
local function band(chunks, background, sign, layout)
  local line = { { text.pad(layout.gutter > 1 and sign[1] or '', layout.gutter), sign[2] } }
  for _, chunk in ipairs(chunks) do
    table.insert(line, { chunk[1], { background, chunk[2] } })
  end
  table.insert(line, { (' '):rep(vim.o.columns), background })
  return line
end

--- Virtual lines neither wrap nor expand tabs, and nothing that would be accepted may be out of sight.
---@param chunks fanlane.Chunk[]
---@param layout fanlane.Layout
---@return fanlane.Chunk[][]
local function fold(chunks, layout)
  local rows, column, room = { {} }, 0, layout.width
  local function add(piece, group)
    column = column + text.width(piece)
    while piece ~= '' and #rows <= MOST_LINES do
      local head, tail = text.split_at(piece, room)
      table.insert(rows[#rows], { head, group })
      room, piece = room - text.width(head), tail
      if tail ~= '' then
        table.insert(rows, {})
        room = layout.width
      end
    end
  end
  for _, chunk in ipairs(chunks) do
    for piece, tab in chunk[1]:gmatch('([^\t]*)(\t?)') do
      add(vim.fn.strtrans(piece), chunk[2])
      add((' '):rep(#tab * (layout.tabstop - column % layout.tabstop)), chunk[2])
    end
  end
  return rows
end

---@param hunk fanlane.InlineHunk
---@param layout fanlane.Layout
---@return fanlane.Chunk[][]
function M.added(hunk, layout)
  local lines = {}
  local function remark(words, group)
    for _, row in ipairs(text.wrap(words, layout.width)) do
      table.insert(lines, band({ { row, group } }, 'FanlaneHunk', { '' }, layout))
    end
  end
  if hunk.kind == 'file' then
    remark('This is about the whole file. :Fanlane preview shows it.', 'FanlaneMuted')
  end
  local is_cut = false
  for _, chunks in ipairs(#hunk.added > 0 and syntax.colour(hunk.added, layout.filetype) or {}) do
    for index, row in ipairs(is_cut and {} or fold(chunks, layout)) do
      is_cut = #lines == MOST_LINES
      if not is_cut then
        table.insert(lines, band(row, 'FanlaneAdd', { index == 1 and '+' or '↪', 'FanlaneAddSign' }, layout))
      end
    end
  end
  if is_cut then
    remark('… and more. :Fanlane preview shows it all.', 'FanlaneBlocked')
  end
  for _, words in ipairs(hunk.remarks) do
    remark('\\ ' .. words, 'FanlaneBlocked')
  end
  return lines
end

--- Who proposes the hunk, and which alternative it is.
---@param place fanlane.Place
---@param layout fanlane.Layout
---@param keys? table<string, string> Given for the place at the cursor.
---@param is_folded? boolean
---@return fanlane.Chunk[][]
function M.heading(place, layout, keys, is_folded)
  local hunk = place.hunk
  local needs_care = hunk.state == 'conflict' or #hunk.flags > 0
  local group = not is_folded and (needs_care and 'FanlaneBlocked' or keys and 'FanlaneTitle') or 'FanlaneMuted'
  local rows = vim.tbl_map(function(row)
    return { { row, group } }
  end, text.wrap(text.one_line(hunk.label), layout.width))
  local last = rows[#rows]
  if #place.hunks > 1 then
    local count = { ('  ‹ %d/%d ›'):format(place.index, #place.hunks), 'FanlaneKey' }
    if text.width_of(last) + text.width(count[1]) > layout.width then
      last = {}
      table.insert(rows, last)
    end
    table.insert(last, count)
  end
  local hints = {}
  for _, name in ipairs(is_folded and { 'cycle', 'reject' } or { 'accept', 'reject', 'cycle', 'next' }) do
    if keys and keys[name] and (name ~= 'cycle' or is_folded or #place.hunks > 1) then
      table.insert(hints, { key = keys[name], label = is_folded and name == 'cycle' and 'show' or name })
    end
  end
  hints = windows.key_hints(hints)
  local gap = layout.width - text.width_of(last) - text.width_of(hints)
  if gap > 0 then
    vim.list_extend(vim.list_extend(last, { { (' '):rep(gap) } }), hints)
  end
  return vim.tbl_map(function(row)
    return band(row, 'FanlaneHunk', { keys and '▸' or '', 'FanlaneKey' }, layout)
  end, rows)
end

return M
