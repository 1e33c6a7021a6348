-- Fits text to the screen's cells.
local M = {}

---@alias fanlane.Chunk [string, string|string[]?] Text and its highlight groups.

M.width = vim.api.nvim_strwidth

function M.one_line(text)
  return vim.fn.strtrans((text:gsub('%s*\n%s*', ' '):gsub('\t', ' ')))
end

function M.pad(text, width)
  return text .. (' '):rep(width - M.width(text))
end

--- Splits the text after at most `width` cells.
---@return string head
---@return string tail
function M.split_at(text, width)
  if not text:find('[\128-\255]') then
    return text:sub(1, math.max(width, 0)), text:sub(math.max(width, 0) + 1)
  end
  local bytes = 0
  for _, character in ipairs(vim.fn.split(vim.fn.strcharpart(text, 0, width + 1, true), [[\zs]])) do
    width = width - M.width(character)
    if width < 0 then
      break
    end
    bytes = bytes + #character
  end
  return text:sub(1, bytes), text:sub(bytes + 1)
end

function M.cut(text, width)
  return M.width(text) <= width and text or M.split_at(text, width - 1) .. '…'
end

--- Breaks prose into lines, at spaces where it can.
---@return string[]
function M.wrap(text, width)
  local lines = {}
  width = math.max(width, 10)
  while M.width(text) > width do
    local head = M.split_at(text, width + 1):match('^(.*%S)%s') or M.split_at(text, width)
    table.insert(lines, head)
    text = text:sub(#head + 1):gsub('^%s+', '')
  end
  table.insert(lines, text)
  return lines
end

---@param chunks fanlane.Chunk[]
function M.width_of(chunks)
  local width = 0
  for _, chunk in ipairs(chunks) do
    width = width + M.width(chunk[1])
  end
  return width
end

---@param chunks fanlane.Chunk[]
---@return fanlane.Chunk[]
function M.cut_chunks(chunks, width)
  if M.width_of(chunks) <= width then
    return chunks
  end
  local kept = {}
  for _, chunk in ipairs(chunks) do
    local head, tail = M.split_at(chunk[1], width - 1 - M.width_of(kept))
    table.insert(kept, { head .. (tail ~= '' and '…' or ''), chunk[2] })
    if tail ~= '' then
      break
    end
  end
  return kept
end

return M
