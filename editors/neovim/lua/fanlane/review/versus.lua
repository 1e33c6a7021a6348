-- One file as two lanes left it, side by side in diff mode, in a tab page of its own.
local actions = require('fanlane.actions')
local client = require('fanlane.client')
local code = require('fanlane.ui.code')
local config = require('fanlane.config')
local cursor = require('fanlane.review.cursor')
local menu = require('fanlane.menu')
local notify = require('fanlane.ui.notify')
local state = require('fanlane.state')
local windows = require('fanlane.ui.windows')

local M = {}

local COLOURS = 'DiffAdd:FanlaneAddCurrent,DiffChange:FanlaneAdd,DiffText:FanlaneAddWordCurrent,DiffDelete:FanlaneGraph'

local function close()
  if not pcall(vim.cmd.tabclose) then
    vim.cmd('diffoff! | only')
    windows.close()
  end
end

---@param file fanlane.ChangedFile
local function side(run, lane, file, content)
  local buf = windows.scratch(('run %s/lane %s/%s'):format(run, lane, file.path))
  windows.set_lines(buf, 0, vim.split(content:gsub('\n$', ''), '\n'))
  code.colour(buf, file.path)
  windows.map(buf, 'q', 'Close', close)
  if config.options.keys.take then
    windows.map(buf, config.options.keys.take, 'Take this file from this lane', function()
      close()
      actions.take_file(run, lane, file.uri)
    end)
  end
  return buf
end

local function bar(run, id)
  local lane = vim.iter(state.lanes(run)):find(function(each)
    return each.id == id
  end)
  local title = ('Lane %s  %s'):format(id, lane and vim.fn.strtrans(lane.agent) or ''):gsub('%%', '%%%%')
  local take = config.options.keys.take
  local hint = take and ('%%#FanlaneKey#%s %%#FanlaneMuted#take this file  '):format(take:gsub('%%', '%%%%')) or ''
  return (' %s%%<%%=%s%%#FanlaneKey#q %%#FanlaneMuted#close '):format(title, hint)
end

---@param lanes string[]
---@param file fanlane.ChangedFile
local function open(run, lanes, file)
  local wanted = { run = run, lane = lanes[2], against = lanes[1], path = file.path, for_display = true }
  client.execute('fanlane.content', vim.tbl_extend('error', wanted, { base = true }), function(left)
    client.execute('fanlane.content', wanted, function(right)
      for index, content in ipairs({ left, right }) do
        local mods = index == 1 and { tab = vim.fn.tabpagenr() } or { vertical = true, split = 'belowright' }
        vim.cmd.sbuffer({ count = side(run, lanes[index], file, content.text), mods = mods })
        vim.wo[0][0].winbar = bar(run, lanes[index])
        vim.wo[0][0].winhighlight = COLOURS
        vim.cmd.diffthis()
      end
    end)
  end)
end

--- The current file if either lane changed it, or else one that the user picks.
local function pick_file(run, lanes, path)
  client.execute('fanlane.inspect', { run = run, lane = lanes[1] }, function(one)
    client.execute('fanlane.inspect', { run = run, lane = lanes[2] }, function(other)
      local files, known = {}, {}
      for _, file in ipairs(vim.list_extend(one.files, other.files)) do
        if vim.uri_to_fname(file.uri) == path then
          return open(run, lanes, file)
        end
        table.insert(files, not known[file.path] and file or nil)
        known[file.path] = true
      end
      if #files == 0 then
        return notify.info('Neither lane has changed a file.')
      end
      local function name(file)
        return file.path
      end
      vim.ui.select(files, { prompt = 'Which file?', kind = 'fanlane', format_item = name }, function(file)
        return file and open(run, lanes, file)
      end)
    end)
  end)
end

---@param lanes string[] Up to two. The first defaults to the lane under review, and the user is asked for the rest.
function M.open(run, lanes)
  local path, reviewed = cursor.here(), state.review.run == run and state.review.lane
  if #state.lanes(run) < 2 then
    return notify.error(('Run %s has no two lanes to compare.'):format(run))
  elseif #lanes < 2 and reviewed and lanes[1] ~= reviewed then
    table.insert(lanes, 1, reviewed)
  end
  if #lanes == 2 and lanes[1] == lanes[2] then
    return notify.error('Name two different lanes, as in :Fanlane versus A B')
  elseif #lanes == 2 then
    return pick_file(run, lanes, path)
  end
  menu.pick_lane(run, function(lane)
    M.open(run, vim.list_extend(lanes, { lane }))
  end, lanes[1] and ('Compare lane %s with'):format(lanes[1]), lanes[1])
end

return M
