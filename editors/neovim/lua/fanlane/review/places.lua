-- The arithmetic of a review: alternatives grouped by place, and which place a row means. It draws nothing.
local M = {}

---@class fanlane.Place
---@field hunks fanlane.InlineHunk[] The alternatives, the likeliest first.
---@field index integer Which of them is shown.
---@field hunk fanlane.InlineHunk That one.
---@field first integer The rows that it replaces, from 0. `last` is excluded.
---@field last integer

---@type table<string, integer> When the user last chose each hunk.
local chosen = {}
local clock = 0

--- Makes a hunk the alternative that its place shows.
---@param id string
function M.choose(id)
  clock = clock + 1
  chosen[id] = clock
end

---@param hunks fanlane.InlineHunk[]
---@param rows_of? fun(hunk: fanlane.InlineHunk): integer, integer By default, where the server placed it.
---@return fanlane.Place[]
function M.group(hunks, rows_of)
  local places = {}
  for _, hunk in ipairs(hunks) do
    local place = places[#places]
    if not place or place.hunk.place ~= hunk.place then
      table.insert(places, { hunks = { hunk }, index = 1, hunk = hunk })
    else
      table.insert(place.hunks, hunk)
      if (chosen[hunk.id] or 0) > (chosen[place.hunk.id] or 0) then
        place.index, place.hunk = #place.hunks, hunk
      end
    end
  end
  for _, place in ipairs(places) do
    if rows_of then
      place.first, place.last = rows_of(place.hunk)
    else
      place.first, place.last = place.hunk.start, place.hunk['end']
    end
  end
  return places
end

---@param place fanlane.Place
---@param id string?
local function has(place, id)
  return vim.iter(place.hunks):any(function(hunk)
    return hunk.id == id
  end)
end

--- Whether another lane's version has been taken here. What is left then stays folded until the user moves to it,
--- or the lines that they have just accepted would at once be marked for removal.
---@param place fanlane.Place
---@param visited string?
function M.is_folded(place, visited)
  return place.hunk.has_lost and not has(place, visited)
end

--- The row on which the cursor stands for a place: its first, or the one above lines that are only added.
---@param place fanlane.Place
function M.row(place)
  return place.first < place.last and place.first or math.max(place.first - 1, 0)
end

--- The places that rows `first` to `last` touch. Added lines are touched from the row above and the row below.
---@param places fanlane.Place[]
---@return fanlane.Place[]
function M.touching(places, first, last)
  return vim.tbl_filter(function(place)
    if place.first < place.last then
      return place.first <= last and first < place.last
    end
    return place.first - 1 <= last and first <= place.first
  end, places)
end

--- The place that the cursor means. Several can share a row, so the one last moved to comes first.
---@param places fanlane.Place[]
---@param visited? string The id of one of its hunks.
---@return fanlane.Place?
function M.at(places, row, visited)
  local function rank(place)
    return has(place, visited) and 4 or place.first < place.last and 3 or place.hunk.kind == 'lines' and 2 or 1
  end
  local best
  for _, place in ipairs(M.touching(places, row, row)) do
    if not best or rank(place) > rank(best) or rank(place) == rank(best) and M.row(place) == row then
      best = place
    end
  end
  return best
end

return M
