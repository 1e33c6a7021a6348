"""Takes pictures of every view of the Neovim plugin, light and dark, from the cells of Neovim's own screen.

usage: ./dev isolated .venv/bin/python -m tools.screenshots.neovim FOLDER [runs] [setup] [review] [talk]
"""

import contextlib
import html
import sys
import tempfile
from itertools import groupby
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.editors.neovim.neovim import Neovim
from tests.support.user import User
from tools.screenshots import neovim_review, neovim_talk
from tools.screenshots.neovim_scene import CHECK, CONFIG, FILES, SCRIPTS, TASK

SETTINGS = [
    "set termguicolors number shortmess+=I noshowcmd noruler showtabline=0",
    r"set statusline=\ %t\ %m%=%{v:lua.require'fanlane'.status()}\ ",
    "autocmd FileType c lua vim.treesitter.start()",
]
STYLE = """
main { display: inline-block; padding: 10px; font: 14.95px/18px 'DejaVu Sans Mono'; white-space: pre }
div { display: flex; height: 18px }
span { flex: none }
"""


def style_of(screen, highlight):
    attributes = screen.colours | screen.highlights[highlight]
    ink, paper = attributes["foreground"], attributes["background"]
    if attributes.get("reverse"):
        ink, paper = paper, ink
    weight = "bold" if attributes.get("bold") else "normal"
    line = "line-through" if attributes.get("strikethrough") else "underline" if attributes.get("underline") else "none"
    return f"color: #{ink:06x}; background: #{paper:06x}; font-weight: {weight}; text-decoration: {line}"


def page_of(screen):
    rows = []
    for cells in screen.cells:
        spans = []
        for highlight, run in groupby(cells, key=lambda cell: cell[1]):
            texts = [text for text, _ in run]
            style = f"{style_of(screen, highlight)}; width: {len(texts)}ch"
            spans.append(f'<span style="{style}">{html.escape("".join(texts))}</span>')
        rows.append(f"<div>{''.join(spans)}</div>")
    return f'<meta charset="utf-8"><style>{STYLE}</style><main style="{style_of(screen, 0)}">{"".join(rows)}</main>'


def views(editor):
    """Goes through the plugin as a user would, and yields each view's name."""
    editor.type("5GV9G:Fanlane run<CR>")
    editor.sees("1 attached")
    editor.type(f"{TASK}<Esc>")
    yield "task"
    editor.type("<CR>")
    for name in SCRIPTS:
        editor.sees("a agents")
        editor.type("a")
        editor.choose(f"Add {name}")
    editor.sees("Start 3 lanes")
    editor.type("o")
    editor.choose("Check command")
    editor.type(f"{CHECK}<CR>")
    editor.sees("Start 3 lanes")
    yield "confirm"
    editor.type("<CR>")
    editor.sees("Reading port.c")
    yield "running"
    editor.sees("3 done")
    editor.type("<Tab>")
    yield "dashboard"
    editor.type("<CR>")
    editor.sees("Result")
    editor.type("zt")
    yield "card"
    editor.type("<CR>gg<Tab>g?")
    yield "keys"
    editor.type("qt")
    editor.sees("^= done")
    yield "transcript"
    editor.type("qd")
    editor.sees("^@@")
    yield "diff"
    editor.type("q<Tab><Tab>T")
    editor.sees("open the file")
    yield "tests"
    editor.type("qgg<Tab>X")
    editor.sees("go ahead")
    yield "discard"
    editor.type("q")
    editor.command("checkhealth fanlane")
    editor.sees("First run")
    yield "health"


def setup_views(editor):
    editor.command("Fanlane setup")
    editor.sees("look again")
    yield "setup"
    editor.type("q:Fanlane demo<CR>")
    editor.sees("Pick: lane")
    yield "demo"


def prepare(user):
    user.commit(FILES)
    user.configure(CONFIG)


def prepare_newcomer(user):
    user.commit(FILES)
    user.sh(f"mkdir -p ~/.local/bin; ln -s '{user.program}' ~/.local/bin/")
    user.env["PATH"] += f":{user.home}/.local/bin"


def pages_of(project, files, size, prepare, views):
    with tempfile.TemporaryDirectory() as root, contextlib.ExitStack() as services:
        user = User(Path(root), project)
        if service := prepare(user):
            services.enter_context(service)
        editor = Neovim("0.12", user, *files, size=size, settings=SETTINGS)
        try:
            for name in views(editor):
                for background in ("light", "dark"):
                    editor.settle()
                    editor.lua("vim.o.background = ...; vim.cmd('colorscheme default | mode')", background)
                    yield f"neovim-{name}-{background}.png", page_of(editor.screen)
        finally:
            editor.quit()
            user.leave()


SCENES = {
    "runs": ("ports", ["port.c"], (96, 28), prepare, views),
    "setup": ("ports", ["port.c"], (96, 28), prepare_newcomer, setup_views),
    "review": ("requests", [], (112, 34), neovim_review.prepare, neovim_review.views),
    "talk": ("requests", ["requests/adapters.py"], (112, 34), neovim_talk.prepare, neovim_talk.views),
}


def main(folder, scenes):
    pages = [each for scene in scenes for each in pages_of(*SCENES[scene])]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path="/usr/bin/chromium")
        page = browser.new_page()
        for name, content in pages:
            page.set_content(content)
            page.locator("main").screenshot(path=folder / name)
        browser.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or SCENES)
