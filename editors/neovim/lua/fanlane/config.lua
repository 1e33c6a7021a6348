-- The user's options, checked and laid over the defaults.
local M = {}

---@class fanlane.Config
---@field cmd? string[] Starts the language server.
---@field keys? table<string, string|false>|false For buffers under review.
---@field advance? boolean Whether a decision goes on to the next hunk.

local defaults = {
  cmd = { 'fanlane', 'lsp' },
  advance = true,
  keys = {
    next = ']h',
    prev = '[h',
    accept = 'do',
    with_needs = 'dO',
    reject = 'dx',
    undo = 'du',
    cycle = 'dc',
    both = 'dA',
    take = 'dR',
    lines = 'dp',
    edit = 'dr',
    menu = 'dm',
    comment = 'gC',
    send = 'gS',
  },
}

M.options = defaults

local function refuse_unknown(given, known, what)
  for name in pairs(given) do
    if known[name] == nil then
      local names = vim.fn.sort(vim.tbl_keys(known))
      error(('fanlane: there is no %s %q. Use one of: %s.'):format(what, name, table.concat(names, ', ')), 0)
    end
  end
end

---@param options fanlane.Config
function M.set(options)
  vim.validate('options', options, 'table')
  refuse_unknown(options, defaults, 'option')
  vim.validate('cmd', options.cmd, function(cmd)
    return vim.islist(cmd) and type(cmd[1]) == 'string'
  end, true, "a list such as { 'fanlane', 'lsp' }")
  vim.validate('advance', options.advance, 'boolean', true)
  vim.validate('keys', options.keys or nil, 'table', true)
  refuse_unknown(options.keys or {}, defaults.keys, 'key')
  for name, keys in pairs(options.keys or {}) do
    vim.validate('keys.' .. name, keys or nil, 'string', true)
  end
  M.options = {
    cmd = options.cmd or defaults.cmd,
    advance = options.advance ~= false,
    keys = options.keys == false and {} or vim.tbl_extend('force', defaults.keys, options.keys or {}),
  }
end

return M
