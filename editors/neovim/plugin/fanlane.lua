-- All that runs at start-up. Everything else loads on first use.
if vim.g.loaded_fanlane then
  return
end
vim.g.loaded_fanlane = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('fanlane needs Neovim 0.11 or newer.', vim.log.levels.WARN)
  return
end

vim.api.nvim_create_user_command('Fanlane', function(command)
  require('fanlane.commands').run(command)
end, {
  nargs = '*',
  range = true,
  desc = 'Give a task to several agents, and review their work',
  complete = function(_, line, column)
    return require('fanlane.completion').complete(line:sub(1, column))
  end,
})

local function plug(mode, name, keys)
  vim.keymap.set(mode, ('<Plug>(fanlane-%s)'):format(name), keys, { silent = true, expr = type(keys) == 'function' })
end

local PLAIN = 'dashboard run runs review actions quickfix next prev cycle preview '
  .. 'about alternatives edit finish lines menu needs take undo-decision versus '
  .. 'attach comment comments uncomment send conversation follow-up refresh commit'
for name in PLAIN:gmatch('%S+') do
  plug('n', name, ('<Cmd>Fanlane %s<CR>'):format(name))
end
for _, name in ipairs({ 'run', 'accept', 'reject', 'lines', 'attach', 'comment', 'follow-up' }) do
  plug('x', name, (':Fanlane %s<CR>'):format(name))
end
for _, command in ipairs({ 'accept', 'reject', 'accept file', 'reject file', 'accept with-needs', 'keep-both' }) do
  plug('n', (command:gsub(' ', '-')), function()
    return require('fanlane.repeatable').keys(command)
  end)
end
