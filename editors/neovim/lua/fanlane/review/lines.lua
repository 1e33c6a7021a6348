-- Builds the virtual lines that a hunk adds, in line with the code around them.
local syntax = require('fanlane.review.syntax')
local text = require('fanlane.ui.text')

local M = {}

--- No window is this tall, and a hunk that does not fit its window is read in a buffer of its own.
local MOST_ROWS = 400

---@class fanlane.Layout
---@field width integer The cells for text in the narrowest window.
---@field height integer
---@field gutter integer The cells to its left, if they are the same in every window, or else 0.
---@field leftcol integer How far it is scrolled sideways.
---@field tabstop integer
---@field colours string What colours the buffer.
---@field conceals boolean
---@field has_auto_signs boolean
---@field rows [integer, integer]? Those to draw, in a file with many hunks.

--- Lays chunks on a background that reaches the right edge of any window.
---@param chunks fanlane.Chunk[]
---@param sign fanlane.Chunk
---@param layout fanlane.Layout
function M.band(chunks, background, sign, layout)
  local line = { { text.pad(layout.gutter > 1 and sign[1] or '', layout.gutter), sign[2] } }
  for _, chunk in ipairs(chunks) do
    table.insert(
      line,
      { chunk[1], vim.list_extend({ background }, type(chunk[2]) == 'table' and chunk[2] or { chunk[2] }) }
    )
  end
  table.insert(line, { (' '):rep(vim.o.columns), background })
  return line
end

--- Virtual lines neither wrap nor expand tabs, and nothing that would be accepted may be out of sight.
---@param pieces fanlane.Piece[]
---@param layout fanlane.Layout
---@param word string The group of changed words.
---@return fanlane.Chunk[][]
local function fold(pieces, layout, word)
  local rows, column, room, hidden = { {} }, 0, layout.width, layout.leftcol
  local function add(rest, groups)
    column = column + text.width(rest)
    if hidden > 0 then
      local head, tail = text.split_at(rest, hidden)
      hidden, rest = hidden - text.width(head), tail
      if hidden > 0 and rest ~= '' then -- The left edge cuts a wide character.
        hidden, rest = 0, '<' .. vim.fn.strcharpart(rest, 1, #rest, true)
      end
    end
    while rest ~= '' do
      local head, tail = text.split_at(rest, room)
      table.insert(rows[#rows], { head, groups })
      room, rest = room - text.width(head), tail
      if tail ~= '' then
        table.insert(rows, {})
        room = layout.width
      end
    end
  end
  for _, piece in ipairs(pieces) do
    local groups = { piece.group }
    table.insert(groups, piece.is_marked and word or nil)
    for run, tab in piece.text:gmatch('([^\t]*)(\t?)') do
      add(vim.fn.strtrans(run), groups)
      add((' '):rep(#tab * (layout.tabstop - column % layout.tabstop)), groups)
    end
  end
  return rows
end

---@param words string[]
---@param layout fanlane.Layout
---@return fanlane.Chunk[][]
function M.remarks(words, layout)
  local lines = {}
  for _, remark in ipairs(words) do
    for _, row in ipairs(text.wrap('\\ ' .. remark, layout.width)) do
      table.insert(lines, M.band({ { row, 'FanlaneBlocked' } }, 'FanlaneHunk', { '' }, layout))
    end
  end
  return lines
end

--- Colouring is slow, and the server sends a hunk anew when its text changes.
---@type table<fanlane.InlineHunk, { colours: string, pieces: fanlane.Piece[][] }>
local coloured = setmetatable({}, { __mode = 'k' })

---@param place fanlane.Place
---@param layout fanlane.Layout
---@param strength ""|"Current" The end of the highlight groups' names.
---@return fanlane.Chunk[][]
function M.added(buf, place, layout, strength)
  local hunk, lines, count = place.hunk, {}, 0
  if (coloured[hunk] or {}).colours ~= layout.colours then
    coloured[hunk] = { colours = layout.colours, pieces = syntax.pieces(buf, place, MOST_ROWS) }
  end
  while count < #coloured[hunk].pieces and #lines < MOST_ROWS do
    count = count + 1
    for index, row in ipairs(fold(coloured[hunk].pieces[count], layout, 'FanlaneAddWord' .. strength)) do
      table.insert(
        lines,
        M.band(row, 'FanlaneAdd' .. strength, { index == 1 and '+' or '↪', 'FanlaneAddSign' }, layout)
      )
    end
  end
  if count < #hunk.added then
    vim.list_extend(
      lines,
      M.remarks({ ('… and %d more. :Fanlane lines shows all.'):format(#hunk.added - count) }, layout)
    )
  end
  return vim.list_extend(lines, M.remarks(hunk.remarks, layout))
end

return M
