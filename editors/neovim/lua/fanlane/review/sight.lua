-- Whether all of a hunk is on the screen of the current window, and scrolling so that it is.
local M = {}

local CONTEXT = 2

local function height(range)
  return vim.api.nvim_win_text_height(0, range).all
end

---@param extent fanlane.Extent
local function size(extent)
  return extent.above + height({ start_row = extent.first, start_vcol = 0, end_row = extent.last }) + extent.below
end

local function window_height()
  return vim.fn.getwininfo(vim.api.nvim_get_current_win())[1].height
end

--- The screen rows that are free above the hunk and below it. Either is negative if the hunk is cut there.
---@param extent fanlane.Extent
---@return integer above
---@return integer below
local function room(extent)
  local top, view = vim.fn.line('w0') - 1, vim.fn.winsaveview()
  if extent.first < top or extent.first == top and view.skipcol > 0 or view.leftcol > 0 then
    return -1, 0
  end
  for row = extent.first, extent.last do
    if vim.fn.foldclosed(row + 1) ~= -1 then
      return -1, 0
    end
  end
  local between = extent.first > top
    and height({ start_row = top, start_vcol = 0, end_row = extent.first, end_vcol = 0 })
  local above = view.topfill + (between or 0) - extent.above
  return above, window_height() - above - size(extent)
end

---@param extent fanlane.Extent
---@param covered? integer The window's last rows that do not count.
function M.shows(extent, covered)
  local above, below = room(extent)
  return above >= 0 and below >= (covered or 0)
end

--- Scrolls only if the hunk is cut or at an edge. It then stands high, clear of any note in the corner.
---@param extent fanlane.Extent
---@return boolean shows False if it is too tall for the window.
function M.reveal(extent)
  vim.cmd(('silent! %d,%dfoldopen!'):format(extent.first + 1, extent.last + 1))
  local above, below = room(extent)
  if above < math.min(CONTEXT, extent.first) or below < window_height() / 3 then
    local cursor = vim.api.nvim_win_get_cursor(0)
    local margin = math.floor((window_height() - size(extent)) / 4)
    vim.fn.winrestview({ topline = extent.first + 1, topfill = extent.above, leftcol = 0, skipcol = 0 })
    if margin > 0 then
      vim.cmd.normal({ args = { margin .. vim.keycode('<C-y>') }, bang = true })
    end
    vim.api.nvim_win_set_cursor(0, cursor) -- 'scrolloff' may have moved it, and now moves the view instead.
  end
  return M.shows(extent)
end

return M
