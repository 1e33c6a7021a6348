-- The marks of a lane's states, and the colours of the tones that the server gives its phrases.
local M = {}

local marks =
  { queued = '◌', preparing = '◔', running = '◑', checking = '◕', blocked = '?', done = '●', cancelled = '○' }
local standings = { pick = '★', passed = '✓', failed = '!', unchanged = '∅' }
local groups = {
  muted = 'FanlaneMuted',
  working = 'FanlaneWorking',
  warning = 'FanlaneBlocked',
  good = 'FanlaneDone',
  bad = 'FanlaneFailed',
}

---@param lane fanlane.Lane
---@return fanlane.Chunk
function M.mark(lane)
  local tone = lane.standing == 'unchanged' and 'muted' or lane.headline_parts[1].tone
  return { standings[lane.standing] or marks[lane.state] or '✗', groups[tone] }
end

---@param words string
---@param tone string?
---@return fanlane.Chunk[]
function M.colour(words, tone)
  if tone == 'size' then
    local added, removed = words:match('^(%S*)(.*)')
    return { { added, 'FanlaneAddSign' }, { removed, 'FanlaneDeleteSign' } }
  end
  return { { words, groups[tone] } }
end

---@param lane fanlane.Lane
---@return fanlane.Chunk[]
function M.headline(lane)
  local chunks = {}
  for index, part in ipairs(lane.headline_parts) do
    table.insert(chunks, index > 1 and { ' · ', 'FanlaneGraph' } or nil)
    vim.list_extend(chunks, M.colour(part.text, part.tone))
  end
  return chunks
end

return M
