-- Keeps the lane under review in view: its headline in a window's bar, and on request all that is known of it.
local Page = require('fanlane.ui.page')
local state = require('fanlane.state')
local text = require('fanlane.ui.text')
local windows = require('fanlane.ui.windows')

local M = {}

local EXPRESSION = "%{%v:lua.require'fanlane.review.bar'.text()%}"

local places_left, places_new = 0, 0

--- Alternatives count as one, and not at all once one of them is accepted.
function M.refresh()
  places_left, places_new = 0, 0
  for _, file in pairs(state.files) do
    local counted
    for _, hunk in ipairs(file.hunks) do
      if not hunk.has_lost and hunk.place ~= counted then
        places_left, counted = places_left + 1, hunk.place
        places_new = places_new + (hunk.is_new and 1 or 0)
      end
    end
  end
end

local function escaped(words)
  return (text.one_line(words):gsub('%%', '%%%%'))
end

local function has_headline()
  return state.review.run ~= nil and state.review.headline ~= ''
end

--- A bar of the user's own stays.
function M.add(win)
  if has_headline() and vim.wo[win].winbar == '' and vim.api.nvim_win_get_height(win) > 2 then
    vim.wo[win][0].winbar = EXPRESSION
  end
end

--- Neovim keeps a hidden buffer's window options, so a bar can come back after its review. It then removes itself.
function M.text()
  if not has_headline() then
    local win = vim.api.nvim_get_current_win()
    vim.schedule(function()
      if vim.api.nvim_win_is_valid(win) and vim.wo[win].winbar == EXPRESSION then
        vim.wo[win][0].winbar = ''
      end
    end)
    return ''
  end
  local review = state.review
  local none = review.open == 0 and 'all decided' or 'only alternatives left'
  local left = places_left == 0 and none or ('%d left'):format(places_left)
  if places_new > 0 then
    left = ('%d new · %s'):format(places_new, left)
  end
  if state.comments[review.run] then
    left = ('%s · %s'):format(state.comments_waiting(review.run), left)
  end
  local below = vim.b.fanlane_hunk and vim.fn.line('$') - vim.fn.line('w$') or 0
  if below > 0 then
    left = ('%d more below · %s'):format(below, left)
  end
  local room = vim.api.nvim_win_get_width(0) - #left - 4
  return (' %s%%=%%#FanlaneMuted# %s '):format(escaped(text.cut(review.headline, room)), left)
end

--- The lane's own summary, its tests and its rank.
---@return fanlane.Page?
function M.about()
  if #state.review.about == 0 then
    return nil
  end
  local page = Page.new(windows.float_width())
  page:rows(state.review.about, { '' })
  return page
end

return M
