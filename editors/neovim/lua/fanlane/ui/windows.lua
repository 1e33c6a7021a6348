-- Makes and ends the plugin's own buffers and windows.
local text = require('fanlane.ui.text')

local M = {}

--- A read-only buffer that goes when its last window does. It replaces any other of that name.
---@param name? string
function M.scratch(name)
  local buf = vim.api.nvim_create_buf(false, true)
  vim.bo[buf].bufhidden = 'wipe'
  vim.bo[buf].undolevels = -1
  vim.bo[buf].modifiable = false
  if name then
    name = 'fanlane://' .. name
    for _, other in ipairs(vim.api.nvim_list_bufs()) do
      if vim.api.nvim_buf_get_name(other) == name then
        for _, win in ipairs(vim.fn.win_findbuf(other)) do
          vim.api.nvim_win_set_buf(win, buf)
        end
        if vim.api.nvim_buf_is_valid(other) then
          vim.api.nvim_buf_delete(other, { force = true })
        end
      end
    end
    vim.api.nvim_buf_set_name(buf, name)
  end
  return buf
end

---@param lines string[]
function M.set_lines(buf, first, lines)
  vim.bo[buf].modifiable = true
  vim.api.nvim_buf_set_lines(buf, first, -1, true, lines)
  vim.bo[buf].modifiable = false
end

--- Changes only what differs, so that the cursor and the view stay with their text.
---@param lines string[]
function M.update_lines(buf, lines)
  local diff, old = vim.text.diff or vim.diff, vim.api.nvim_buf_get_lines(buf, 0, -1, true)
  local before, after = table.concat(old, '\n') .. '\n', table.concat(lines, '\n') .. '\n'
  local changes = diff(before, after, { result_type = 'indices' })
  vim.bo[buf].modifiable = true
  for change in vim.iter(changes):rev() do
    local from, removed, to, added = unpack(change)
    from = removed > 0 and from - 1 or from
    vim.api.nvim_buf_set_lines(buf, from, from + removed, true, vim.list_slice(lines, to, to + added - 1))
  end
  vim.bo[buf].modifiable = false
end

--- Ends a buffer and keeps its windows, which go to another file.
function M.wipe(buf)
  local function is_other_file(other)
    return other > 0 and other ~= buf and vim.bo[other].buflisted
  end
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    local alternate = vim.api.nvim_win_call(win, function()
      return vim.fn.bufnr('#')
    end)
    local other = vim.iter({ alternate, unpack(vim.api.nvim_list_bufs()) }):find(is_other_file)
    vim.api.nvim_win_set_buf(win, other or vim.api.nvim_create_buf(true, false))
  end
  if vim.api.nvim_buf_is_valid(buf) then
    vim.api.nvim_buf_delete(buf, {})
  end
end

--- Closes the current window. The last one cannot close, so it goes to a file.
function M.close()
  if not pcall(vim.api.nvim_win_close, 0, false) then
    M.wipe(vim.api.nvim_get_current_buf())
  end
end

--- Neovim scrolls to virtual lines above line 1 only when told to.
---@param wanted integer How many there are.
function M.reveal_top(win, wanted)
  vim.api.nvim_win_call(win, function()
    local view = vim.fn.winsaveview()
    if view.topline == 1 and view.topfill < wanted then
      local kept = math.min(vim.fn.eval('&scrolloff'), math.floor(vim.fn.winheight(0) / 2))
      local room = vim.fn.winheight(0) - (vim.fn.winline() - view.topfill) - kept
      vim.fn.winrestview({ topfill = math.max(math.min(wanted, room), view.topfill) })
    end
  end)
end

function M.map(buf, keys, description, callback)
  vim.keymap.set('n', keys, callback, { buffer = buf, nowait = true, desc = description })
end

--- How wide the text of a floating window is.
function M.float_width()
  return math.max(math.min(vim.o.columns - 6, 92), 10)
end

---@param keys { key: string, label: string }[]
---@return fanlane.Chunk[]
function M.key_hints(keys)
  local chunks = {}
  for _, each in ipairs(keys) do
    vim.list_extend(chunks, { { ' ' .. each.key, 'FanlaneKey' }, { (' %s '):format(each.label), 'FanlaneMuted' } })
  end
  return chunks
end

---@alias fanlane.Spot { row: integer, col: integer, width: integer, height: integer } On the screen, from 0.

---@class fanlane.Float
---@field at? fanlane.Spot
---@field title string
---@field width integer Of its text.
---@field height integer
---@field keys { key: string, label: string }[]
---@field aside? boolean At the top or the bottom of the screen, whichever leaves the cursor's surroundings in sight.

--- Opens a floating window, and enters it.
---@param options fanlane.Float
function M.float(buf, options)
  local hints = M.key_hints(options.keys)
  local wanted = math.max(options.width, text.width_of(hints), text.width(options.title) + 2)
  local width, height = math.min(wanted, M.float_width()) + 2, math.max(math.min(options.height, vim.o.lines - 6), 1)
  local room = vim.o.lines - vim.o.cmdheight - height - 3
  local is_cursor_high = vim.fn.win_screenpos(0)[1] + vim.fn.winline() < vim.o.lines * 0.6
  local row = not options.aside and math.floor(room * 0.45) or is_cursor_high and room or 0
  local col = math.floor((vim.o.columns - width - 2) / 2)
  if options.at then
    row, col, width = math.min(options.at.row, room + 1), options.at.col, math.max(options.at.width, 20) + 2
  end
  local win = vim.api.nvim_open_win(buf, true, {
    relative = 'editor',
    row = row,
    col = col,
    width = width,
    height = height,
    style = 'minimal',
    border = vim.list_contains({ '', 'none', 'shadow' }, vim.o.winborder) and 'rounded' or nil,
    title = { { (' %s '):format(text.cut(text.one_line(options.title), width - 2)), 'FloatTitle' } },
    footer = vim.tbl_map(function(chunk)
      return { chunk[1], { 'FloatBorder', chunk[2] } }
    end, hints),
    footer_pos = 'right',
  })
  vim.wo[win][0].statuscolumn = ' '
  vim.wo[win].winfixbuf = true
  return win
end

--- Moves to a window that can show a file, and makes one if there is none.
function M.go_to_file_window()
  local function can_show_file(win)
    local buf = vim.api.nvim_win_get_buf(win)
    return vim.fn.win_gettype(win) == ''
      and not vim.wo[win].winfixbuf
      and (vim.bo[buf].buftype == '' or vim.b[buf].fanlane_hunk ~= nil)
  end
  local candidates = { vim.api.nvim_get_current_win(), vim.fn.win_getid(vim.fn.winnr('#')) }
  vim.list_extend(candidates, vim.api.nvim_tabpage_list_wins(0))
  local last_tab = vim.fn.tabpagenr('#')
  if last_tab > 0 then
    table.insert(candidates, vim.fn.win_getid(vim.fn.tabpagewinnr(last_tab), last_tab))
  end
  local found = vim.iter(candidates):find(function(win)
    return win ~= 0 and can_show_file(win)
  end)
  if found then
    vim.api.nvim_set_current_win(found)
  else
    vim.cmd.tabnew()
  end
end

return M
