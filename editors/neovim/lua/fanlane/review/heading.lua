-- The virtual lines above a hunk: which one it is, who proposes it, what it needs, and its keys.
local lines = require('fanlane.review.lines')
local state = require('fanlane.state')
local text = require('fanlane.ui.text')
local windows = require('fanlane.ui.windows')

local M = {}

local MOST_LINKS = 4

---@alias fanlane.Hint { key: string?, label: string } It is left out if it has no key.

---@param hunk fanlane.InlineHunk
function M.position(hunk)
  return ('%d of %d'):format(hunk.number, state.review.total)
end

--- Whether its label says more than that it is of the lane in view.
---@param place fanlane.Place
function M.is_notable(place)
  local hunk = place.hunk
  return hunk.kind == 'file'
    or hunk.state == 'conflict'
    or hunk.is_new
    or hunk.finding == 'unneeded'
    or #hunk.flags > 0
    or #place.hunks > 1
    or not vim.list_contains(hunk.lanes, state.review.lane)
end

--- What it needs that is still open.
---@param hunk fanlane.InlineHunk
---@return fanlane.Link[]
function M.open_links(hunk)
  return vim.tbl_filter(function(link)
    return state.hunk(link.hunk) ~= nil
  end, hunk.links)
end

---@param link fanlane.Link
---@param hunk fanlane.InlineHunk The one that needs it.
function M.link_words(link, hunk)
  local where = link.path ~= hunk.path and ' in ' .. vim.fs.basename(link.path) or ''
  local which, names = ('hunk %d%s'):format(state.hunk(link.hunk).number, where), table.concat(link.names, ', ')
  return text.one_line(names == '' and which or ('%s (%s)'):format(names, which))
end

--- Fills rows with phrases, and puts the hints at the right edge of the last, or of a further one.
---@param phrases fanlane.Chunk[]
---@param hints fanlane.Hint[]
---@return fanlane.Chunk[][]
local function flow(phrases, hints, width)
  local rows = { {} }
  local function row_with(room)
    if #rows[#rows] > 0 and text.width_of(rows[#rows]) + room > width then
      table.insert(rows, {})
    end
    return rows[#rows]
  end
  for _, phrase in ipairs(phrases) do
    for _, words in ipairs(phrase[1] ~= '' and text.wrap(phrase[1], width) or {}) do
      local row = row_with(text.width(words) + 2)
      table.insert(row, #row > 0 and { '  ' } or nil)
      table.insert(row, { words, phrase[2] })
    end
  end
  local chunks = windows.key_hints(vim.tbl_filter(function(hint)
    return hint.key ~= nil
  end, hints))
  if #chunks > 0 and text.width_of(chunks) <= width then
    local row = row_with(text.width_of(chunks))
    table.insert(row, { (' '):rep(width - text.width_of(row) - text.width_of(chunks)) })
    vim.list_extend(row, chunks)
  end
  return rows
end

---@param place fanlane.Place
---@return fanlane.Chunk
local function which(place)
  return { #place.hunks > 1 and ('‹ %d/%d ›'):format(place.index, #place.hunks) or '', 'FanlaneKey' }
end

---@param hunk fanlane.InlineHunk
---@return fanlane.Chunk
local function label(hunk)
  local needs_care = not hunk.has_lost and (hunk.state == 'conflict' or #hunk.flags > 0)
  local is_news = hunk.is_new or hunk.finding == 'unneeded'
  return { text.one_line(hunk.label), needs_care and 'FanlaneBlocked' or is_news and 'FanlaneNew' or 'FanlaneMuted' }
end

--- For a hunk that the cursor is not on. Most have none.
---@param place fanlane.Place
---@param layout fanlane.Layout
---@return fanlane.Chunk[][]
function M.quiet(place, layout)
  return vim.tbl_map(function(row)
    return lines.band(row, 'FanlaneHunk', { '' }, layout)
  end, M.is_notable(place) and flow({ label(place.hunk), which(place) }, {}, layout.width) or {})
end

---@param place fanlane.Place
---@param layout fanlane.Layout
---@param keys table<string, string> Those that work, by what they do.
---@param options { is_folded?: boolean, hints?: fanlane.Hint[] }
---@return fanlane.Chunk[][]
function M.current(place, layout, keys, options)
  local hunk, hints = place.hunk, {}
  local function hint(is_wanted, name, words)
    table.insert(hints, is_wanted and { key = keys[name], label = words } or nil)
  end
  hint(options.is_folded, 'cycle', 'show')
  hint(not options.is_folded, 'accept', 'accept')
  hint(true, 'reject', 'reject')
  hint(not options.is_folded and #place.hunks > 1, 'cycle', 'cycle')
  hint(hunk.can_keep_both and (#place.hunks > 1 or hunk.has_lost), 'both', 'keep both')
  vim.list_extend(hints, options.hints or {})
  hint(#hints <= 2 and hunk.state ~= 'conflict', 'comment', 'comment')
  hint(true, 'menu', 'more')
  local rows = flow({
    { (' %s '):format(M.position(hunk)), 'FanlaneCurrent' },
    { text.one_line(hunk.kind == 'file' and hunk.path or hunk.scope), 'FanlaneTitle' },
    label(hunk),
    which(place),
  }, hints, layout.width)

  local links = M.open_links(hunk)
  if #links > 0 then
    local phrases = { { 'needs', 'FanlaneMuted' } }
    for _, link in ipairs(vim.list_slice(links, 1, MOST_LINKS)) do
      table.insert(phrases, { M.link_words(link, hunk), 'FanlaneLink' })
    end
    table.insert(
      phrases,
      #links > MOST_LINKS and { ('and %d more'):format(#links - MOST_LINKS), 'FanlaneMuted' } or nil
    )
    vim.list_extend(rows, flow(phrases, { { key = keys.with_needs, label = 'accept with needs' } }, layout.width))
  end
  local others = hunk.hidden_alternatives
  if others > 0 then
    local words = others == 1 and '1 alternative from another lane' or others .. ' alternatives from other lanes'
    vim.list_extend(rows, flow({ { words, 'FanlaneMuted' } }, { { key = keys.cycle, label = 'show' } }, layout.width))
  end
  for index, row in ipairs(rows) do
    rows[index] = lines.band(row, 'FanlaneHunk', { index == 1 and '▸' or '', 'FanlaneKey' }, layout)
  end
  return rows
end

return M
