-- Marks real lines of a buffer: those that go or come, their changed words, and a small edit inside its line.
local syntax = require('fanlane.review.syntax')
local text = require('fanlane.ui.text')

local M = {}

--- Above Tree-sitter's colours, and below a diagnostic's underline and a selection.
local LINE, WORD = 110, 111

---@class fanlane.Pen
---@field buf integer
---@field namespace integer
---@field strength ""|"Current" The end of the highlight groups' names.

local function line_at(buf, row)
  return vim.api.nvim_buf_get_lines(buf, row, row + 1, false)[1]
end

--- Rows `first` to `last`, from 0 and without `last`.
---@param pen fanlane.Pen
---@param side "Add"|"Delete"
function M.lines(pen, side, first, last)
  last = math.min(last, vim.api.nvim_buf_line_count(pen.buf))
  if first >= last then
    return
  end
  -- A line_hl_group would cover the marks of words.
  vim.api.nvim_buf_set_extmark(pen.buf, pen.namespace, first, 0, {
    end_row = last,
    hl_group = 'Fanlane' .. side .. pen.strength,
    hl_eol = true,
    priority = LINE,
    strict = false,
  })
  vim.api.nvim_buf_set_extmark(pen.buf, pen.namespace, first, 0, {
    end_row = last - 1,
    sign_text = side == 'Add' and '+' or '-',
    sign_hl_group = ('Fanlane%sSign'):format(side),
  })
end

---@param pen fanlane.Pen
---@param mark fanlane.Mark
---@param groups string[]
---@return integer? byte Where it ends. Nil if the user has just deleted its line.
local function word(pen, first, mark, groups)
  local line = line_at(pen.buf, first + mark.line)
  if not line then
    return nil
  end
  local from, to = syntax.byte(line, mark.start), syntax.byte(line, mark['end'])
  local options = { end_col = to, hl_group = groups, priority = WORD }
  vim.api.nvim_buf_set_extmark(pen.buf, pen.namespace, first + mark.line, from, options)
  return to
end

---@param pen fanlane.Pen
---@param side "Add"|"Delete"
---@param first integer The row of their line 0.
---@param marks fanlane.Mark[]
function M.words(pen, side, first, marks)
  for _, mark in ipairs(marks) do
    word(pen, first, mark, { ('Fanlane%sWord%s'):format(side, pen.strength) })
  end
end

--- Whether the edits can be read inside their lines: none would be concealed, or pushed past the right edge.
---@param place fanlane.Place
---@param layout fanlane.Layout
function M.fits_in_line(buf, place, layout)
  local widths = {}
  if layout.conceals or place.hunk.state == 'conflict' then
    return false
  end
  for _, edit in ipairs(place.hunk.in_line) do
    local line = (line_at(buf, place.first + edit.line) or ''):gsub('\t', (' '):rep(layout.tabstop))
    widths[edit.line] = (widths[edit.line] or text.width(line)) + text.width(edit.text)
    if widths[edit.line] > layout.width or edit.text:find('\t') then
      return false
    end
  end
  return next(widths) ~= nil
end

---@param pen fanlane.Pen
---@param place fanlane.Place
function M.in_line(pen, place)
  for _, edit in ipairs(place.hunk.in_line) do
    local byte = word(pen, place.first, edit, { 'FanlaneDeleteWord' .. pen.strength, 'FanlaneStruck' })
    if byte then
      vim.api.nvim_buf_set_extmark(pen.buf, pen.namespace, place.first + edit.line, byte, {
        virt_text = { { vim.fn.strtrans(edit.text), 'FanlaneAddWord' .. pen.strength } },
        virt_text_pos = 'inline',
        sign_text = '~',
        sign_hl_group = 'FanlaneChangeSign',
      })
    end
  end
end

return M
