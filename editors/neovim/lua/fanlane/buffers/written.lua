-- Brings buffers into line with the files that the server has written.
local notify = require('fanlane.ui.notify')
local windows = require('fanlane.ui.windows')
local workspace = require('fanlane.workspace')

local M = {}

---@type table<string, true> So that those which are opened later keep their ending too.
local paths = {}

--- With 'fixendofline', the next :write would add a final newline that the lane did not want.
function M.keep_ending(buf)
  if not vim.bo[buf].endofline then
    vim.bo[buf].fixendofline = false
  end
end

--- Unlike :checktime, :edit looks again at the encoding and the line endings.
function M.reload(buf)
  local views = {}
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    views[win] = vim.api.nvim_win_call(win, vim.fn.winsaveview)
  end
  vim.api.nvim_buf_call(buf, function()
    vim.cmd('silent keepalt keepjumps edit!')
  end)
  for win, view in pairs(views) do
    vim.api.nvim_win_call(win, function()
      vim.fn.winrestview(view)
    end)
  end
end

---@param uri string
function M.take_in(uri)
  local path = vim.uri_to_fname(uri)
  local buf = workspace.loaded_buffer(path)
  paths[path] = true
  if not buf then
    return
  elseif vim.bo[buf].modified then
    local name = vim.fn.fnamemodify(path, ':~:.')
    notify.warn(('%s was written while you typed in it. :edit! loads it, and :write! keeps yours.'):format(name))
  elseif vim.uv.fs_stat(path) then
    M.reload(buf)
  else
    windows.wipe(buf)
  end
end

vim.api.nvim_create_autocmd('BufWritePre', {
  group = vim.api.nvim_create_augroup('fanlane.written', {}),
  callback = function(event)
    if paths[workspace.path_of(event.buf)] then
      M.keep_ending(event.buf)
    end
  end,
})

return M
