-- Saves the buffers that hold accepts.
local notify = require('fanlane.ui.notify')

local M = {}

--- Marks a buffer as holding an accept, until it is next written or read.
function M.note_accept(buf)
  vim.b[buf].fanlane_accepted = true
  vim.api.nvim_create_autocmd({ 'BufWritePost', 'BufReadPost' }, {
    group = vim.api.nvim_create_augroup('fanlane.saving.' .. buf, {}),
    buffer = buf,
    callback = function()
      vim.b[buf].fanlane_accepted = vim.bo[buf].modified or nil
    end,
  })
end

---@param buffers integer[]
---@return boolean is_saved If not, the user has been told why.
function M.save(buffers)
  for _, buf in ipairs(buffers) do
    local problem = vim.api.nvim_buf_call(buf, function()
      return select(2, pcall(vim.cmd, 'silent update'))
    end)
    if vim.bo[buf].modified then
      local name = vim.fn.fnamemodify(vim.api.nvim_buf_get_name(buf), ':~:.')
      notify.error(('%s was not saved. %s'):format(name, tostring(problem):match('E%d+:.*') or ''))
      return false
    end
  end
  return true
end

---@return boolean is_saved
function M.save_accepted()
  return M.save(vim.tbl_filter(function(buf)
    return vim.api.nvim_buf_is_loaded(buf) and vim.b[buf].fanlane_accepted
  end, vim.api.nvim_list_bufs()))
end

return M
