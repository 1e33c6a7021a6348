-- What happens when the server speaks: the state changes, and what shows it is drawn again.
local actions = require('fanlane.actions')
local comments = require('fanlane.comments.draw')
local conversation = require('fanlane.conversation')
local dashboard = require('fanlane.dashboard')
local edits = require('fanlane.buffers.edits')
local notify = require('fanlane.ui.notify')
local pages = require('fanlane.pages')
local review = require('fanlane.review')
local splices = require('fanlane.review.splices')
local state = require('fanlane.state')
local viewer = require('fanlane.ui.viewer')
local written = require('fanlane.buffers.written')

local M = { methods = {}, commands = {} }
local on = M.methods

---@param view fanlane.RunView
on['fanlane/run'] = function(view)
  state.runs[view.run.id] = view
  viewer.refresh(view.run)
  conversation.refresh()
  dashboard.refresh()
end

---@param overview fanlane.Overview
on['fanlane/overview'] = function(overview)
  local before = state.overview
  state.overview = overview
  for id in pairs(state.runs) do
    if not vim.list_contains(overview.runs, id) then
      state.runs[id] = nil
    end
  end
  dashboard.refresh()
  if before.status ~= overview.status or before.level ~= overview.level then
    state.status_changed()
  end
end

---@param changes fanlane.HunkChanges
on['fanlane/hunkChanges'] = function(changes)
  local path = vim.uri_to_fname(changes.uri)
  state.files[path] = splices.apply(state.files[path], changes)
  if changes.is_alone then
    review.refresh()
  end
end

---@param now fanlane.ReviewState
on['fanlane/review'] = function(now)
  local files = {}
  for _, uri in ipairs(now.files) do
    local path = vim.uri_to_fname(uri)
    files[path] = state.files[path]
  end
  local before = { require('fanlane').status() }
  local is_other_run = state.review.run ~= now.run
  state.review, state.files = now, files
  review.refresh()
  if is_other_run then
    comments.refresh() -- They name their run and their keys.
  end
  if vim.deep_equal(before, { require('fanlane').status() }) then
    vim.cmd.redrawstatus({ bang = true }) -- For the windows' bars.
  else
    state.status_changed()
  end
end

---@param view fanlane.Comments
on['fanlane/comments'] = function(view)
  local before = state.comments_waiting()
  state.comments[view.run] = #view.comments > 0 and view or nil
  comments.refresh()
  require('fanlane.review.reader').refresh()
  if state.comments_waiting() ~= before then
    dashboard.refresh()
    state.status_changed()
  end
end

---@param attention fanlane.Attention
on['fanlane/attention'] = function(attention)
  state.offered = attention.actions
  for _, action in ipairs(attention.actions) do
    if action.id == 'allow' then
      action.title = ('%s for lane %s of run %s'):format(action.title, attention.lane, attention.run)
      table.insert(state.allows, 1, action)
    end
  end
  local say = attention.level == 'info' and notify.info or notify.warn
  say(notify.with_offer(attention.message, attention.actions))
end

---@param files fanlane.Written
on['fanlane/written'] = function(files)
  vim.iter(files.uris):each(written.take_in)
end

on['fanlane/setupChanged'] = function()
  require('fanlane.setup').refresh()
end

on['workspace/applyEdit'] = function(params, context)
  return edits.apply(params.edit, assert(vim.lsp.get_client_by_id(context.client_id)))
end

-- A code action that decides goes on as a key would.
for _, name in ipairs({ 'fanlane.accept', 'fanlane.adjust', 'fanlane.reject' }) do
  M.commands[name] = function(command)
    actions.run(name, command.arguments[1])
  end
end

-- The reply to any other code action, which Neovim sends itself.
on['workspace/executeCommand'] = function(reply, _, failure)
  if failure then
    actions.refused(failure)
  else
    actions.conclude(reply)
  end
end

---@param done function
function M.connected(done)
  pages.reopen(function()
    state.is_loaded = require('fanlane.client').workspace() ~= nil
    dashboard.refresh()
    done()
  end)
end

function M.disconnected()
  state.reset()
  review.refresh()
  comments.refresh()
  dashboard.refresh()
  state.status_changed()
end

return M
