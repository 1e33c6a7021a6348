"""A real Neovim that a user types into, and whose screen they read."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import pynvim
import pytest

from tests.editors.neovim.screen import Screen
from tests.support.user import FANLANE, eventually

VERSIONS = ("0.11", "0.12")
on_the_oldest = pytest.mark.parametrize("version", VERSIONS[:1])
"""For a long story whose windows and keys other tests drive in every version."""
PLUGIN = Path(__file__).parents[3] / "editors/neovim"

STATUS = "set statusline=%f\\ %{v:lua.require'fanlane'.status()}"
STAYING = "lua require('fanlane').setup({ advance = false })"

_LISTEN = """
_G.messages = {}
local notify = vim.notify
vim.notify = function(message, ...)
  table.insert(_G.messages, message)
  return notify(message, ...)
end
"""

# Types when the server's edit has arrived and before Neovim applies it, which is the worst moment.
_RACE = """
local name, keys = ...
local client = vim.lsp.get_clients({ name = 'fanlane' })[1]
local apply = client.handlers['workspace/applyEdit'] or vim.lsp.handlers['workspace/applyEdit']
_G.has_raced = false
client.handlers['workspace/applyEdit'] = function(err, params, context)
  local buf = vim.fn.bufnr(name)
  if params.edit.documentChanges[1].textDocument.uri == vim.uri_from_bufnr(buf) then
    client.handlers['workspace/applyEdit'], _G.has_raced = apply, true
    vim.api.nvim_buf_call(buf, function()
      vim.cmd.normal({ args = { vim.keycode(keys) }, bang = true })
    end)
  end
  return apply(err, params, context)
end
"""


class Neovim:
    def __init__(self, version, user, *files, plugin=True, cwd=None, size=(120, 40), settings=()):
        """With `plugin=False` it has only the docs' lines for the built-in client. With None it has nothing."""
        program = Path(os.environ["FANLANE_DEV_TOOLS"], f"nvim-{version}/bin/nvim")
        self._folder = tempfile.TemporaryDirectory(prefix="nvim")
        socket, programs = Path(self._folder.name, "socket"), Path(self._folder.name)
        if plugin is not None:
            (programs / "fanlane").symlink_to(FANLANE)
        start = f"set runtimepath^={PLUGIN}" if plugin else f"luafile {PLUGIN / 'plain.lua'}"
        first = [word for command in (*[start] * (plugin is not None), *settings) for word in ("--cmd", command)]
        self.process = subprocess.Popen(
            [program, "--clean", "-n", "--headless", "--listen", socket, *first, *files],
            cwd=cwd or user.project,
            env=user.env | {"PATH": f"{user.env['PATH']}:{programs}"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self._log = user.home / ".local/state/nvim/lsp.log"
        self._screen = Screen()
        eventually(socket.exists, "Neovim listens")
        self.nvim = pynvim.attach("socket", path=str(socket))
        self.nvim.ui_attach(*size, rgb=True, ext_linegrid=True)
        self.lua(_LISTEN)
        if plugin is False:
            self.until(lambda: self.lua("return #vim.lsp.get_clients() == 1"), "the server has started")

    @property
    def screen(self):
        def receive(name, events):
            if name == "redraw":
                self._screen.update(events)

        def catch_up():
            self.nvim.api.get_mode()
            self.nvim.stop_loop()

        self.nvim.run_loop(None, receive, catch_up)
        return self._screen

    def type(self, keys):
        self.nvim.input(keys)

    def command(self, line):
        self.type(f":{line.replace('<', '<lt>')}<CR>")

    def lua(self, code, *arguments):
        assert not self.nvim.api.get_mode()["blocking"], f"Neovim waits for a key:\n{self.screen.text}"
        return self.nvim.exec_lua(code, *arguments)

    def eval(self, expression):
        return self.lua("return vim.fn.eval(...)", expression)

    @property
    def lines(self):
        return self.eval("getline(1, '$')")

    @property
    def place(self):
        """The current buffer's name, and the cursor's line."""
        return tuple(self.eval("[expand('%:.'), line('.')]"))

    @property
    def messages(self):
        return self.lua("return _G.messages")

    def until(self, condition, what="the condition", seconds=90):
        try:
            return eventually(condition, what, seconds)
        except AssertionError as error:
            log = self._log.read_text()[-4000:] if self._log.exists() else ""
            raise AssertionError(f"{error}\n{self.screen.text}\n{log}") from None

    def sees(self, pattern):
        """Waits until the screen matches. `^` and `$` are the ends of its lines."""
        return self.until(lambda: re.search(pattern, self.screen.text, re.MULTILINE), f"the screen has {pattern}")

    def sees_no(self, pattern):
        self.until(lambda: not re.search(pattern, self.screen.text, re.MULTILINE), f"the screen has no {pattern}")

    def has_lines(self, lines):
        self.until(lambda: self.lines == list(lines), f"the buffer is {lines}")

    def is_at(self, name, line):
        self.until(lambda: self.place == (name, line), f"the cursor is at {name}:{line}")

    def choose(self, pattern):
        """Answers Neovim's own vim.ui.select()."""
        number = self.sees(rf"^(\d+): {pattern}[\s\S]*Type number.*: ?\Z")[1]
        self.type(f"{number}<CR>")

    def settle(self):
        """Waits until the typed keys are handled and the server has answered every command."""
        pending = "return vim.iter(vim.lsp.get_clients()):any(function(c) return next(c.requests) ~= nil end)"
        self.until(lambda: not self.lua(pending), "the server has answered")

    def race(self, name, keys):
        self.lua(_RACE, name, keys)

    def save(self):
        self.settle()
        self.command("silent wall")
        self.until(lambda: not self.eval("getbufinfo({'bufmodified': 1, 'buflisted': 1})"), "every buffer is saved")

    def quit(self):
        """Quits without saving, and fails if any Lua went wrong."""
        if self.process.poll() is not None:
            return
        try:
            self.type(r"<C-\><C-n>")
            history = self.nvim.exec_lua("return vim.fn.execute('messages')")
            self.type(":qall!<CR>")
            self.process.wait(30)
        finally:
            self.process.kill()
            self.process.wait()
            self.nvim.close()
            self._folder.cleanup()
        assert not re.search(r"stack traceback|\.lua:\d+:", history), history
