-- The keys of a buffer that has open hunks. They never replace a mapping of the user's.
local config = require('fanlane.config')

local M = {}

local function plug(name)
  return ('<Plug>(fanlane-%s)'):format(name)
end

local function mapping(buf, keys)
  return vim.api.nvim_buf_call(buf, function()
    return vim.fn.maparg(keys, 'n', false, true)
  end)
end

function M.is_taken(keys)
  local found = mapping(0, keys)
  return next(found) ~= nil and not vim.startswith(found.rhs or '', '<Plug>(fanlane-')
end

---@return table<string, string> keys Those that work in the buffer, by what they do.
function M.add(buf)
  local working = {}
  for name, keys in pairs(config.options.keys) do
    local found = keys and mapping(buf, keys)
    if found and not next(found) then
      vim.keymap.set('n', keys, plug(name), { buffer = buf, desc = 'fanlane: ' .. name })
    end
    working[name] = found and (not next(found) or found.rhs == plug(name)) and keys or nil
  end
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
