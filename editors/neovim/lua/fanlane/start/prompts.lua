-- The two ways in which the start form asks: a list, and a line of text.
local M = {}

---@alias fanlane.Entry { label: string, run: function }

---@param entries fanlane.Entry[]
function M.choose(prompt, entries, on_cancel)
  vim.ui.select(entries, {
    prompt = prompt,
    kind = 'fanlane',
    format_item = function(entry)
      return entry.label
    end,
  }, function(entry)
    (entry and entry.run or on_cancel)()
  end)
end

--- Calls `set` unless the user cancels, and then `done`. An empty answer is nil.
function M.ask(prompt, default, set, done)
  vim.ui.input({ prompt = prompt .. ': ', default = default }, function(answer)
    if answer then
      set(vim.trim(answer) ~= '' and vim.trim(answer) or nil)
    end
    done()
  end)
end

return M
