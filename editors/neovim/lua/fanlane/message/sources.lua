-- Turns what is in the editor into attachments. Each function gives one, or else nil and the reason.
local workspace = require('fanlane.workspace')

local M = {}

local TERMINAL_LINES = 200
local CLIPBOARD_MS = 5000
local PASTERS = {
  { 'wl-paste', '--type', 'image/png' },
  { 'xclip', '-selection', 'clipboard', '-target', 'image/png', '-out' },
  { 'pngpaste', '-' },
}

---@class fanlane.Attached
---@field label string
---@field attachment fanlane.Attachment

local function short(path)
  return vim.fn.fnamemodify(path, ':~:.')
end

local function counted(count, noun)
  return ('%d %s%s'):format(count, noun, count == 1 and '' or 's')
end

local function joined(lines)
  return table.concat(lines, '\n') .. '\n'
end

---@return fanlane.Attached
function M.path(path)
  return { label = short(path), attachment = { kind = 'file', uri = vim.uri_from_fname(path) } }
end

---@param name string As the user types it.
---@return fanlane.Attached?, string?
function M.file(name)
  local path = vim.fn.fnamemodify(name, ':p')
  if not vim.uv.fs_stat(path) then -- Completion escapes blanks, and a path is often pasted in quotes.
    path = vim.fn.fnamemodify(name:match('^["\'](.+)["\']$') or name:gsub('\\(.)', '%1'), ':p')
  end
  if vim.fn.isdirectory(path) == 1 then
    return nil, ('%s is a folder. Name a file.'):format(name)
  elseif not (vim.uv.fs_stat(path) or workspace.loaded_buffer(path)) then
    return nil, ('There is no file %s. Check its path.'):format(name)
  end
  return M.path(path)
end

--- Without a range, its last lines.
---@param range? fanlane.Range
---@return fanlane.Attached?, string?
function M.terminal(buf, range)
  local all = vim.api.nvim_buf_get_lines(buf, range and range.first - 1 or 0, range and range.last or -1, true)
  local lines = vim.split(table.concat(all, '\n'), '\n', { trimempty = true })
  lines = range and lines or vim.list_slice(lines, math.max(#lines - TERMINAL_LINES + 1, 1))
  if #lines == 0 then
    return nil, 'Those lines of the terminal are empty.'
  end
  local attachment = { kind = 'test', name = 'from my terminal', text = joined(lines) }
  return { label = counted(#lines, 'line') .. ' of a terminal', attachment = attachment }
end

---@param range fanlane.Range
---@return fanlane.Attached?, string?
function M.lines(buf, range)
  if vim.bo[buf].buftype == 'terminal' then
    return M.terminal(buf, range)
  end
  local path, lines = workspace.path_of(buf), vim.api.nvim_buf_get_lines(buf, range.first - 1, range.last, true)
  if path then
    local uri = vim.uri_from_bufnr(buf)
    local attachment = { kind = 'selection', uri = uri, start = range.first - 1, text = joined(lines) }
    return { label = ('%s:%d-%d'):format(short(path), range.first, range.last), attachment = attachment }
  end
  local name = vim.api.nvim_buf_get_name(buf):match('^fanlane://(.*)')
  local kind = vim.bo[buf].buftype == 'quickfix' and 'test' or 'selection'
  local label = counted(#lines, 'line') .. (name and ' of ' .. name or '')
  return { label = label, attachment = { kind = kind, name = name, text = joined(lines) } }
end

--- Those of a file, or without one those of all of the workspace's open files.
---@param range? fanlane.Range
---@return fanlane.Attached?, string?
function M.diagnostics(buf, range)
  local found, here = {}, require('fanlane.client').workspace() or workspace.choose()
  for _, each in ipairs(vim.diagnostic.get(buf)) do
    local is_within = not range or each.lnum < range.last and range.first - 1 <= each.end_lnum
    if is_within and (buf or workspace.holds(here, each.bufnr)) then
      local place = ('%s:%d:%d'):format(short(vim.api.nvim_buf_get_name(each.bufnr)), each.lnum + 1, each.col + 1)
      local source = each.source and (' (%s)'):format(each.source) or ''
      local severity = vim.diagnostic.severity[each.severity]:lower()
      table.insert(found, ('%s: %s: %s%s'):format(place, severity, each.message, source))
    end
  end
  local path = buf and workspace.path_of(buf)
  local where = range and 'those lines' or path and short(path) or 'the open files'
  if #found == 0 then
    return nil, ('There are no diagnostics in %s.'):format(where)
  end
  local attachment = { kind = 'diagnostics', uri = path and vim.uri_from_bufnr(buf) or nil, text = joined(found) }
  local label = ('%s of %s'):format(counted(#found, 'diagnostic'), path and short(path) or where)
  return { label = label, attachment = attachment }
end

---@return fanlane.Attached?, string?
function M.quickfix()
  local list = vim.fn.getqflist({ items = 0, title = 0 })
  if #list.items == 0 then
    return nil, 'The quickfix list is empty. Fill it with :make, or attach the lines of a terminal.'
  end
  local lines = vim.tbl_map(function(item)
    local name = item.bufnr > 0 and short(vim.api.nvim_buf_get_name(item.bufnr))
    return name and ('%s:%d: %s'):format(name, item.lnum, vim.trim(item.text)) or item.text
  end, list.items)
  local attachment = { kind = 'test', name = 'from ' .. list.title:gsub('^:', ''), text = joined(lines) }
  return { label = counted(#lines, 'line') .. ' of the quickfix list', attachment = attachment }
end

---@return fanlane.Attached?, string?
function M.image()
  local tried = {}
  for _, argv in ipairs(PASTERS) do
    if vim.fn.executable(argv[1]) == 1 then
      local png = (vim.system(argv):wait(CLIPBOARD_MS) or {}).stdout or ''
      -- xclip gives whatever its own earlier process holds, whichever type it is asked for.
      if vim.startswith(png, '\137PNG') then
        local attachment = { kind = 'image', name = 'pasted.png', base64 = vim.base64.encode(png) }
        return { label = ('a pasted image, %d KB'):format(math.ceil(#png / 1024)), attachment = attachment }
      end
      table.insert(tried, argv[1])
    end
  end
  if #tried == 0 then
    return nil, 'Pasting an image needs wl-paste, xclip or pngpaste. Install one, or attach the image as a file.'
  end
  return nil, table.concat(tried, ' and ') .. ' found no PNG image in the clipboard. Copy one, or attach its file.'
end

return M
