"""From an empty home folder to an accepted hunk, with no terminal and no config file."""

import os
import sys

import pytest

from tests.editors.neovim.neovim import PLUGIN, Neovim
from tests.support.newcomer import Newcomer

PARTS = ("pyproject.toml", "constraints.txt", "README.md", "LICENSE", ".gitignore", "server", "providers")
FOR_MANAGERS = ("editors/neovim", "doc", "lua", "plugin", "syntax")
COMMIT = "git -c user.name=u -c user.email=u@example.test commit -q --allow-empty -m change"


def published(user, tools):
    """The URL of a repository of what is in the checkout now. Its Python packages come from a folder."""
    folder, checkout = user.root / "fanlane", PLUGIN.parents[1]
    folder.mkdir()
    user.sh(f"tar -c --exclude __pycache__ {' '.join((*PARTS, *FOR_MANAGERS))} | tar -xC '{folder}'", cwd=checkout)
    user.sh(f"git init -q; git add -A; {COMMIT}", cwd=folder)
    python = os.path.dirname(os.path.realpath(sys.executable))
    user.env["PATH"] += f":{tools / 'uv/bin'}:{python}"
    user.env |= {"UV_OFFLINE": "1", "UV_FIND_LINKS": str(tools / "wheels")}
    return folder.as_uri()


def files_with(folder, text):
    return [path for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


@pytest.mark.timeout(900)
def test_from_a_git_url_to_a_real_agents_hunk(user, tools, request):
    user.commit({"fruit.txt": "apple\nbanana\n"})
    with Newcomer(user) as new:
        install = f"lua vim.pack.add({{ '{published(user, tools)}' }}, {{ confirm = false }})"
        unclean = "set packpath^=~/.local/share/nvim/site shadafile= cmdheight=5"  # As it is without --clean.
        settings = [unclean, install, "lua vim.lsp.log.set_level('trace')"]
        editor = Neovim("0.12", user, "fruit.txt", plugin=None, settings=settings)
        request.addfinalizer(editor.quit)
        editor.command("help fanlane")
        editor.sees("Quick start")
        editor.command("quit | checkhealth fanlane")
        editor.sees("ERROR The fanlane server: Not installed")

        editor.type("q:Fanlane<CR>")
        editor.sees("<CR> Install the server")
        editor.type("<CR>")
        editor.until(lambda: "○ Install an agent" in editor.screen.text, "the server is installed", seconds=400)
        editor.type("<CR>")
        editor.choose("Install Gemini CLI")
        editor.until(lambda: "✓ Install an agent" in editor.screen.text, "the agent is installed", seconds=400)
        editor.type("<CR>")
        editor.sees("^API key for")
        editor.nvim.api.paste(new.key, False, -1)
        editor.sees(rf": \*{{{len(new.key)}}}$")
        editor.type("<CR>")
        editor.sees("a  Keep it in a file")
        editor.type("a")

        editor.sees("<CR> Start a run")
        editor.type("<CR>")
        editor.sees("<C-s> go on")
        editor.type("Shout. <lt><lt>edit fruit.txt apple APPLE>><C-s>")
        editor.sees(r"Start 1 lane\?(?s:.*)gemini")
        editor.type("<CR>")
        editor.until(lambda: "has finished" in "".join(editor.messages), "the lane has ended", seconds=400)
        editor.type("r")
        editor.is_at("fruit.txt", 1)
        editor.sees("1 of 1")
        editor.type("do")
        editor.sees("w  Save fruit.txt")
        editor.type("w")
        editor.until(lambda: (user.project / "fruit.txt").exists() and user.read("fruit.txt") == "APPLE\nbanana\n")
        assert {each.key for each in new.api.requests if each.move} == {new.key}

        editor.type("<Esc>:checkhealth fanlane<CR>")
        editor.until(lambda: "OK Connected" in "\n".join(editor.lines))
        assert "ERROR" not in "\n".join(editor.lines)
        assert new.key not in editor.eval("execute('registers') . execute('history all') . execute('messages')")

        (clone,) = user.home.glob(".local/share/nvim/site/pack/*/opt/fanlane")
        assert user.sh("git status --porcelain", cwd=clone) == ""
        user.sh(COMMIT, cwd=clone)
        editor.command("Fanlane setup")
        editor.sees("<CR> Update the server")
        editor.quit()

    state = user.home / ".local/state"
    assert files_with(state / "nvim", "fanlane.plan") == [state / "nvim/lsp.log"]
    assert files_with(state / "nvim/shada", "checkhealth")
    assert files_with(state / "nvim", new.key) == []
    assert not (user.home / ".config/fanlane/config.toml").exists()


def test_without_uv_its_installer_is_named_and_a_failure_is_shown(neovim, user):
    user.write({"bin/curl": '#!/bin/sh\necho "curl: cannot reach $2" >&2; exit 6\n'})
    user.sh("chmod +x bin/curl; ln -s /bin/sh bin/")
    editor = neovim(plugin=None, settings=[f"set runtimepath^={PLUGIN}", "let $PATH = getcwd() . '/bin'"])
    editor.command("Fanlane setup")
    editor.sees(r"uv is fetched first(?s:.*)<CR> Install the server")
    editor.type("<CR>")
    editor.sees(r"could not be installed(?s:.*)cannot reach https://astral(?s:.*)<CR> Install the server")
