-- The public functions. Requiring this starts nothing.
local M = {}

---@param options? fanlane.Config
function M.setup(options)
  require('fanlane.config').set(options or {})
end

--- How the workspace's runs stand, and what was accepted. The text is empty when nothing runs or waits.
---@return string text
---@return "idle"|"working"|"blocked"|"ready" level
function M.status()
  local state = require('fanlane.state')
  local review, level = state.review, state.overview.level
  local parts = { state.overview.status ~= '' and state.overview.status or nil }
  table.insert(parts, review.mix and review.mix.text or nil)
  table.insert(
    parts,
    #review.lacks > 0 and ('lacks %d hunk%s'):format(#review.lacks, #review.lacks > 1 and 's' or '') or nil
  )
  vim.list_extend(parts, review.notes)
  local comments, attached = state.comments_waiting(), #require('fanlane.message.attachments').of(nil)
  table.insert(parts, comments and comments .. ' to send' or nil)
  table.insert(parts, attached > 0 and attached .. ' attached' or nil)
  if #review.lacks > 0 or review.mix and review.mix.tone == 'bad' then
    level = 'blocked'
  elseif level == 'idle' and #parts > 0 then
    level = 'ready'
  end
  return table.concat(parts, ' · '), level
end

--- The same text, escaped for a place where `%` starts an item.
---@return string
function M.statusline()
  return (M.status():gsub('%%', '%%%%'))
end

return M
