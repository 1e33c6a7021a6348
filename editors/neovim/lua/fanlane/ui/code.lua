-- Colours a buffer that holds a lane's code. No FileType event is sent: a linter or a file type plugin may run code.
local M = {}

---@param path string Only its name and the buffer's text decide the type.
function M.colour(buf, path)
  local ok, filetype = pcall(vim.filetype.match, { buf = buf, filename = path })
  if not (ok and filetype) then
    return
  end
  vim.api.nvim_buf_call(buf, function()
    vim.cmd({ cmd = 'setlocal', args = { 'filetype=' .. filetype }, mods = { noautocmd = true } })
  end)
  local language = vim.treesitter.language.get_lang(filetype)
  local has_query = language
    and vim.treesitter.language.add(language)
    and #vim.treesitter.query.get_files(language, 'highlights') > 0
  if not (has_query and pcall(vim.treesitter.start, buf, language)) then
    vim.bo[buf].syntax = filetype
  end
end

return M
