-- Finds the cursor's lane again after a redraw, so that a key never acts on a lane that has slid under the cursor.
local M = {}

--- A lane has a block of lines in each section of the page.
---@param lanes table<integer, string>
---@return { first: integer, last: integer }[]
local function blocks_of(lane, lanes)
  local blocks = {}
  for row = 1, table.maxn(lanes) do
    if lanes[row] == lane and lanes[row - 1] == lane then
      blocks[#blocks].last = row
    elseif lanes[row] == lane then
      table.insert(blocks, { first = row, last = row })
    end
  end
  return blocks
end

--- The line that continues `row`: of the same lane in the same section, or the title if the lane is gone.
---@param row integer
---@param before table<integer, string> The lane of each line.
---@param after table<integer, string>
---@return integer
function M.row(row, before, after)
  local lane = before[row]
  if not lane then
    return row
  end
  local blocks = blocks_of(lane, after)
  for index, old in ipairs(blocks_of(lane, before)) do
    local new = blocks[math.min(index, #blocks)]
    if new and row <= old.last then
      return math.min(new.first + row - old.first, new.last)
    end
  end
  return 1
end

return M
