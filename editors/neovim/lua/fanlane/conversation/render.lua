-- Lays a conversation out as a page. Its lines are left for the window to wrap, so a yank gives the agent's own text.
local Page = require('fanlane.ui.page')

local M = {}

local OUTPUT_LINES = 3
local SPEAKERS = { user = 'You', waiting = 'You, not yet sent' }

--- A lead for the first line, which the others are indented to, and a colour.
local STYLES = {
  user = { '  ' },
  waiting = { '  ', 'FanlaneMuted' },
  message = { '  ' },
  thought = { '  ~ ', 'FanlaneMuted' },
  plan = { '    ' },
  tool = { '  • ', 'FanlaneMuted' },
  notice = { '  ─ ', 'FanlaneWorking' },
}

---@class fanlane.Rendered
---@field page fanlane.Page
---@field links fanlane.TextLink[]
---@field targets table<integer, { action?: fanlane.Action, output?: string }> What <CR> does, by line from 1.

--- A label counts only as a whole name: `a.py` is not in `data.py`.
---@param entry fanlane.Entry
---@return fanlane.TextLink[]
local function links_in(entry, line, row)
  local found = {}
  for _, link in ipairs(entry.links) do
    local pattern = ('[^%%w_/.-]()%s()[^%%w_/]'):format(vim.pesc(link.label))
    for first, last in (' ' .. line .. ' '):gmatch(pattern) do
      local start, stop = vim.str_utfindex(line, 'utf-32', first - 2), vim.str_utfindex(line, 'utf-32', last - 2)
      table.insert(found, { row = row, start = start, ['end'] = stop, uri = link.uri, line = link.line })
    end
  end
  table.sort(found, function(one, other)
    return one.start < other.start or one.start == other.start and one['end'] < other['end']
  end)
  return found
end

---@param rendered fanlane.Rendered
---@param entry fanlane.Entry
local function add_text(rendered, entry)
  local page, lead, group = rendered.page, unpack(STYLES[entry.kind])
  if entry.kind == 'plan' then
    page:line({ { '  Plan', 'FanlaneTitle' } })
  end
  for line in vim.gsplit(vim.trim(entry.text), '\n') do
    line = line ~= '' and lead .. line or ''
    vim.list_extend(rendered.links, links_in(entry, line, #page.lines))
    page:line({ { line, group } })
    lead = (' '):rep(vim.api.nvim_strwidth(lead))
  end
end

---@param rendered fanlane.Rendered
---@param entry fanlane.Entry
---@param unfolded table<string, true>
local function add_output(rendered, entry, unfolded)
  local lines, key = vim.split(entry.output, '\n', { trimempty = true }), entry.turn .. entry.text
  local hidden = not unfolded[key] and #lines > OUTPUT_LINES + 1 and #lines - OUTPUT_LINES or 0
  local shown = vim.list_slice(lines, hidden + 1)
  if hidden > 0 then
    table.insert(shown, 1, ('… <CR> shows %d more lines'):format(hidden))
  end
  for _, line in ipairs(shown) do
    rendered.page:line({ { '    │ ', 'FanlaneGraph' }, { line, 'FanlaneMuted' } })
    rendered.targets[#rendered.page.lines] = { output = key }
  end
end

---@param rendered fanlane.Rendered
---@param action fanlane.Action
local function add_action(rendered, lead, words, action)
  rendered.page:line({ { lead, 'FanlaneKey' }, { words, 'FanlaneLink' } })
  rendered.targets[#rendered.page.lines] = { action = action }
end

---@param conversation fanlane.Conversation
---@param agent string
---@param unfolded table<string, true> The outputs that are shown whole.
---@return fanlane.Rendered
function M.page(conversation, agent, unfolded)
  local page = Page.new(math.huge)
  local rendered, before = { page = page, links = {}, targets = {} }, { heading = '' }
  page:line({ { conversation.title, 'FanlaneTitle' } })
  if conversation.earlier > 0 then
    local words = ('%d earlier entries are left out. t shows the transcript.'):format(conversation.earlier)
    page:line({ { words, 'FanlaneMuted' } })
  end
  for _, entry in ipairs(conversation.entries) do
    local speaker = SPEAKERS[entry.kind]
    local heading = speaker or entry.kind == 'notice' and before.heading or agent
    if speaker or heading ~= before.heading then
      page:line()
      local turn = entry.kind == 'user' and '  turn ' .. entry.turn or ''
      page:line({ { heading, speaker and 'FanlaneKey' or 'FanlaneTitle' }, { turn, 'FanlaneMuted' } })
    elseif entry.kind ~= before.kind or entry.kind == 'message' then
      page:line()
    end
    add_text(rendered, entry)
    add_output(rendered, entry, unfolded)
    for _, action in ipairs(entry.actions) do
      add_action(rendered, '    › ', action.title, action)
    end
    before = { heading = heading, kind = entry.kind }
  end
  local reply = conversation.reply
  if reply then
    page:line()
    add_action(rendered, 'i  ', reply.id == 'answer' and reply.input.prompt or reply.title, reply)
  end
  return rendered
end

return M
