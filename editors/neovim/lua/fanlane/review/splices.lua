-- Makes a file's list of hunks from the last one and the changes that the server sends.
local M = {}

---@class fanlane.File: fanlane.HunkChanges
---@field hunks fanlane.InlineHunk[]

---@param before fanlane.File? Its hunks are moved in place.
---@param changes fanlane.HunkChanges
---@return fanlane.File
function M.apply(before, changes)
  local hunks = {}
  for _, splice in ipairs(changes.splices) do
    for index = splice.first + 1, splice.first + splice.count do
      local hunk = assert(before).hunks[index]
      hunk.start, hunk['end'] = hunk.start + splice.lines, hunk['end'] + splice.lines
      hunk.place = hunk.place + splice.places
      table.insert(hunks, hunk)
    end
    vim.list_extend(hunks, splice.hunks)
  end
  return vim.tbl_extend('error', changes, { hunks = hunks })
end

return M
