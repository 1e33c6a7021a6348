-- Completes the project's paths after an @ in a message.
local client = require('fanlane.client')

local M = {}

local LISTED = 30

--- The text between an @ and the cursor, and the column from 1 at which it starts.
---@return string? query
---@return integer? column
local function typed()
  local before = vim.fn.getline('.'):sub(1, vim.fn.col('.') - 1)
  local query = (' ' .. before):match('[%s(]@([^%s@]*)$')
  return query, query and #before - #query + 1
end

function M.watch(buf, group)
  local is_asking = false
  local function is_choosing()
    return vim.fn.complete_info({ 'selected' }).selected >= 0 and vim.fn.pumvisible() == 1
  end
  local function is_typing()
    return vim.api.nvim_get_current_buf() == buf and vim.fn.mode() == 'i' and not is_choosing()
  end
  local function ask()
    local query = is_typing() and typed()
    if is_asking or not query then
      return
    end
    is_asking = true
    client.execute('fanlane.paths', { query = query, limit = LISTED }, function(found)
      is_asking = false
      local now, column = typed()
      if now ~= query then
        return ask()
      elseif is_typing() and not vim.list_contains(found.paths, query) then
        -- With `equal`, Neovim keeps a path that does not start with what was typed.
        local items = vim.tbl_map(function(path)
          return { word = path, equal = 1 }
        end, found.paths)
        vim.fn.complete(column, items)
        vim.b[buf].fanlane_listed = vim.b[buf].changedtick
      end
    end, function()
      is_asking = false -- Sending the message will name the cause.
    end)
  end

  vim.bo[buf].completeopt = 'menuone,noselect'
  vim.api.nvim_create_autocmd({ 'TextChangedI', 'TextChangedP' }, {
    group = group,
    buffer = buf,
    callback = function()
      if vim.b[buf].fanlane_listed ~= vim.b[buf].changedtick then
        ask()
      end
    end,
  })
  for keys, in_list in pairs({ ['<Tab>'] = '<C-n>', ['<S-Tab>'] = '<C-p>' }) do
    vim.keymap.set('i', keys, function()
      return vim.fn.pumvisible() == 1 and in_list or keys
    end, { buffer = buf, expr = true, desc = 'Choose a path' })
  end
end

return M
