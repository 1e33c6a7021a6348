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
  ---@type table<string, fanlane.Comments> By run. Only runs that have some.
  M.comments = {}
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

---@return fanlane.Lane?
function M.lane(run, id)
  return vim.iter(M.lanes(run)):find(function(lane)
    return lane.id == id
  end)
end

--- Such as "2 comments".
---@param run string? Without one, those of every run.
---@return string? words Nil if none waits.
function M.comments_waiting(run)
  local count = 0
  for id, view in pairs(M.comments) do
    count = count + ((run or id) == id and #view.comments or 0)
  end
  return count > 0 and ('%d comment%s'):format(count, count > 1 and 's' or '') or nil
end

function M.status_changed()
  vim.api.nvim_exec_autocmds('User', { pattern = 'FanlaneStatus', modeline = false })
  vim.cmd.redrawstatus({ bang = true })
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
