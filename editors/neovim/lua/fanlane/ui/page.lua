-- Builds highlighted lines, and puts them in a read-only buffer.
local text = require('fanlane.ui.text')

local namespace = vim.api.nvim_create_namespace('fanlane.page')

---@class fanlane.Page
---@field width integer
---@field lines fanlane.Chunk[][]
---@field lanes table<integer, string> The lane that each line is about.
local Page = {}
Page.__index = Page

---@return fanlane.Page
function Page.new(width)
  return setmetatable({ width = width, lines = {}, lanes = {} }, Page)
end

---@param chunks? fanlane.Chunk[]
---@param lane? string
function Page:line(chunks, lane)
  table.insert(self.lines, chunks or {})
  self.lanes[#self.lines] = lane
end

--- Prose after a lead, wrapped so that it hangs clear of it.
---@param lead fanlane.Chunk[]
---@param prose fanlane.Chunk
---@param options? { lane?: string, margin?: fanlane.Chunk } `margin` starts the lines after the first.
function Page:hang(lead, prose, options)
  options = options or {}
  local indent, margin = text.width_of(lead), options.margin or { '' }
  for index, line in ipairs(text.wrap(text.one_line(prose[1]), self.width - indent)) do
    local start = index == 1 and vim.list_slice(lead) or { margin, { (' '):rep(indent - text.width(margin[1])) } }
    self:line(vim.list_extend(start, { { line, prose[2] } }), options.lane)
  end
end

--- Several lines of prose, each wrapped at its own indent.
---@param group? string
function Page:prose(prose, group)
  for line in vim.gsplit(prose, '\n') do
    local indent, words = line:match('^( *)(.*)')
    self:hang({ { indent } }, { words, group })
  end
end

--- Labels and values, in two columns.
---@param rows fanlane.Row[]
---@param margin fanlane.Chunk
---@param options? { lane?: string, width?: integer } `width` is the least for the labels.
function Page:rows(rows, margin, options)
  options = options or {}
  local width = options.width or 0
  for _, row in ipairs(rows) do
    width = math.max(width, text.width(row.label))
  end
  width = math.min(width, math.floor(self.width / 3))
  for _, row in ipairs(rows) do
    local label = { text.pad(row.label, width) .. '  ', 'FanlaneMuted' }
    for line in vim.gsplit(row.value, '\n+') do
      self:hang({ margin, label }, { line }, { lane = options.lane, margin = margin })
      label = { (' '):rep(text.width(label[1])) }
    end
  end
end

function Page:widest()
  return vim.iter(self.lines):map(text.width_of):fold(1, math.max)
end

---@return string[]
function Page:texts()
  return vim.tbl_map(function(chunks)
    local line = vim.iter(chunks):fold('', function(so_far, chunk)
      return so_far .. chunk[1]
    end)
    return (line:gsub('\n', ' '))
  end, self.lines)
end

--- Rewrites only the lines that differ, so that the cursor and a selection stay where they are.
function Page:write(buf)
  local old, new, marks = vim.api.nvim_buf_get_lines(buf, 0, -1, true), {}, {}
  for row, chunks in ipairs(self.lines) do
    local line = ''
    for _, chunk in ipairs(chunks) do
      local piece = chunk[1]:gsub('\n', ' ')
      if chunk[2] and piece ~= '' then
        table.insert(marks, { row - 1, #line, { end_col = #line + #piece, hl_group = chunk[2] } })
      end
      line = line .. piece
    end
    new[row] = line
  end
  vim.bo[buf].modifiable = true
  for row, line in ipairs(new) do
    if line ~= old[row] then
      vim.api.nvim_buf_set_lines(buf, row - 1, row, false, { line })
    end
  end
  vim.api.nvim_buf_set_lines(buf, #new, -1, false, {})
  vim.bo[buf].modifiable = false
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  for _, mark in ipairs(marks) do
    vim.api.nvim_buf_set_extmark(buf, namespace, unpack(mark))
  end
end

return Page
