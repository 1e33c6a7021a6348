-- Draws the lineage from top to bottom, a line for each lane. Edges with the same label share a line.
local card = require('fanlane.dashboard.card')
local text = require('fanlane.ui.text')
local tones = require('fanlane.dashboard.tones')

local M = {}

local TRUNK = { ' │    ', 'FanlaneGraph' }

---@param edges fanlane.Edge[]
---@param nodes table<string, fanlane.Node>
---@param lane_count integer
---@return string[] labels Each followed by its lanes, unless it is about all of them.
local function summarise(edges, nodes, lane_count)
  local labels, lanes = {}, {}
  for _, edge in ipairs(edges) do
    if not lanes[edge.label] then
      table.insert(labels, edge.label)
      lanes[edge.label] = {}
    end
    local lane = nodes[edge.target].lane or nodes[edge.source].lane
    if not vim.list_contains(lanes[edge.label], lane) then
      table.insert(lanes[edge.label], lane)
    end
  end
  return vim.tbl_map(function(label)
    local is_some = #lanes[label] > 0 and #lanes[label] < lane_count
    return is_some and ('%s (%s)'):format(label, table.concat(lanes[label], ', ')) or label
  end, labels)
end

---@param page fanlane.Page
---@param lane fanlane.Lane
---@param label string
---@param detail fanlane.LaneDetail?
local function add_lane(page, lane, label, detail)
  local lead = { { ' ├─ ', 'FanlaneGraph' }, tones.mark(lane), { (' %s  '):format(label), 'FanlaneTitle' } }
  local headline, room = tones.headline(lane), page.width - text.width_of(lead)
  page:line(vim.list_extend(lead, text.cut_chunks(headline, room)), lane.id)
  local function remark(words, group)
    page:hang({ TRUNK }, { words, group }, { lane = lane.id, margin = TRUNK })
  end
  if lane.question then
    remark(lane.question.text .. '  (i answers)', 'FanlaneBlocked')
  end
  if #lane.denied_hosts > 0 then
    remark('denied ' .. table.concat(lane.denied_hosts, ', ') .. '  (+ allows)', 'FanlaneBlocked')
  end
  for _, words in ipairs(lane.waiting) do
    remark('next: ' .. words, 'FanlaneMuted')
  end
  for _, words in ipairs(lane.held_back) do
    remark(('held back: %s  (c shows it)'):format(words), 'FanlaneBlocked')
  end
  if lane.state == 'failed' and text.width_of(headline) > room and not detail then
    remark(lane.reason, 'FanlaneFailed')
  end
  if detail then
    local is_cut = lane.state == 'done' and lane.reason ~= '' and text.width_of(headline) > room
    for _, note in ipairs(vim.list_extend(is_cut and { lane.reason } or {}, lane.notes)) do
      remark(note, 'FanlaneMuted')
    end
    card.add(page, detail, TRUNK, lane.id)
  end
end

---@param page fanlane.Page
---@param view fanlane.RunView
---@param lanes table<string, fanlane.Lane>
---@param cards table<string, fanlane.LaneDetail>
function M.add(page, view, lanes, cards)
  local nodes, by_kind = {}, vim.defaulttable()
  local label_width = 5
  for _, node in ipairs(view.lineage.nodes) do
    nodes[node.id] = node
    table.insert(by_kind[node.kind], node)
    if node.kind == 'lane' then
      label_width = math.min(math.max(label_width, text.width(node.label)), math.floor(page.width / 3))
    end
  end

  local function labels(is_wanted)
    return summarise(vim.tbl_filter(is_wanted, view.lineage.edges), nodes, #view.run.lanes)
  end
  local function add_edges(is_wanted)
    for _, label in ipairs(labels(is_wanted)) do
      page:hang({ { ' │  ↓ ', 'FanlaneGraph' } }, { label, 'FanlaneMuted' }, { margin = TRUNK })
    end
  end
  local function add_node(node)
    local lead = { { ' ◆ ', 'FanlaneKey' }, { text.pad(node.label, label_width + 3) .. '  ', 'FanlaneTitle' } }
    local detail = node.kind == 'task' and view.run.task:gsub('%s*\n.*', ' …') or node.detail
    page:line(vim.list_extend(lead, { { text.cut(text.one_line(detail), page.width - text.width_of(lead)) } }))
  end

  for _, kind in ipairs({ 'task', 'snapshot' }) do
    for _, node in ipairs(by_kind[kind]) do
      add_node(node)
      add_edges(function(edge)
        return edge.source == node.id and edge.label ~= '' and nodes[edge.target].kind ~= 'review'
      end)
    end
  end
  for _, node in ipairs(by_kind.lane) do
    add_lane(page, lanes[node.lane], text.pad(text.cut(node.label, label_width), label_width), cards[node.lane])
  end
  add_edges(function(edge)
    return nodes[edge.source].lane ~= nil and nodes[edge.target].lane ~= nil
  end)
  for _, node in ipairs(vim.list_extend(by_kind.cache, by_kind.broker)) do
    local crossing = labels(function(edge)
      return edge.source == node.id or edge.target == node.id
    end)
    local lead = { { ' │  ⇄ ', 'FanlaneGraph' }, { table.concat(crossing, '; ') .. '  ', 'FanlaneMuted' } }
    page:hang(vim.list_extend(lead, { { node.label .. '  ', 'FanlaneTitle' } }), { node.detail }, { margin = TRUNK })
  end
  for _, node in ipairs(by_kind.review) do
    add_edges(function(edge)
      return edge.target == node.id
    end)
    add_node(node)
  end
end

return M
