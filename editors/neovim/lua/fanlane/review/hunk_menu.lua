-- All that can be done with the hunk at the cursor: what the server offers, then what only an editor can do.
local actions = require('fanlane.actions')
local client = require('fanlane.client')
local cursor = require('fanlane.review.cursor')
local heading = require('fanlane.review.heading')
local keys = require('fanlane.review.keys')
local review = require('fanlane.review')
local state = require('fanlane.state')

local M = {}

--- The server's actions that are also subcommands, which first see to it that the hunk has been in sight.
local GUARDED = {
  accept = { 'accept', 'accept' },
  ['accept-with-needs'] = { 'accept with-needs', 'with_needs' },
  reject = { 'reject', 'reject' },
}

---@param hunk fanlane.InlineHunk
---@return { title: string, subcommand: string, key: string? }[]
local function own(hunk)
  local items, has_others = {}, #state.lanes(state.review.run) > 1
  local function add(is_wanted, title, subcommand, key)
    table.insert(items, is_wanted and { title = title, subcommand = subcommand, key = key } or nil)
  end
  add(true, 'Comment on it', 'comment', 'comment')
  add(state.comments[state.review.run], 'Send the comments', 'send', 'send')
  add(hunk.kind == 'lines', 'Pick lines to accept', 'lines', 'lines')
  add(
    hunk.kind == 'lines' or hunk.file_action == 'create' and hunk.shown_as == 'text',
    'Edit, then accept',
    'edit',
    'edit'
  )
  add(#heading.open_links(hunk) > 0, 'Go to what it needs', 'needs')
  add(
    has_others and state.review.lane,
    state.review.alternatives and 'Hide the other lanes' or 'Show the other lanes',
    'alternatives'
  )
  add(has_others, 'See this file in two lanes, side by side', 'versus')
  add(#state.review.about > 0, "Show the lane's summary, tests and rank", 'about')
  add(true, 'Show the conversation', 'conversation')
  add(true, 'List the open hunks', 'quickfix')
  add(true, 'Undo the last decision', 'undo-decision', 'undo')
  return items
end

function M.open()
  local _, place = cursor.here()
  if not place then
    return review.nothing_here()
  end
  local hunk, working = place.hunk, keys.add(vim.api.nvim_get_current_buf())
  client.execute('fanlane.actions', { run = state.review.run, lane = state.review.lane, hunk = hunk.id }, function(menu)
    local items = vim.tbl_map(function(action)
      local guarded = GUARDED[action.id] or {}
      return { title = action.title, action = action, subcommand = guarded[1], key = guarded[2] }
    end, menu.actions)
    vim.ui.select(vim.list_extend(items, own(hunk)), {
      prompt = 'Hunk ' .. heading.position(hunk),
      kind = 'fanlane',
      format_item = function(item)
        return item.title .. (working[item.key] and ('  (%s)'):format(working[item.key]) or '')
      end,
    }, function(item)
      local is_still_here = (select(2, cursor.here()) or { hunk = {} }).hunk.id == hunk.id
      if item and item.subcommand and (is_still_here or not item.action) then
        vim.cmd('Fanlane ' .. item.subcommand)
      elseif item then
        actions.perform(item.action)
      end
    end)
  end)
end

return M
