-- What the server last said, and the few choices that are this editor's own.
local M = {}

---@type string? The run that the user last started, opened or reviewed. It outlasts the server.
M.focus = nil

function M.reset()
  ---@type fanlane.Overview
  M.overview = { runs = {}, status = '', level = 'idle' }
  ---@type table<string, fanlane.RunView>
  M.runs = {}
  ---@type fanlane.ReviewState
  M.review = { files = {}, open = 0, summary = '', about = {}, lacks = {}, notes = {} }
  ---@type table<string, fanlane.File> By the file's absolute path.
  M.files = {}
  ---@type string? The hunk that the user last moved to.
  M.visited = nil
  ---@type fanlane.Action[] What the last reply or call for attention offered.
  M.offered = {}
  ---@type fanlane.Action[] One for each denied host that was announced. Later messages do not displace these.
  M.allows = {}
  ---@type boolean Whether the runs that pages show have arrived from this server.
  M.is_loaded = false
end

--- The run that a command means when it names none.
---@return string?
function M.current_run()
  return M.runs[M.focus] and M.focus or M.overview.runs[1]
end

---@return fanlane.Lane[]
function M.lanes(run)
  return M.runs[run] and M.runs[run].run.lanes or {}
end

--- An open hunk under review.
---@param id string?
---@return fanlane.InlineHunk?
function M.hunk(id)
  for _, file in pairs(id and M.files or {}) do
    for _, hunk in ipairs(file.hunks) do
      if hunk.id == id then
        return hunk
      end
    end
  end
end

M.reset()

return M
