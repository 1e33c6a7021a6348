-- The public functions. Requiring this starts nothing.
local M = {}

---@param options? fanlane.Config
function M.setup(options)
  require('fanlane.config').set(options or {})
end

--- How the workspace's runs stand. The text is empty when nothing runs or waits.
---@return string text
---@return "idle"|"working"|"blocked"|"ready" level
function M.status()
  local overview = require('fanlane.state').overview
  return overview.status, overview.level
end

--- The same text, escaped for a place where `%` starts an item.
---@return string
function M.statusline()
  return (M.status():gsub('%%', '%%%%'))
end

return M
