-- Reaches any of the project's runs. The server pushes only the latest, and those that it is asked to open.
local client = require('fanlane.client')
local notify = require('fanlane.ui.notify')
local state = require('fanlane.state')
local text = require('fanlane.ui.text')

local M = {}

local LISTED = 30

--- Calls back once the run is in `state.runs`.
---@param callback function
---@param on_failure? fun(failure: fanlane.Failure)
function M.load(run, callback, on_failure)
  if state.runs[run] then
    return callback()
  end
  client.execute('fanlane.open', { run = run }, function()
    callback()
  end, on_failure)
end

---@param query? string
---@param callback fun(run: string)
---@param limit? integer
function M.pick(query, callback, limit)
  limit = limit or LISTED
  client.execute('fanlane.runs', { query = query, limit = limit }, function(found)
    if #found.runs == 0 then
      return notify.info(query and ('No run has all of these words: %s'):format(query) or 'There are no runs here yet.')
    end
    local function search()
      vim.ui.input({ prompt = 'Words of a task, an agent or a model: ', default = query }, function(words)
        return words and M.pick(words, callback)
      end)
    end
    local function older()
      M.pick(query, callback, limit + found.more)
    end
    local entries = found.runs
    if found.more > 0 then
      table.insert(entries, { title = ('List %d older ones too'):format(found.more), run = older })
    end
    table.insert(entries, { title = 'Search…', run = search })
    vim.ui.select(entries, {
      prompt = query and 'Runs with ' .. query or 'Runs',
      kind = 'fanlane',
      format_item = function(entry)
        return text.cut(entry.detail and entry.title .. '  ·  ' .. entry.detail or entry.title, vim.o.columns - 7)
      end,
    }, function(entry)
      if entry and entry.run then
        entry.run()
      elseif entry then
        M.load(entry.id, function()
          callback(entry.id)
        end)
      end
    end)
  end)
end

return M
