-- Applies the server's edits. Neovim's own handler checks only the first document, and never at version 0. It reports
-- an edit that it skipped as applied, joins two edits into one undo step, and saves a buffer in order to rename it.
local saving = require('fanlane.buffers.saving')
local workspace = require('fanlane.workspace')
local written = require('fanlane.buffers.written')

local M = {}

---@type table<integer, true>
local edited = {}

local function short(path)
  return vim.fn.fnamemodify(path, ':~:.')
end

---@return string? reason
local function obstacle(change)
  if change.kind == 'rename' then
    local target = vim.uri_to_fname(change.newUri)
    if vim.uv.fs_lstat(target) or workspace.loaded_buffer(target) then
      return short(target) .. ' already exists'
    end
    return nil
  elseif change.kind then
    return ('this plugin does not %s files'):format(change.kind)
  end
  local path = vim.uri_to_fname(change.textDocument.uri)
  local buf = workspace.loaded_buffer(path)
  if not buf then
    return short(path) .. ' is no longer open'
  elseif vim.lsp.util.buf_versions[buf] ~= change.textDocument.version then
    return short(path) .. ' has changed'
  elseif not vim.bo[buf].modifiable then
    return short(path) .. " has 'modifiable' off"
  end
end

local function end_undo_step(buf)
  vim.api.nvim_buf_call(buf, function()
    vim.cmd('noautocmd let &g:undolevels = &g:undolevels')
  end)
end

---@param client vim.lsp.Client
local function edit_text(change, client)
  local buf = assert(workspace.loaded_buffer(vim.uri_to_fname(change.textDocument.uri)))
  end_undo_step(buf)
  vim.lsp.util.apply_text_edits(change.edits, buf, client.offset_encoding)
  end_undo_step(buf)
  written.keep_ending(buf)
  saving.note_accept(buf)
  edited[buf] = true
end

local function rename(change)
  local source, target = vim.uri_to_fname(change.oldUri), vim.uri_to_fname(change.newUri)
  local buf = workspace.loaded_buffer(source)
  vim.fn.mkdir(vim.fs.dirname(target), 'p')
  assert(vim.uv.fs_rename(source, target))
  if not buf then
    return
  end
  local unsaved = vim.bo[buf].modified and vim.api.nvim_buf_get_lines(buf, 0, -1, true)
  for _, client in ipairs(vim.lsp.get_clients({ bufnr = buf })) do
    vim.lsp.buf_detach_client(buf, client.id)
  end
  vim.api.nvim_buf_set_name(buf, target)
  -- Until a renamed buffer has read its file, :write refuses to replace it.
  local ok, problem = pcall(written.reload, buf)
  if unsaved then
    vim.api.nvim_buf_set_lines(buf, 0, -1, true, unsaved)
    saving.note_accept(buf)
    edited[buf] = true
  end
  assert(ok, problem)
end

--- Applies nothing unless every document is as the server last saw it.
---@param edit lsp.WorkspaceEdit
---@param client vim.lsp.Client
---@return lsp.ApplyWorkspaceEditResult
function M.apply(edit, client)
  for _, change in ipairs(edit.documentChanges) do
    local reason = obstacle(change)
    if reason then
      return { applied = false, failureReason = reason }
    end
  end
  for _, change in ipairs(edit.documentChanges) do
    local ok, problem = pcall(change.kind and rename or edit_text, change, client)
    if not ok then
      return { applied = false, failureReason = tostring(problem) }
    end
  end
  -- Any notification makes Neovim send the new text now. Held back, it could merge with a quick undo into no change.
  client:notify('$/setTrace', { value = 'off' })
  return { applied = true }
end

--- The files edited since the last call that are unsaved and in no window.
---@return string[]
function M.take_unseen()
  local names = {}
  for buf in pairs(edited) do
    if vim.api.nvim_buf_is_loaded(buf) and vim.bo[buf].modified and #vim.fn.win_findbuf(buf) == 0 then
      table.insert(names, short(vim.api.nvim_buf_get_name(buf)))
    end
  end
  edited = {}
  table.sort(names)
  return names
end

return M
