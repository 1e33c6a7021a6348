-- Lays a run out as the dashboard's page.
local Page = require('fanlane.ui.page')
local lineage = require('fanlane.dashboard.lineage')
local next_steps = require('fanlane.dashboard.next_steps')
local state = require('fanlane.state')
local tabulate = require('fanlane.dashboard.tabulate')
local text = require('fanlane.ui.text')

local M = {}

local MARGIN = { ' ' }
local SUMMARY_LINES = 3

---@param page fanlane.Page
local function heading(page, title)
  page:line()
  page:line({ MARGIN, { title .. ' ', 'FanlaneTitle' }, { ('─'):rep(page.width - #title - 2), 'FanlaneGraph' } })
end

---@param page fanlane.Page
local function notes(page, all)
  for _, note in ipairs(all) do
    page:hang({ MARGIN, { '! ', 'FanlaneBlocked' } }, { note })
  end
end

---@param page fanlane.Page
---@param view fanlane.RunView
local function title(page, view)
  local runs = state.overview.runs
  local position = #runs > 1 and ('  [[ %d/%d ]]'):format(#runs - vim.fn.index(runs, view.run.id), #runs) or ''
  local summary = text.cut(view.run.summary, math.floor(page.width / 2))
  local room = page.width - 1 - text.width(summary .. position)
  local words = text.pad(text.cut(text.one_line(view.title), room - 2), room)
  page:line({ MARGIN, { words, 'FanlaneTitle' }, { summary }, { position, 'FanlaneMuted' } })
  next_steps.add(page, view.run.id)
  notes(page, view.run.notes)
end

--- The ranking has more room for the summaries than a column has.
---@param content fanlane.Table
local function without_summaries(content)
  local columns = vim.tbl_filter(function(name)
    return name ~= 'Summary'
  end, content.columns)
  local rows = vim.tbl_map(function(row)
    return vim.tbl_extend('force', row, { cells = vim.list_slice(row.cells, 1, #columns) })
  end, content.rows)
  return { columns = columns, rows = rows }
end

---@param page fanlane.Page
---@param verdict { lane: string, summary: string }
local function last_words(page, verdict, indent)
  local room, lines = page.width - indent - 2, {}
  for paragraph in verdict.summary:gmatch('%S[^\n]*') do
    vim.list_extend(lines, #lines <= SUMMARY_LINES and text.wrap(text.one_line(paragraph), room) or {})
  end
  for index, line in ipairs(vim.list_slice(lines, 1, SUMMARY_LINES)) do
    line = index == SUMMARY_LINES and lines[index + 1] and text.cut(line .. ' …', room) or line
    page:line({ { (' '):rep(indent) .. '│ ', 'FanlaneGraph' }, { line, 'FanlaneMuted' } }, verdict.lane)
  end
end

---@param page fanlane.Page
---@param comparison fanlane.Comparison
---@param has_results boolean
local function compare(page, comparison, has_results)
  heading(page, 'Comparison')
  if has_results then
    page:hang({ MARGIN }, { comparison.headline, comparison.pick and 'FanlaneDone' or 'FanlaneMuted' })
  end
  tabulate.add(page, without_summaries(comparison.table), MARGIN)
  if comparison.grid then
    heading(page, "Each lane's new tests, on each result")
    tabulate.add(page, comparison.grid, MARGIN)
  end
  if not has_results then
    return
  end
  heading(page, 'Ranking')
  local digits = #tostring(#comparison.verdicts)
  for rank, verdict in ipairs(comparison.verdicts) do
    local number = { text.pad(rank .. '.', digits + 2), 'FanlaneMuted' }
    local lane = { text.pad(verdict.lane, 3), 'FanlaneTitle' }
    page:hang({ MARGIN, number, lane }, { verdict.reason }, { lane = verdict.lane })
    last_words(page, verdict, digits + 6)
  end
  if comparison.question then
    page:line()
    page:hang({ MARGIN }, { comparison.question.text .. ' To answer, :Fanlane question' })
    page:rows(comparison.question.sides, MARGIN)
  end
  if comparison.referee_offer ~= '' then
    page:line()
    page:hang({ MARGIN }, { comparison.referee_offer .. ' To start one, :Fanlane referee' })
  end
  for _, referee in ipairs(comparison.referees) do
    page:line()
    page:hang({ MARGIN }, { referee.title .. ': ' .. referee.finding }, { lane = referee.lane })
    if referee.opinion ~= '' then
      page:line({ MARGIN, { 'Its opinion, which does not count:', 'FanlaneMuted' } }, referee.lane)
      last_words(page, { lane = referee.lane, summary = referee.opinion }, 2)
    end
  end
  local unneeded = comparison.unneeded
  if unneeded then
    page:line()
    page:hang({ MARGIN }, { unneeded.text, not unneeded.hunks and 'FanlaneMuted' or nil })
    for _, action in ipairs(unneeded.actions) do
      page:hang({ MARGIN }, { (':Fanlane %s %s'):format(action.id, unneeded.lane), 'FanlaneKey' })
    end
  end
  page:line()
  for _, note in ipairs(comparison.notes) do
    page:hang({ MARGIN }, { note, 'FanlaneMuted' })
  end
end

---@param view fanlane.RunView?
---@param cards table<string, fanlane.LaneDetail> Those to show, by lane.
---@param width integer
---@return fanlane.Page
function M.page(view, cards, width)
  local page = Page.new(math.max(width, 40))
  if not view then
    local words = { 'No runs in this workspace yet.', 'N gives a task to some agents. S sets up an agent and its key.' }
    if not state.is_loaded then
      words = require('fanlane.client').workspace() and { 'Connecting…', '' }
        or { 'Not connected.', ':Fanlane connects again.' }
    end
    page:line({ MARGIN, { words[1], 'FanlaneTitle' } })
    page:line({ MARGIN, { words[2], 'FanlaneMuted' } })
    return page
  end
  title(page, view)
  heading(page, 'Lineage')
  local lanes, has_results = {}, view.run.state == 'finished'
  for _, lane in ipairs(view.run.lanes) do
    lanes[lane.id], has_results = lane, has_results or lane.state == 'done'
  end
  lineage.add(page, view, lanes, cards)
  compare(page, view.comparison, has_results)
  return page
end

return M
