-- Finds the `fanlane` program, and installs it from the clone that holds this plugin.
local config = require('fanlane.config')

local M = {}

local UV_INSTALLER = 'https://astral.sh/uv/install.sh'
local DATA = vim.fs.joinpath(vim.fn.stdpath('data') --[[@as string]], 'fanlane')
--- Holds the commit that the server was installed from, if this plugin installed it.
local INSTALLED = vim.fs.joinpath(DATA, 'installed')

--- An editor that was started from the desktop often lacks the shell's PATH.
---@return string?
local function find(name)
  local home = vim.env.XDG_BIN_HOME or vim.fs.normalize('~/.local/bin')
  for _, folder in ipairs({ '', vim.env.UV_TOOL_BIN_DIR or home, home, DATA }) do
    local path = vim.fn.exepath(folder == '' and name or vim.fs.joinpath(folder, name))
    if path ~= '' then
      return path
    end
  end
end

function M.is_default()
  return config.options.cmd[1] == 'fanlane'
end

--- The command that starts the server, if its program is there.
---@return string[]?
function M.command()
  local cmd = config.options.cmd
  local path = M.is_default() and find('fanlane') or vim.fn.exepath(cmd[1])
  return path ~= '' and { path, unpack(cmd, 2) } or nil
end

--- Nil if the plugin's folder was copied out of the repository.
---@return string?
local function clone()
  local this = assert(vim.uv.fs_realpath(debug.getinfo(1, 'S').source:sub(2)))
  local root = this:match('^(.*)/editors/neovim/lua/fanlane/program%.lua$')
  return root and vim.uv.fs_stat(root .. '/pyproject.toml') and root or nil
end

function M.can_install()
  return M.is_default() and clone() ~= nil
end

function M.why_missing()
  local fix = M.can_install() and ':Fanlane setup installs it.' or 'Install it, or set `cmd`: see :help fanlane-install'
  return ('Cannot run %s. %s'):format(config.options.cmd[1], fix)
end

local function commit()
  return vim.trim(vim.system({ 'git', '-C', clone(), 'rev-parse', 'HEAD' }):wait().stdout)
end

--- Whether the plugin has been updated since it installed the server.
function M.is_outdated()
  return vim.fn.filereadable(INSTALLED) == 1 and M.can_install() and vim.fn.readfile(INSTALLED)[1] ~= commit()
end

--- What installing does, for the user to agree to.
function M.plan()
  local first = find('uv') and '' or (' uv is fetched first, with %s.'):format(UV_INSTALLER)
  return 'uv installs it for you alone, from this plugin\'s clone, and Python 3.12 if you lack it.' .. first
end

---@alias fanlane.Said fun(line: string)
---@alias fanlane.Ended fun(problem: string?)

---@param said fanlane.Said
---@param ended fanlane.Ended
local function call(argv, env, said, ended)
  local output = ''
  local read = vim.schedule_wrap(function(_, piece)
    output = output .. (piece or '')
    said(vim.trim(output):match('[^\n]*$'))
  end)
  local exited = vim.schedule_wrap(function(done)
    local lines = vim.split(vim.trim(output), '\n')
    local last = table.concat(lines, '\n', math.max(#lines - 11, 1))
    ended((done.code ~= 0 or done.signal ~= 0) and ('The server could not be installed.\n%s'):format(last) or nil)
  end)
  env = vim.tbl_extend('error', env, { NO_COLOR = '1' })
  vim.system(argv, { cwd = clone(), env = env, stdout = read, stderr = read }, exited)
end

---@param said fanlane.Said
---@param ended fanlane.Ended
function M.install(said, ended)
  local function with_uv(problem)
    if problem then
      return ended(problem .. '\nInstall uv yourself, then try again.')
    end
    local argv = { find('uv'), 'tool', 'install', '--python', '>=3.12' }
    vim.list_extend(argv, { '--constraints', 'constraints.txt', '--reinstall-package', 'fanlane', clone() })
    call(argv, {}, said, function(failure)
      if not failure then
        vim.fn.writefile({ commit() }, INSTALLED)
      end
      ended(failure)
    end)
  end
  vim.fn.mkdir(DATA, 'p')
  if find('uv') then
    return with_uv()
  end
  local script = 'installer=$(curl -LsSf "$0") && printf "%s\\n" "$installer" | sh'
  call({ 'sh', '-c', script, UV_INSTALLER }, { UV_UNMANAGED_INSTALL = DATA }, said, with_uv)
end

return M
