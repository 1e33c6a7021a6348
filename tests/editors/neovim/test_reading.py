"""How hunks are drawn, and that no key decides one that has not been on the screen."""

import json
from pathlib import Path

from tests.editors.neovim.test_files import PNG
from tests.editors.neovim.test_review import reviewing
from tests.support.user import NUMBERS


def look(editor, line, word):
    """How a word is drawn, in the first row of the screen that holds `line`."""
    screen = editor.screen
    row = next(cells for cells, text in zip(screen.cells, screen.lines, strict=True) if line in text)
    column = next(at for at in range(len(row)) if "".join(text for text, _ in row[at:]).startswith(word))
    return column, screen.highlights[row[column][1]]


def test_words_are_marked_and_added_lines_line_up_in_colour(neovim, user):
    user.commit({"a.py": 'def f():\n\tsend("😀", verify)\n\tpass\n\treturn first(one, "text")\n'})
    user.run(r"sed -i -e s/verify/verify_ssl/ -e 's/return first.*/ready()\n\treturn second(one, \x22text\x22)/' a.py")
    editor = reviewing(neovim, "a.py", settings=["set number nowrap tabstop=4 termguicolors"])

    editor.sees(r'^~ +2 +send\("😀", verifyverify_ssl\)')
    assert look(editor, "send", "verifyv")[1]["strikethrough"]
    assert "strikethrough" not in look(editor, "send", "verify_ssl")[1] | look(editor, "send", ", v")[1]
    quiet = look(editor, "second", "one")[1]["background"]
    editor.type("]h")
    editor.sees("2 of 2")
    assert look(editor, "second", "one")[1]["background"] != quiet
    for line in ("first", "second"):
        assert look(editor, line, line)[1]["background"] != look(editor, line, "one")[1]["background"]
    colours = {look(editor, line, word)[1].get("foreground") for line in ("first", "second") for word in ["text"]}
    assert len(colours - {None, look(editor, "second", "one")[1].get("foreground")}) == len(colours) == 1

    column = look(editor, "first", "return")[0]
    assert look(editor, "second", "return")[0] == column
    editor.type("$3zl")
    editor.until(lambda: look(editor, "second", "return")[0] == look(editor, "first", "return")[0] == column - 3)


def test_a_key_decides_only_what_has_been_in_sight(neovim, user):
    user.commit({"a.txt": NUMBERS})
    user.run(
        r"sed -i -e 1s/line/one/ -e 3s/line/three/ -e '14s/.*/a\nb\nc\nd/' a.txt; seq 450 >> a.txt; echo new > b.txt"
    )
    editor = reviewing(neovim, "a.txt", size=(100, 20), advance=True)

    editor.type("do..")
    editor.sees("2 of 5")
    editor.settle()
    assert editor.lines[:3] == ["one 1", "line 2", "line 3"]

    editor.type("14Gdo")
    editor.sees(r"^\+ d(?s:.*)Nothing was decided")
    editor.type(".")
    editor.sees(r"4 of 5(?s:.*)^\+ 1$")
    editor.type("do")
    editor.sees("Not accepted yet")
    editor.type("]hdo")
    editor.sees(r"^\+ new")
    editor.settle()
    assert (editor.eval("getbufline('a.txt', '$')"), user.hunk("new")["state"]) == (["line 30"], "pending")

    editor.type("[hG")
    editor.sees(r"^\+ 450")
    editor.type("do")
    editor.sees("5 of 5")
    editor.type("dm")
    editor.choose("Reject it")
    editor.sees("2 of 5")
    assert editor.lines[-1] == "450"


def test_new_files_images_notebooks_and_lock_files(neovim, user):
    def notebook(source):
        return json.dumps({"cells": [{"cell_type": "code", "source": [source], "outputs": []}]}, indent=1)

    user.commit({"d.ipynb": notebook("total = 1"), "uv.lock": NUMBERS})
    user.run(
        r"printf '# vim: shiftwidth=7\nimport os\n' > a.py; printf '\211PNG\r\n\032\n\0\0' > b.png;"
        r"printf '<html>\0' > c.png; sed -i s/1/2/ d.ipynb; sed -i 's/line 2/other 2/' uv.lock"
    )
    editor = reviewing(neovim, settings=["autocmd FileType python let g:has_run = 1"], advance=True)
    editor.lua("vim.ui.open = function(path) _G.opened = path end")

    editor.sees(r"^\+ import os")
    assert editor.eval("[&filetype, &syntax, &shiftwidth, exists('g:has_run')]") == ["python", "python", 8, 0]
    editor.type("]h")
    editor.sees("PNG image, 10 bytes")
    editor.type("<CR>")
    assert Path(editor.until(lambda: editor.lua("return _G.opened"))).read_bytes() == PNG
    editor.type("]h")
    editor.sees(r"c\.png.*do accept")
    assert "<CR> open" not in editor.screen.text
    editor.type("]h")
    editor.sees(r"\[code cell\]\n- +total = 1\n\+ +total = 2")
    editor.type("]h")
    editor.sees(r"5 of 5.*lock file.*\n.*uv\.lock\n~")
    editor.type("<CR>")
    editor.sees(r"^ *\+other 2$")
