-- The marks and colours of a lane's state, its tests and its diff size.
local M = {}

local looks = {
  queued = { '◌', 'FanlaneMuted' },
  preparing = { '◔', 'FanlaneWorking' },
  running = { '◑', 'FanlaneWorking' },
  checking = { '◕', 'FanlaneWorking' },
  blocked = { '?', 'FanlaneBlocked' },
  done = { '●', 'FanlaneDone' },
  cancelled = { '○', 'FanlaneMuted' },
}
local verdicts = { passed = 'FanlaneDone', failed = 'FanlaneFailed', error = 'FanlaneBlocked' }

---@param lane fanlane.Lane
---@return fanlane.Chunk
function M.mark(lane)
  return looks[lane.state] or { '✗', 'FanlaneFailed' }
end

--- Colours a cell of a table, or a part of a headline, by what it is about.
---@param words string
---@param column string? The heading that it has, or would have, in the comparison table.
---@param lane fanlane.Lane?
---@return fanlane.Chunk[]
function M.colour(words, column, lane)
  local added, removed = words:match('^(%+[%d,]+)( %-[%d,]+)$')
  if added then
    return { { added, 'FanlaneAddSign' }, { removed, 'FanlaneDeleteSign' } }
  end
  local groups = lane and {
    Lane = 'FanlaneTitle',
    State = M.mark(lane)[2],
    Tests = lane.check and verdicts[lane.check.state],
  }
  return { { words, groups and groups[column] or words:match('^FAIL') and 'FanlaneFailed' or nil } }
end

---@param headline string
---@param lane fanlane.Lane
---@return fanlane.Chunk[]
function M.headline(headline, lane)
  local chunks = {}
  for index, part in ipairs(vim.split(headline, ' · ')) do
    table.insert(chunks, index > 1 and { ' · ', 'FanlaneGraph' } or nil)
    vim.list_extend(chunks, M.colour(part, index == 1 and 'State' or part:match('^tests') and 'Tests' or nil, lane))
  end
  return chunks
end

return M
