-- Colours a hunk's new lines like the code around them, if Neovim has a Tree-sitter parser for it.
local M = {}

local MOST_BYTES = 32 * 1024

---@return table<integer, table<integer, string>> groups By row and byte, both from 1.
local function captures(source, lines, language)
  local groups = {}
  local query = vim.treesitter.query.get(language, 'highlights')
  if not query then
    return groups
  end
  local root = vim.treesitter.get_string_parser(source, language):parse()[1]:root()
  for id, node in query:iter_captures(root, source) do
    local name = query.captures[id]
    if not (name:match('^_') or name:match('spell$') or name == 'conceal') then
      local top, left, bottom, right = node:range()
      for row = top + 1, math.min(bottom + 1, #lines) do
        groups[row] = groups[row] or {}
        for byte = row == top + 1 and left + 1 or 1, row == bottom + 1 and right or #lines[row] do
          groups[row][byte] = ('@%s.%s'):format(name, language)
        end
      end
    end
  end
  return groups
end

---@param lines string[]
---@param filetype string
---@return fanlane.Chunk[][]
function M.colour(lines, filetype)
  local source, language = table.concat(lines, '\n'), vim.treesitter.language.get_lang(filetype)
  local groups = {}
  if language and #source <= MOST_BYTES and vim.treesitter.language.add(language) then
    -- A parser and queries that do not match must not cost the user the review.
    local ok, found = pcall(captures, source, lines, language)
    groups = ok and found or {}
  end
  local coloured = {}
  for row, line in ipairs(lines) do
    local chunks, of_row, from = {}, groups[row] or {}, 1
    for byte = 1, #line do
      if byte == #line or of_row[byte + 1] ~= of_row[from] then
        table.insert(chunks, { line:sub(from, byte), of_row[from] })
        from = byte + 1
      end
    end
    coloured[row] = chunks
  end
  return coloured
end

return M
