-- The connection to `fanlane lsp`: starts it on first use, attaches the workspace's files, and runs commands.
local notify = require('fanlane.ui.notify')
local program = require('fanlane.program')
local workspace = require('fanlane.workspace')

local M = {}

require('fanlane.ui.highlights').define()

---@class fanlane.Connection
---@field id integer
---@field workspace fanlane.Workspace
---@field waiting function[]? Nil once the server has sent its first state.
---@field failures table<function, true> Of those who wait for the server.

---@type fanlane.Connection?
local connection

--- Neovim 0.12 decodes a JSON null as vim.NIL, which is true.
local function without_nulls(value)
  if type(value) == 'table' then
    for key, each in pairs(value) do
      value[key] = without_nulls(each)
    end
  end
  if value ~= vim.NIL then
    return value
  end
end

local function attach(buf)
  if connection and vim.api.nvim_buf_is_loaded(buf) and workspace.holds(connection.workspace, buf) then
    vim.lsp.buf_attach_client(buf, connection.id)
  end
end

local function attach_all()
  vim.iter(vim.api.nvim_list_bufs()):each(attach)
  -- vim.lsp.enable() would miss files that have no file type.
  vim.api.nvim_create_autocmd({ 'BufReadPost', 'BufNewFile', 'BufFilePost', 'BufWritePost' }, {
    group = vim.api.nvim_create_augroup('fanlane.client', {}),
    callback = function(event)
      attach(event.buf)
    end,
  })
end

local function is_current(id)
  return connection ~= nil and connection.id == id
end

local function become_ready()
  local waiting = connection and connection.waiting
  if waiting then
    connection.waiting = nil
    require('fanlane.handlers').connected(function()
      for _, callback in ipairs(waiting) do
        callback()
      end
    end)
  end
end

local function lsp_handlers()
  local handlers = {}
  for method, handle in pairs(require('fanlane.handlers').methods) do
    handlers[method] = function(err, params, context)
      if not is_current(context.client_id) then
        return vim.NIL
      end
      local result = handle(without_nulls(params), context, without_nulls(err))
      if method == 'fanlane/overview' then
        become_ready()
      end
      return result
    end
  end
  return handlers
end

local logins, log_level = 0, nil

--- At its finest levels, Neovim's LSP log holds whole messages, which for a login include the key.
---@param change integer
local function count_login(change)
  if logins == 0 then
    log_level = vim.lsp.log.get_level()
  end
  logins = math.max(logins + change, 0)
  vim.lsp.log.set_level(logins > 0 and math.max(log_level, vim.log.levels.INFO) or log_level)
end

---@return boolean told Whether a command was waiting, and so has given the reason.
local function forget(reason)
  local failures = connection and connection.failures or {}
  connection = nil
  count_login(-logins)
  require('fanlane.handlers').disconnected()
  for fail in pairs(failures) do
    fail({ message = reason })
  end
  return next(failures) ~= nil
end

local function exited(code, id)
  if not is_current(id) or vim.v.exiting ~= vim.NIL then
    return
  end
  local message = ('The server ended with status %d. Lanes go on, and :Fanlane connects again.'):format(code)
  if not forget(message) then
    notify.warn(message)
  end
end

local function start()
  local cmd = program.command()
  if not cmd then
    return
  elseif program.is_outdated() then
    notify.warn('The plugin is newer than the server. :Fanlane setup updates it.')
  end
  local chosen = workspace.choose()
  local id = vim.lsp.start({
    name = 'fanlane',
    cmd = cmd,
    root_dir = chosen.folder,
    init_options = { plugin = true, hunkChanges = true },
    handlers = lsp_handlers(),
    commands = require('fanlane.handlers').commands,
    on_exit = vim.schedule_wrap(function(code, _, ended)
      exited(code, ended)
    end),
  }, {
    attach = false,
    reuse_client = function()
      return false
    end,
  })
  if id then
    connection = { id = id, workspace = chosen, waiting = {}, failures = {} }
    attach_all()
  end
end

function M.disconnect()
  local client = connection and vim.lsp.get_client_by_id(connection.id)
  forget('The connection was closed before the server had answered.')
  if client then
    client:stop()
  end
end

---@class fanlane.Failure
---@field message string
---@field data? fanlane.Refusal

---@param failure fanlane.Failure
local function show(failure)
  notify.error(failure.message)
end

--- Calls back once the server has said how the workspace stands.
---@param callback function
---@param on_failure? fun(failure: fanlane.Failure) By default its message is shown.
function M.connect(callback, on_failure)
  on_failure = on_failure or show
  if connection and workspace.was_left(connection.workspace) then
    M.disconnect()
  end
  if not connection then
    start()
  end
  if not connection then
    on_failure({ message = program.why_missing() })
  elseif connection.waiting then
    local failures = connection.failures
    failures[on_failure] = true
    table.insert(connection.waiting, function()
      failures[on_failure] = nil
      callback()
    end)
  else
    callback()
  end
end

---@return fanlane.Workspace?
function M.workspace()
  return connection and connection.workspace
end

---@param command fanlane.Command
---@param arguments table
---@param on_result fun(result: any)
---@param on_failure? fun(failure: fanlane.Failure) By default its message is shown.
function M.execute(command, arguments, on_result, on_failure)
  local function fail(failure)
    (on_failure or show)(failure)
  end
  M.connect(function()
    local failures = connection.failures
    failures[fail] = true
    local params = { command = command, arguments = { next(arguments) and arguments or vim.empty_dict() } }
    local client = vim.lsp.get_client_by_id(connection.id)
    if not client then
      return -- It has just ended, and exited() is about to say so.
    end
    if command == 'fanlane.login' then
      count_login(1)
    end
    -- With no buffer named, Neovim first sends the unsent changes of every buffer.
    client:request('workspace/executeCommand', params, function(err, result)
      failures[fail] = nil
      if command == 'fanlane.login' then
        count_login(-1)
      end
      if err then
        fail(without_nulls(err))
      else
        on_result(without_nulls(result))
      end
    end)
  end, fail)
end

return M
