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

---@return table<string, string> keys Those that work in the buffer, by what they do.
function M.add(buf)
  local working = {}
  vim.api.nvim_buf_call(buf, function()
    for name, keys in pairs(config.options.keys) do
      local found = keys and vim.fn.maparg(keys, 'n')
      if found == '' then
        vim.keymap.set('n', keys, plug(name), { buffer = buf, desc = 'fanlane: ' .. name })
      end
      working[name] = (found == '' or found == plug(name)) and keys or nil
    end
  end)
  return working
end

function M.remove(buf)
  for _, each in ipairs(vim.api.nvim_buf_get_keymap(buf, 'n')) do
    if vim.startswith(each.desc or '', 'fanlane: ') then
      vim.keymap.del('n', each.lhs, { buffer = buf })
    end
  end
end

return M
