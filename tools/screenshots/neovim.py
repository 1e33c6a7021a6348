"""Takes pictures of every view of the Neovim plugin, light and dark, from the cells of Neovim's own screen.

usage: ./dev isolated .venv/bin/python -m tools.screenshots.neovim FOLDER
"""

import html
import sys
import tempfile
from itertools import groupby
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.editors.neovim.neovim import Neovim
from tests.support.user import User
from tools.screenshots.neovim_scene import CHECK, CONFIG, FILES, SCRIPTS, TASK

SIZE = (96, 28)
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
    return f"color: #{ink:06x}; background: #{paper:06x}; font-weight: {weight}"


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
    editor.sees("Task, with")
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
    editor.sees("workspace")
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
    editor.type("qX")
    editor.sees("go ahead")
    yield "discard"
    editor.type("qR")
    editor.sees("do accept")
    editor.type("]h")
    yield "review"
    editor.type("A /* mine */<Esc>do")
    editor.sees("Not done")
    yield "conflict"
    editor.type("qu:Fanlane quickfix<CR>")
    editor.sees_no("conflict")
    yield "quickfix"
    editor.type(":cclose<CR>7Gdo")
    editor.sees("overlaps")
    yield "accepted"
    editor.type("gg[h")
    editor.sees(r"^.*\+parse_port")
    yield "new-file"
    editor.command("checkhealth fanlane")
    editor.sees("Sandboxes")
    yield "health"


def main(folder):
    with tempfile.TemporaryDirectory() as root:
        user = User(Path(root), "ports")
        user.commit(FILES)
        user.configure(CONFIG)
        editor = Neovim("0.12", user, "port.c", size=SIZE, settings=SETTINGS)
        pages = {}
        try:
            for name in views(editor):
                for background in ("light", "dark"):
                    editor.settle()
                    editor.lua("vim.o.background = ...; vim.cmd('colorscheme default | mode')", background)
                    pages[f"neovim-{name}-{background}.png"] = page_of(editor.screen)
        finally:
            editor.quit()
            user.leave()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path="/usr/bin/chromium")
        page = browser.new_page()
        for name, content in pages.items():
            page.set_content(content)
            page.locator("main").screenshot(path=folder / name)
        browser.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
