"""What needs no run: start-up, help, health and bad input."""

import re
import shutil

import psutil

from tests.editors.neovim.neovim import PLUGIN

LOADED = "return vim.tbl_filter(function(name) return name:match('^fanlane') end, vim.tbl_keys(package.loaded))"


def test_costs_nothing_until_used(neovim, user):
    user.commit({"a.txt": "a\n"})
    editor = neovim("a.txt")
    assert editor.lua(LOADED) == []
    assert editor.lua("return require('fanlane').statusline()") == ""
    assert editor.eval("getcompletion('Fanlane res', 'cmdline')") == ["restart", "restore"]
    assert psutil.Process(editor.process.pid).children() == []

    editor.command("Fanlane")
    editor.sees("No runs in this workspace yet")
    assert psutil.Process(editor.process.pid).children() != []
    editor.type("q")
    editor.is_at("a.txt", 1)

    for line, answer in [
        ("Fanlane frobnicate", 'no subcommand "frobnicate"'),
        ("Fanlane review", "no run yet. Start one with :Fanlane run"),
        ("Fanlane next", "Nothing is under review"),
        ("Fanlane next please", 'does not take "please"'),
        ("Fanlane dashboard 7", "There is no run '7'"),
        ("Fanlane runs", "There are no runs here yet"),
        ("Fanlane login sk-typed-here", "Use :Fanlane login alone"),
        ("Fanlane undo", "no accept to undo"),
        ("Fanlane stats now", 'leave out "now"'),
    ]:
        editor.command(line)
        editor.sees(answer)

    editor.command("Fanlane message")
    editor.sees('Last message(?s:.*)leave out "now"')
    editor.type("q:Fanlane restart<CR>")
    editor.sees("Connected again")

    (user.home / "other").mkdir()
    editor.command("enew | silent cd ../other | Fanlane")
    editor.sees("No runs in this workspace yet")
    editor.command("checkhealth fanlane")
    editor.until(lambda: "OK bubblewrap" in "\n".join(editor.lines))
    assert re.search(r"OK Connected for .*/other\.", "\n".join(editor.lines))


def test_a_missing_server_names_the_fix(neovim):
    editor = neovim()
    refusal = editor.lua("return select(2, pcall(require('fanlane').setup, { key = {} }))")
    assert refusal == 'fanlane: there is no option "key". Use one of: advance, cmd, keys.'
    editor.lua("require('fanlane').setup({ cmd = { 'no-such-program', 'lsp' } })")
    editor.command("Fanlane")
    editor.sees("Cannot run no-such-program.*:help fanlane-install")
    editor.command("Fanlane run Keep these words")
    editor.sees("Cannot start yet(?s:.*)Cannot run no-such-program")
    editor.type("q:Fanlane run<CR>")
    editor.has_lines(["Keep these words"])
    editor.type("q")
    editor.command("checkhealth fanlane")
    editor.sees("ERROR The fanlane server: Cannot run no-such-program")

    editor.lua("require('fanlane').setup({ cmd = { 'false' } })")
    editor.command("set cmdheight=6 | Fanlane")
    editor.until(lambda: "The server ended with status 1" in "".join(editor.messages))


def test_help_covers_every_subcommand_and_map(neovim, tmp_path):
    shutil.copytree(PLUGIN / "doc", tmp_path / "copy/doc")
    editor = neovim()
    editor.command(f"set runtimepath+={tmp_path}/copy | helptags {tmp_path}/copy/doc | help fanlane")
    editor.sees("Quick start")
    page = (PLUGIN / "doc/fanlane.txt").read_text()

    subcommands = editor.eval("getcompletion('Fanlane ', 'cmdline')")
    assert [name for name in subcommands if not re.search(rf"\*:Fanlane-{name}\*|^  {name} ", page, re.M)] == []
    maps = {keys for keys in editor.eval("map(nvim_get_keymap('n'), 'v:val.lhs')") if "(fanlane-" in keys}
    assert maps == set(re.findall(r"<Plug>\(fanlane-[\w-]+\)", page))
    links = set(re.findall(r"\|([^|\s]+)\|", page))
    assert [link for link in links if link not in editor.lua("return vim.fn.getcompletion(..., 'help')", link)] == []


def test_the_docs_show_the_lines_that_the_tests_use():
    assert (PLUGIN / "plain.lua").read_text() in (PLUGIN.parents[1] / "docs/neovim.md").read_text()


def test_installs_as_a_package(neovim, tmp_path):
    (tmp_path / "site/pack/local/start").mkdir(parents=True)
    (tmp_path / "site/pack/local/start/fanlane").symlink_to(PLUGIN)
    editor = neovim(settings=[f"set runtimepath-={PLUGIN} packpath^={tmp_path}/site"])
    assert "quickfix" in editor.eval("getcompletion('Fanlane ', 'cmdline')")
