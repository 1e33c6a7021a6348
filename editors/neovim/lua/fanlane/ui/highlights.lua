-- The highlight groups. Each is a default, so a colour scheme or the user can set it.
local M = {}

local links = {
  FanlaneAddSign = 'Added',
  FanlaneDeleteSign = 'Removed',
  FanlaneBlocked = 'DiagnosticWarn',
  FanlaneDone = 'DiagnosticOk',
  FanlaneFailed = 'DiagnosticError',
  FanlaneWorking = 'DiagnosticInfo',
  FanlaneKey = 'Special',
  FanlaneMuted = 'Comment',
  FanlaneGraph = 'NonText',
  FanlaneTitle = 'Title',
}

local function colour(group, attribute)
  return vim.api.nvim_get_hl(0, { name = group, link = false })[attribute]
end

local function blend(top, bottom, share)
  local mixed = 0
  for _, unit in ipairs({ 0x10000, 0x100, 1 }) do
    local one, other = math.floor(top / unit) % 256, math.floor(bottom / unit) % 256
    mixed = mixed + math.floor(one * share + other * (1 - share)) * unit
  end
  return mixed
end

--- DiffAdd and DiffDelete often set the foreground, which would hide the code's own colours.
local function set()
  local dark = vim.o.background == 'dark'
  local paper = colour('Normal', 'bg') or (dark and 0x000000 or 0xffffff)
  local groups = {
    FanlaneAdd = { bg = blend(0x2ea043, paper, dark and 0.22 or 0.18), ctermbg = dark and 22 or 194 },
    FanlaneDelete = { bg = blend(0xf85149, paper, dark and 0.2 or 0.17), ctermbg = dark and 52 or 224 },
    FanlaneHunk = { bg = blend(0x808890, paper, 0.18), ctermbg = dark and 236 or 254 },
  }
  for name, target in pairs(links) do
    groups[name] = { link = target }
  end
  for name, group in pairs(groups) do
    vim.api.nvim_set_hl(0, name, vim.tbl_extend('error', group, { default = true }))
  end
end

function M.define()
  set()
  vim.api.nvim_create_autocmd('ColorScheme', {
    group = vim.api.nvim_create_augroup('fanlane.highlights', {}),
    callback = set,
  })
end

return M
