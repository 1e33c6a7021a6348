-- Draws the comments that wait, as virtual lines under the lines that they are about.
local keys = require('fanlane.review.keys')
local lines = require('fanlane.review.lines')
local state = require('fanlane.state')
local text = require('fanlane.ui.text')
local workspace = require('fanlane.workspace')

local M = {}

local SETTLED_MS = 400

local namespace = vim.api.nvim_create_namespace('fanlane.comments')
local group = vim.api.nvim_create_augroup('fanlane.comments', {})
local timer = assert(vim.uv.new_timer())

---@type table<integer, { width: integer, gutter: integer }|false> What each buffer with comments was drawn for.
local drawn = {}

---@alias fanlane.Waiting { run: string, comment: fanlane.Comment }

---@param path string? Without one, those of every file.
---@return fanlane.Waiting[]
function M.waiting(path)
  local found = {}
  for run, view in vim.spairs(state.comments) do
    for _, comment in ipairs(view.comments) do
      if not path or vim.uri_to_fname(comment.uri) == path then
        table.insert(found, { run = run, comment = comment })
      end
    end
  end
  return found
end

--- The row, from 0, that a comment hangs under.
---@param comment fanlane.Comment
function M.row(comment)
  return math.max(comment['end'] - 1, 0)
end

---@param waiting fanlane.Waiting
function M.addressee(waiting)
  local lane = waiting.comment.lane
  local whom = lane and 'lane ' .. lane or #state.lanes(waiting.run) == 1 and 'the lane' or 'every lane'
  return waiting.run == state.review.run and whom or ('%s of run %s'):format(whom, waiting.run)
end

---@param waiting fanlane.Waiting
---@param layout { width: integer, gutter: integer }
---@return fanlane.Chunk[][]
function M.rows(buf, waiting, layout)
  local comment, working, rows = waiting.comment, keys.working(buf), {}
  local function add(...)
    table.insert(rows, lines.band({ { '┃ ', 'FanlaneCommentSign' }, ... }, 'FanlaneComment', { '' }, layout))
  end
  for line in vim.gsplit(comment.text, '\n') do
    for _, words in ipairs(text.wrap(text.one_line(line), layout.width - 2)) do
      add({ words })
    end
  end
  local is_range = not comment.hunk and comment['end'] - comment.start > 1
  local where = is_range and (', on lines %d-%d'):format(comment.start + 1, comment['end']) or ''
  add(
    { ('for %s%s  '):format(M.addressee(waiting), where), 'FanlaneMuted' },
    { working.comment or ':Fanlane comment', 'FanlaneKey' },
    { ' edit  ', 'FanlaneMuted' },
    { working.send or ':Fanlane send', 'FanlaneKey' },
    { ' send', 'FanlaneMuted' }
  )
  return rows
end

local function layout_of(buf)
  local win = vim.fn.bufwinid(buf)
  if win == -1 or vim.wo[win].diff then
    return false
  end
  local info = vim.fn.getwininfo(win)[1]
  return { width = math.max(info.width - info.textoff, 10), gutter = info.textoff }
end

local function draw(buf)
  local path = workspace.path_of(buf)
  local found, by_row = path and M.waiting(path) or {}, {}
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  drawn[buf] = nil
  if #found > 0 then
    drawn[buf] = layout_of(buf)
  end
  for _, waiting in ipairs(drawn[buf] and found or {}) do
    local row = math.min(M.row(waiting.comment), vim.api.nvim_buf_line_count(buf) - 1)
    by_row[row] = vim.list_extend(by_row[row] or {}, M.rows(buf, waiting, drawn[buf]))
  end
  for row, rows in pairs(by_row) do
    -- Marks are drawn in the order of their columns, and a comment belongs under the lines that a hunk adds.
    local column = #vim.api.nvim_buf_get_lines(buf, row, row + 1, true)[1]
    local options = { virt_lines = rows, virt_lines_leftcol = true, right_gravity = column == 0 }
    vim.api.nvim_buf_set_extmark(buf, namespace, row, column, options)
  end
end

local function on_win(_, _, buf)
  if drawn[buf] ~= nil then
    vim.schedule(function()
      if vim.api.nvim_buf_is_loaded(buf) and not vim.deep_equal(drawn[buf], layout_of(buf)) then
        draw(buf)
      end
    end)
  end
  return false
end

--- While no comment waits, it leaves nothing that runs.
function M.refresh()
  local has_any = next(state.comments) ~= nil
  for _, buf in ipairs((has_any or next(drawn)) and vim.api.nvim_list_bufs() or {}) do
    if vim.api.nvim_buf_is_loaded(buf) and (has_any or drawn[buf] ~= nil) then
      draw(buf)
    end
  end
  vim.api.nvim_set_decoration_provider(namespace, { on_win = has_any and on_win or nil })
  vim.api.nvim_clear_autocmds({ group = group })
  if not has_any then
    drawn = {}
    return
  end
  vim.api.nvim_create_autocmd('BufWinEnter', {
    group = group,
    callback = function(event)
      draw(event.buf)
    end,
  })
  -- A formatter that replaces every line moves the marks, though the server has nothing new to say.
  vim.api.nvim_create_autocmd('TextChanged', {
    group = group,
    callback = function(event)
      if drawn[event.buf] then
        timer:start(SETTLED_MS, 0, vim.schedule_wrap(M.refresh))
      end
    end,
  })
end

return M
