-- The highlight groups. Each is a default, so a colour scheme or the user can set it.
local M = {}

local links = {
  FanlaneAddSign = 'Added',
  FanlaneDeleteSign = 'Removed',
  FanlaneChangeSign = 'Changed',
  FanlaneLink = 'Identifier',
  FanlaneNew = 'DiagnosticInfo',
  FanlaneCommentSign = 'DiagnosticWarn',
  FanlanePath = 'Underlined',
  FanlaneBlocked = 'DiagnosticWarn',
  FanlaneDone = 'DiagnosticOk',
  FanlaneFailed = 'DiagnosticError',
  FanlaneWorking = 'DiagnosticInfo',
  FanlaneKey = 'Special',
  FanlaneMuted = 'Comment',
  FanlaneGraph = 'NonText',
  FanlaneTitle = 'Title',
}

--- For terminals of 256 colours: that of a line, and that of a word.
local tints = {
  Add = { colour = 0x2ea043, dark = { 22, 28 }, light = { 194, 157 } },
  Delete = { colour = 0xf85149, dark = { 52, 88 }, light = { 224, 217 } },
}
local shares = { [''] = 0.11, Word = 0.28, Current = 0.22, WordCurrent = 0.5 }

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
    FanlaneHunk = { bg = blend(0x808890, paper, 0.18), ctermbg = dark and 236 or 254 },
    FanlaneComment = { bg = blend(0xd29922, paper, 0.16), ctermbg = dark and 58 or 230 },
    FanlaneCurrent = { fg = 0xffffff, bg = 0x1f6feb, bold = true, ctermfg = 15, ctermbg = 26 },
    FanlaneStruck = { fg = colour('Normal', 'fg'), strikethrough = true },
  }
  for side, tint in pairs(tints) do
    for ending, share in pairs(shares) do
      local is_word = vim.startswith(ending, 'Word')
      local ctermbg = tint[dark and 'dark' or 'light'][is_word and 2 or 1]
      groups['Fanlane' .. side .. ending] = { bg = blend(tint.colour, paper, share), ctermbg = ctermbg }
    end
  end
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
