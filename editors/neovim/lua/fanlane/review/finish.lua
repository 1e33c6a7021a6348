-- The offer at the end of a review: to save what was accepted, and then the server's last steps.
local Page = require('fanlane.ui.page')
local actions = require('fanlane.actions')
local dialog = require('fanlane.ui.dialog')
local inline = require('fanlane.review.inline')
local onward = require('fanlane.review.onward')
local saving = require('fanlane.buffers.saving')
local state = require('fanlane.state')
local windows = require('fanlane.ui.windows')
local workspace = require('fanlane.workspace')

local M = {}

local function name_of(buf)
  return vim.fn.fnamemodify(vim.api.nvim_buf_get_name(buf), ':~:.')
end

---@return integer[]
local function unsaved()
  local found = {}
  for _, uri in ipairs(state.review.unsaved) do
    local buf = workspace.loaded_buffer(vim.uri_to_fname(uri))
    table.insert(found, buf and vim.bo[buf].modified and buf or nil)
  end
  return found
end

---@param words string? What has just happened.
function M.offer(words)
  local review, page, buffers = state.review, Page.new(windows.float_width()), unsaved()
  page:prose(words or review.summary)
  for _, lack in ipairs(review.lacks) do
    page:prose(lack.message, 'FanlaneBlocked')
  end
  for _, note in ipairs(review.notes) do
    page:prose(note, 'FanlaneBlocked')
  end
  local steps = vim.tbl_map(function(lack)
    return lack.action
  end, vim.list_slice(review.lacks, 1, 3))
  local keys = actions.as_keys(vim.list_extend(steps, review.last_steps))
  local function command(key, label, line, listed)
    local function run()
      vim.cmd(line:format(review.run, review.lane or ''))
    end
    return { key = key, label = label, run = run, listed = listed }
  end
  local comments = state.comments_waiting(review.run)
  if comments then
    table.insert(keys, 1, command('s', 'Send ' .. comments, 'Fanlane send %s', true))
  end
  table.insert(keys, command('F', 'follow up', 'Fanlane follow-up %s %s'))
  table.insert(keys, command('U', 'refresh', 'Fanlane refresh %s'))
  table.insert(keys, #state.lanes(review.run) > 1 and command('M', 'combine', 'Fanlane combine %s') or nil)
  if #buffers > 0 then
    local files = #buffers == 1 and name_of(buffers[1]) or #buffers .. ' files'
    table.insert(keys, 1, {
      key = 'w',
      label = 'Save ' .. files,
      listed = true,
      run = function()
        return saving.save(unsaved()) and M.offer(('Saved %s.'):format(files))
      end,
    })
  end
  state.visited = nil -- Or an alternative that has lost would stay unfolded.
  inline.refresh()
  dialog.open_page(next(onward.undecided()) and 'Finish the review' or 'No hunk is left', page, keys)
  windows.map(0, 'u', 'Close, and undo', '<Cmd>close<CR>u')
end

return M
