-- Colours a hunk's new lines as its buffer would colour them there: by Tree-sitter, or else by its syntax file.
local M = {}

local MOST_BYTES, MOST_CONTEXT_LINES = 32 * 1024, 3000

---@alias fanlane.Groups table<integer, table<integer, string>> Highlight groups by row and byte, both from 1.

---@param source string[] The new lines, after `skipped` lines of the file and before the rest of it.
---@return fanlane.Groups
local function by_treesitter(language, source, skipped, count)
  local groups, joined = {}, table.concat(source, '\n')
  local query = assert(vim.treesitter.query.get(language, 'highlights'))
  local root = vim.treesitter.get_string_parser(joined, language):parse()[1]:root()
  for id, node in query:iter_captures(root, joined, skipped, skipped + count) do
    local name = query.captures[id]
    if not (name:match('^_') or name:match('spell$') or name == 'conceal') then
      local top, left, bottom, right = node:range()
      for row = math.max(top, skipped) + 1, math.min(bottom + 1, skipped + count) do
        local of_row = groups[row - skipped] or {}
        groups[row - skipped] = of_row
        for byte = row == top + 1 and left + 1 or 1, row == bottom + 1 and right or #source[row] do
          of_row[byte] = ('@%s.%s'):format(name, language)
        end
      end
    end
  end
  return groups
end

---@type table<string, integer> A hidden buffer for each syntax, since a syntax file takes long to load.
local buffers = {}

---@return fanlane.Groups
local function by_syntax_file(name, source, skipped, count)
  if not (buffers[name] and vim.api.nvim_buf_is_loaded(buffers[name])) then
    buffers[name] = vim.api.nvim_create_buf(false, true)
    vim.bo[buffers[name]].undolevels = -1
    vim.bo[buffers[name]].syntax = name
  end
  vim.api.nvim_buf_set_lines(buffers[name], 0, -1, true, source)
  local groups, names = {}, {}
  vim.api.nvim_buf_call(buffers[name], function()
    for row = 1, count do
      groups[row] = {}
      for byte = 1, #source[skipped + row] do
        local id = vim.fn.synID(skipped + row, byte, 1)
        names[id] = names[id] or id > 0 and vim.fn.synIDattr(id, 'name')
        groups[row][byte] = names[id] or nil
      end
    end
  end)
  return groups
end

---@return fanlane.Groups
local function groups_of(lines, buf, first, last)
  local options, find, name = vim.bo[buf], by_syntax_file, vim.bo[buf].syntax
  if vim.b[buf].ts_highlight then
    find, name = by_treesitter, vim.treesitter.language.get_lang(options.filetype)
  end
  if name == '' or #table.concat(lines) > MOST_BYTES then
    return {}
  end
  -- The lines around decide whether these are code, or the inside of a string.
  local source, skipped = lines, 0
  if vim.api.nvim_buf_line_count(buf) <= MOST_CONTEXT_LINES then
    source = vim.api.nvim_buf_get_lines(buf, 0, first, false)
    skipped = #source
    vim.list_extend(vim.list_extend(source, lines), vim.api.nvim_buf_get_lines(buf, last, -1, false))
  end
  -- A parser and queries that do not match must not cost the user the review.
  local ok, groups = pcall(find, name, source, skipped, #lines)
  return ok and groups or {}
end

--- The byte, from 0, at which a column in code points starts.
function M.byte(line, column)
  return vim.str_byteindex(line, 'utf-32', column, false)
end

---@alias fanlane.Piece { text: string, group: string?, is_marked: boolean? }

--- Cuts the new lines wherever their colour changes, or a changed word starts or ends.
---@param place fanlane.Place
---@param most integer How many lines.
---@return fanlane.Piece[][]
function M.pieces(buf, place, most)
  local lines, marked = vim.list_slice(place.hunk.added, 1, most), {}
  if #lines == 0 then
    return {}
  end
  local groups = groups_of(lines, buf, place.first, place.last)
  for _, mark in ipairs(place.hunk.added_marks) do
    local row = mark.line + 1
    marked[row] = marked[row] or {}
    for byte = M.byte(lines[row] or '', mark.start) + 1, M.byte(lines[row] or '', mark['end']) do
      marked[row][byte] = true
    end
  end
  local all = {}
  for row, line in ipairs(lines) do
    local pieces, colours, marks, from = {}, groups[row] or {}, marked[row] or {}, 1
    for byte = 1, #line do
      if byte == #line or colours[byte + 1] ~= colours[from] or marks[byte + 1] ~= marks[from] then
        table.insert(pieces, { text = line:sub(from, byte), group = colours[from], is_marked = marks[from] })
        from = byte + 1
      end
    end
    all[row] = pieces
  end
  return all
end

return M
