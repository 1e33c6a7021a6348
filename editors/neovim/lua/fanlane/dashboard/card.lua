-- Lays out a lane's card: what it did and changed, then its authority and network requests.
local tabulate = require('fanlane.dashboard.tabulate')
local text = require('fanlane.ui.text')

local M = {}

local MOST_FILES = 12
local MOST_REQUESTS = 6

---@param detail fanlane.LaneDetail
---@return fanlane.Section[]
local function sections_of(detail)
  local changes = vim.tbl_map(function(file)
    return { label = file.change, value = file.path }
  end, vim.list_slice(detail.files, 1, MOST_FILES))
  local more = #detail.files - #changes + detail.more_files
  table.insert(changes, more > 0 and { label = '', value = ('and %d more'):format(more) } or nil)
  return {
    { title = 'Result', rows = detail.about },
    { title = 'Changes', rows = changes },
    { title = 'Tests', rows = vim.list_slice(detail.tests, 2) }, -- The first is the verdict, which the result has.
    unpack(detail.card),
  }
end

---@param page fanlane.Page
---@param detail fanlane.LaneDetail
---@param margin fanlane.Chunk
---@param lane string
function M.add(page, detail, margin, lane)
  local sections, title_width, label_width = sections_of(detail), #'Requests', 0
  for _, section in ipairs(sections) do
    title_width = math.max(title_width, text.width(section.title))
    for _, row in ipairs(section.rows) do
      label_width = math.max(label_width, text.width(row.label))
    end
  end
  local indented = { margin[1] .. (' '):rep(title_width + 2), margin[2] }

  --- Puts a title into the margin of the first line that `add` makes.
  local function titled(title, add)
    local first = #page.lines + 1
    add()
    if page.lines[first] then
      page.lines[first][1] = { text.pad(title, title_width + 2), 'FanlaneTitle' }
      table.insert(page.lines[first], 1, margin)
    end
  end

  for _, section in ipairs(sections) do
    titled(section.title, function()
      page:rows(section.rows, indented, { lane = lane, width = label_width })
    end)
  end
  if #detail.network.rows > 0 then
    local latest = vim.list_slice(detail.network.rows, math.max(#detail.network.rows - MOST_REQUESTS + 1, 1))
    titled('Requests', function()
      tabulate.add(page, { columns = detail.network.columns, rows = latest }, indented, lane)
    end)
  end
  page:line({ margin }, lane)
end

return M
