-- :Fanlane attach and its menu. In a message it attaches to that one, and elsewhere to the next that is opened.
local attachments = require('fanlane.message.attachments')
local notify = require('fanlane.ui.notify')
local sources = require('fanlane.message.sources')
local state = require('fanlane.state')
local workspace = require('fanlane.workspace')

local M = {}

---@class fanlane.Target
---@field draft string?
---@field buf integer The buffer that the user was in before any message.
---@field done function

---@return fanlane.Target
local function target_here()
  local draft, reopen = require('fanlane.ui.compose').message_here()
  local buf = vim.fn.winbufnr(draft and vim.fn.winnr('#') or 0)
  return { draft = draft, buf = buf, done = reopen or state.status_changed }
end

---@param target fanlane.Target
---@param attached fanlane.Attached?
---@param problem string?
local function add(target, attached, problem)
  attachments.add(target.draft, attached)
  target.done()
  if problem then
    notify.error(problem)
  elseif attached and not target.draft then
    notify.info(('%s goes with your next task or follow-up.'):format(attached.label))
  end
end

--- The last used first.
local function terminals()
  local found = vim.tbl_filter(function(info)
    return vim.bo[info.bufnr].buftype == 'terminal'
  end, vim.fn.getbufinfo({ bufloaded = 1 }))
  table.sort(found, function(one, other)
    return one.lastused > other.lastused
  end)
  return found
end

---@param target fanlane.Target
local function ask_for_file(target)
  vim.ui.input({ prompt = 'File to attach: ', completion = 'file' }, function(name)
    vim.cmd.redraw()
    if vim.trim(name or '') == '' then
      return target.done()
    end
    add(target, sources.file(vim.trim(name)))
  end)
end

---@param target fanlane.Target
local function menu(target)
  local entries, path = {}, workspace.path_of(target.buf)
  local function offer(label, run)
    table.insert(entries, { label = label, run = run })
  end
  local function offer_found(attached)
    return attached and offer('Attach ' .. attached.label, function()
      add(target, attached)
    end)
  end
  offer('Attach a file…', function()
    ask_for_file(target)
  end)
  offer('Attach the image in the clipboard', function()
    add(target, sources.image())
  end)
  offer_found(path and sources.file(path))
  offer_found(path and sources.diagnostics(target.buf))
  offer_found(sources.diagnostics())
  offer_found(sources.quickfix())
  offer_found(terminals()[1] and sources.terminal(terminals()[1].bufnr))
  for _, attached in ipairs(attachments.of(target.draft)) do
    offer('Remove ' .. attached.label, function()
      attachments.remove(target.draft, { attached })
      target.done()
    end)
  end
  vim.ui.select(entries, {
    prompt = 'Attachments',
    kind = 'fanlane',
    format_item = function(entry)
      return entry.label
    end,
  }, function(entry)
    vim.cmd.redraw()
    local run = entry and entry.run or target.done
    run()
  end)
end

---@param what string? A word below, or a file.
---@param range fanlane.Range?
function M.attach(what, range)
  local target = target_here()
  local path = workspace.path_of(target.buf)
  if range and target.draft then
    notify.error('These lines are in the message already.')
  elseif what == 'diagnostics' then
    add(target, sources.diagnostics(path and target.buf, path and range))
  elseif range and what then
    notify.error('With a range, use :Fanlane attach alone, or add `diagnostics`.')
  elseif range then
    add(target, sources.lines(target.buf, range))
  elseif what == 'image' or what == 'quickfix' then
    add(target, sources[what]())
  elseif what == 'terminal' and not terminals()[1] then
    notify.error('No terminal is open. Run the test in one with :terminal')
  elseif what == 'terminal' then
    add(target, sources.terminal(terminals()[1].bufnr))
  elseif what then
    add(target, sources.file(what == '%' and path or what))
  else
    menu(target)
  end
end

return M
