-- What to show of a hunk that is about a whole file: the file as itself where a terminal can, and else its diff.
local client = require('fanlane.client')
local image = require('fanlane.review.image')
local state = require('fanlane.state')

local M = {}

local SIDES = { ['+'] = 'Add', ['-'] = 'Delete' }

---@alias fanlane.Show fun(reading: fanlane.Reading)

--- The server's diff has invisible characters spelled out and a notebook as its cells, which the exact text has not.
---@param callback fun(head: string[], body: string[]) Its lines before the first `@@`, and from there on.
local function diff_of(hunk, callback)
  client.execute('fanlane.diff', { run = state.review.run, hunk = hunk.id }, function(reply)
    local head, body = {}, {}
    for line in vim.gsplit(reply.document.text:gsub('\n$', ''), '\n') do
      if #body > 0 or vim.startswith(line, '@@ ') then
        table.insert(body, line)
      elseif not (line:match('^diff %-%-git ') or line:match('^index ')) then
        table.insert(head, line)
      end
    end
    callback(head, body)
  end)
end

---@param show fanlane.Show
local function as_diff(hunk, show)
  diff_of(hunk, function(head, body)
    show({ lines = vim.list_extend(head, body), name = 'hunk.diff' })
  end)
end

--- The lines of one file's diff, with marks in place of their first characters.
---@return fanlane.Reading
local function without_prefixes(body)
  local lines, changed, remarks = {}, {}, {}
  for _, line in ipairs(body) do
    local first, last = line:sub(1, 1), changed[#changed]
    if first == '@' then
      table.insert(lines, #lines > 0 and '⋯' or nil)
      table.insert(remarks, line:match('^@@ .- @@ (.+)') or nil)
    elseif first == '\\' then
      table.insert(remarks, line:sub(3))
    elseif last and last.side == SIDES[first] and last.last == #lines then
      table.insert(lines, line:sub(2))
      last.last = #lines
    else
      table.insert(changed, SIDES[first] and { side = SIDES[first], first = #lines, last = #lines + 1 } or nil)
      table.insert(lines, line:sub(2))
    end
  end
  return { lines = lines, changed = changed, remarks = remarks }
end

---@param show fanlane.Show
local function as_itself(hunk, show)
  diff_of(hunk, function(head, body)
    if #body == 0 then
      return show({ lines = head, name = 'hunk.diff' })
    end
    local reading = without_prefixes(body)
    reading.name = hunk.shown_as == 'text' and hunk.path or nil
    show(reading)
  end)
end

---@param show fanlane.Show
local function as_image(hunk, show)
  local function fall_back()
    as_diff(hunk, show)
  end
  local function fetch(base, on_bytes)
    local wanted = { run = state.review.run, lane = hunk.lanes[1], path = hunk.path, hunk = hunk.id, exact = true }
    client.execute('fanlane.content', vim.tbl_extend('error', wanted, { base = base }), function(content)
      on_bytes(content.base64 and vim.base64.decode(content.base64))
    end, fall_back)
  end
  fetch(true, function(old)
    fetch(false, function(new)
      local reading = image.reading(old, new)
      if not reading then
        return fall_back()
      end
      show(reading)
    end)
  end)
end

--- The server leaves out the text of a lock file or a generated one.
---@param show fanlane.Show
local function as_row_or_diff(hunk, show)
  client.execute('fanlane.hunk', { run = state.review.run, hunk = hunk.id }, function(exact)
    if exact.new_text ~= '' or exact.left_out == '' then
      return as_diff(hunk, show)
    end
    local function unfold()
      as_diff(hunk, show)
    end
    show({ lines = { '⋯ ' .. vim.fn.strtrans(hunk.path) }, enter = { label = 'show its diff', run = unfold } })
  end)
end

---@param hunk fanlane.InlineHunk
---@param show fanlane.Show
function M.read(hunk, show)
  local action, kind = hunk.file_action, hunk.shown_as
  local has_two_sides = hunk.state == 'conflict' and kind ~= 'image' -- Its diff shows both.
  if not vim.list_contains({ 'create', 'delete', 'replace' }, action) or kind == 'binary' or has_two_sides then
    as_diff(hunk, show)
  elseif kind == 'image' then
    as_image(hunk, show)
  elseif kind == 'text' and action == 'replace' then
    as_row_or_diff(hunk, show)
  else
    as_itself(hunk, show)
  end
end

return M
