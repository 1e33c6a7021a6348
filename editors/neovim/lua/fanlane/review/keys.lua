-- The keys of a buffer under review. They never replace a mapping of the user's.
local config = require('fanlane.config')

local M = {}

local PLUGS = { with_needs = 'accept-with-needs', undo = 'undo-decision', both = 'keep-both' }

local function plug(name)
  return ('<Plug>(fanlane-%s)'):format(PLUGS[name] or name)
end

function M.is_taken(keys)
  local found = vim.fn.maparg(keys, 'n', false, true)
  return next(found) ~= nil and not vim.startswith(found.rhs or '', '<Plug>(fanlane-')
end

--- Those that work in the buffer, by what they do.
---@return table<string, string>
function M.working(buf)
  local working = {}
  vim.api.nvim_buf_call(buf, function()
    for name, keys in pairs(config.options.keys) do
      working[name] = keys and vim.fn.maparg(keys, 'n') == plug(name) and keys or nil
    end
  end)
  return working
end

---@return table<string, string> working
function M.add(buf)
  vim.api.nvim_buf_call(buf, function()
    for name, keys in pairs(config.options.keys) do
      for _, mode in ipairs({ 'n', name == 'comment' and 'x' or nil }) do
        if keys and vim.fn.maparg(keys, mode) == '' then
          vim.keymap.set(mode, keys, plug(name), { buffer = buf, desc = 'fanlane: ' .. name })
        end
      end
    end
  end)
  return M.working(buf)
end

function M.remove(buf)
  for _, mode in ipairs({ 'n', 'x' }) do
    for _, each in ipairs(vim.api.nvim_buf_get_keymap(buf, mode)) do
      if vim.startswith(each.desc or '', 'fanlane: ') then
        vim.keymap.del(mode, each.lhs, { buffer = buf })
      end
    end
  end
end

return M
