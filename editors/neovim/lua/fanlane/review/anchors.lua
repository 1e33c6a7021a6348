-- Keeps each hunk's rows in a buffer between the server's answers, so that hunks follow typing at once.
local places = require('fanlane.review.places')
local state = require('fanlane.state')
local workspace = require('fanlane.workspace')

local M = {}

local namespace = vim.api.nvim_create_namespace('fanlane.anchors')

---@type table<integer, { file: fanlane.File, marks: table<string, integer> }>
local anchored = {}

---@param file fanlane.File
local function describes(file, buf)
  if file.version then
    return file.version == vim.lsp.util.buf_versions[buf]
  end
  return not vim.bo[buf].modified
end

function M.forget(buf)
  anchored[buf] = nil
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
end

---@param file fanlane.File
local function anchor(file, buf)
  M.forget(buf)
  local marks, count = {}, vim.api.nvim_buf_line_count(buf)
  for _, hunk in ipairs(file.hunks) do
    local first, last = math.min(hunk.start, count), math.min(hunk['end'], count)
    marks[hunk.id] = vim.api.nvim_buf_set_extmark(buf, namespace, first, 0, {
      end_row = last,
      right_gravity = hunk.kind == 'lines',
      strict = false,
    })
  end
  anchored[buf] = { file = file, marks = marks }
end

--- The open hunks of a file's buffer, where they are now.
---@return fanlane.Place[]
function M.places(buf)
  local file = state.files[workspace.path_of(buf)]
  if not file then
    if anchored[buf] then
      M.forget(buf)
    end
    return {}
  end
  if (anchored[buf] or {}).file ~= file and describes(file, buf) then
    anchor(file, buf)
  end
  local marks = (anchored[buf] or { marks = {} }).marks
  local known = vim.tbl_filter(function(hunk)
    return marks[hunk.id] ~= nil
  end, file.hunks)
  return places.group(known, function(hunk)
    local mark = vim.api.nvim_buf_get_extmark_by_id(buf, namespace, marks[hunk.id], { details = true })
    return mark[1], math.max(mark[1], mark[3].end_row)
  end)
end

return M
