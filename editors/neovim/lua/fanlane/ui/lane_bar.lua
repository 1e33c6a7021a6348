-- The bar and the keys of a page that is about one lane: how the lane stands now, and the ways to its other views.
local state = require('fanlane.state')
local text = require('fanlane.ui.text')
local tones = require('fanlane.dashboard.tones')
local windows = require('fanlane.ui.windows')

local M = {}

local EXPRESSION = "%{%v:lua.require'fanlane.ui.lane_bar'.text()%}"
local LIVE = { { ' LIVE ', 'FanlaneCurrent' }, { ' read-only until the turn ends  ', 'FanlaneMuted' } }

--- `label` puts a key in the bar. `subcommand` is what it runs on the lane.
---@alias fanlane.LaneKey { key: string, label?: string, subcommand?: string }

--- For the current window. A buffer with `b:fanlane_live` is marked as live.
---@param keys fanlane.LaneKey[]
function M.add(buf, run, lane, keys)
  vim.b[buf].fanlane_bar = {
    run = run,
    lane = lane,
    keys = vim.tbl_filter(function(each)
      return each.label ~= nil
    end, keys),
  }
  vim.wo[0][0].winbar = EXPRESSION
  for _, each in ipairs(keys) do
    if each.subcommand then
      windows.map(buf, each.key, each.subcommand, ('<Cmd>Fanlane %s %s %s<CR>'):format(each.subcommand, run, lane))
    end
  end
  local follow_up = (':Fanlane follow-up %s %s<CR>'):format(run, lane)
  vim.keymap.set('x', 'F', follow_up, { buffer = buf, silent = true, desc = 'Follow up, with these lines' })
end

local function items(chunks)
  return table.concat(vim.tbl_map(function(chunk)
    return ('%%#%s#%s'):format(chunk[2] or 'WinBar', (text.one_line(chunk[1]):gsub('%%', '%%%%')))
  end, chunks))
end

function M.text()
  local bar = vim.b.fanlane_bar
  if not bar then
    return ''
  end
  local lane, hints = state.lane(bar.run, bar.lane), windows.key_hints(bar.keys)
  local chunks = { { state.is_loaded and ' This lane is gone.' or ' Not connected.', 'FanlaneMuted' } }
  if lane then
    chunks = vim.b.fanlane_live and vim.list_slice(LIVE) or { { ' ' } }
    vim.list_extend(vim.list_extend(chunks, { tones.mark(lane), { (' %s  '):format(lane.id) } }), tones.headline(lane))
  end
  local room = math.max(vim.api.nvim_win_get_width(0) - text.width_of(hints) - 1, 20)
  return ('%s%%=%s%%<'):format(items(text.cut_chunks(chunks, room)), items(hints))
end

return M
