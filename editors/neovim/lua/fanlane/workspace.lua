-- Which folder the server is started for, and which buffers are its files.
local M = {}

---@class fanlane.Workspace
---@field folder string Where lanes start.
---@field root string The repository around it. Lanes may change any of its files.
---@field cwd string The current directory when it was chosen.

local function real(path)
  return vim.uv.fs_realpath(path) or path
end

local function within(root, path)
  return vim.startswith(path .. '/', (root:gsub('/?$', '/', 1)))
end

--- The server names an open file as the editor did, so a buffer's name is enough to tell it by.
---@return string? path Nil unless the buffer holds a file.
function M.path_of(buf)
  local name = vim.api.nvim_buf_get_name(buf)
  return vim.bo[buf].buftype == '' and vim.startswith(name, '/') and name or nil
end

--- Unlike vim.uri_to_bufnr(), this never makes a buffer.
---@return integer?
function M.loaded_buffer(path)
  return vim.iter(vim.api.nvim_list_bufs()):find(function(buf)
    return vim.api.nvim_buf_is_loaded(buf) and M.path_of(buf) == path
  end)
end

--- The current directory, unless the current file is in a repository and the directory is not.
---@return fanlane.Workspace
function M.choose()
  local cwd, file = real(vim.fn.getcwd()), M.path_of(0)
  local root = vim.fs.root(cwd, '.git')
  local of_file = not root and file and vim.fs.root(real(file), '.git')
  return { folder = of_file or cwd, root = root or of_file or cwd, cwd = cwd }
end

--- Whether the user has since changed directory to somewhere outside it.
---@param workspace fanlane.Workspace
function M.was_left(workspace)
  local cwd = real(vim.fn.getcwd())
  return cwd ~= workspace.cwd and not within(workspace.root, cwd)
end

---@param workspace fanlane.Workspace
function M.holds(workspace, buf)
  local path = M.path_of(buf)
  return path ~= nil and within(workspace.root, real(path))
end

return M
