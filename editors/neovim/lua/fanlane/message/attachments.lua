-- What is attached to each draft, and what waits for the next message to be opened.
local workspace = require('fanlane.workspace')

local M = {}

local NEXT = ''

---@type table<string, fanlane.Attached[]> By draft.
local lists = {}

---@param draft string? Without one, those that wait.
---@return fanlane.Attached[]
function M.of(draft)
  return lists[draft or NEXT] or {}
end

---@param draft string?
---@param gone fanlane.Attached[]
function M.remove(draft, gone)
  lists[draft or NEXT] = vim.tbl_filter(function(each)
    return not vim.list_contains(gone, each)
  end, M.of(draft))
end

---@param draft string?
---@param attached fanlane.Attached?
function M.add(draft, attached)
  local is_there = vim.iter(M.of(draft)):any(function(each)
    return vim.deep_equal(each, attached)
  end)
  if attached and not is_there then
    lists[draft or NEXT] = vim.list_extend(vim.list_slice(M.of(draft)), { attached })
  end
end

--- Moves those that wait into a draft.
---@param draft string
function M.take(draft)
  for _, attached in ipairs(M.of(nil)) do
    M.add(draft, attached)
  end
  lists[NEXT] = nil
  require('fanlane.state').status_changed()
end

--- A file goes as the user sees it when the message is sent, saved or not.
---@param draft string
---@return fanlane.Attachment[]
function M.to_send(draft)
  return vim.tbl_map(function(each)
    local attachment = each.attachment
    local path = attachment.kind == 'file' and vim.uri_to_fname(attachment.uri)
    local buf = path and workspace.loaded_buffer(path)
    if buf and (vim.bo[buf].modified or not vim.uv.fs_stat(path)) then
      local text = table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, true), '\n') .. '\n'
      return { kind = 'file', uri = attachment.uri, base64 = vim.base64.encode(text) }
    end
    return attachment
  end, M.of(draft))
end

return M
