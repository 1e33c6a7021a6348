-- Runs a subcommand as an operator, because `.` repeats operators.
local M = {}

local last

---@param subcommand string
---@return string keys
function M.keys(subcommand)
  last = subcommand
  vim.o.operatorfunc = "v:lua.require'fanlane.repeatable'.operate"
  return 'g@l'
end

function M.operate()
  vim.cmd('Fanlane ' .. last)
end

return M
