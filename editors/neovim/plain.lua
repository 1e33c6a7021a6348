-- Attaches Neovim's own LSP client to fanlane, with no plugin.
local config = { name = 'fanlane', cmd = { 'fanlane', 'lsp' }, root_dir = vim.fn.getcwd() }
local id = vim.lsp.start(config, { attach = false })
vim.api.nvim_create_autocmd({ 'BufReadPost', 'BufNewFile' }, {
  callback = function(event)
    if id and vim.bo[event.buf].buftype == '' then
      vim.lsp.buf_attach_client(event.buf, id)
      vim.bo[event.buf].fixendofline = false -- Or :write adds a final newline that nobody asked for.
    end
  end,
})

-- :FanlaneExec run { task = 'Fix the flaky test', agents = { 'claude', 'codex' } }
vim.api.nvim_create_user_command('FanlaneExec', function(command)
  local name, argument = command.args:match('(%S+)%s*(.*)')
  local arguments = { vim.fn.luaeval(argument == '' and 'vim.empty_dict()' or argument) }
  vim.lsp.get_client_by_id(id):exec_cmd({ title = name, command = 'fanlane.' .. name, arguments = arguments })
end, { nargs = '+' })
