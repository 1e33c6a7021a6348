"""Accepting part of a hunk, an edited hunk, or a hunk without what it needs."""

from tests.editors.neovim.neovim import STATUS
from tests.editors.neovim.test_real_change import GAP
from tests.editors.neovim.test_review import reviewing


def test_some_lines_and_edited_text_of_a_crlf_file(neovim, user):
    user.commit({"a.txt": b"top\r\none\r\ntwo\r\nmiddle\r\nkept\r\nmore\r\nlast\r\n"})
    user.run(r"sed -i -e s/one/1/ -e s/two/2/ -e 's/kept/kept\r\nx\r\ny\r\nz/' -e s/last/end/ a.txt")
    editor = reviewing(neovim, "a.txt", advance=True)

    editor.type("jV:Fanlane lines<CR>")
    editor.has_lines(["top", "one", "2", "middle", "kept", "more", "last"])
    editor.sees(r"^▸.*the rest.*\n- one\n\+ 1\n  2")
    editor.type("dx")
    editor.sees(r"^▸ +2 of 3")

    editor.type("dpxjjx")
    editor.sees(r"^\+✓x\n\+ y\n\+✓z")
    editor.type("do")
    editor.has_lines(["top", "one", "2", "middle", "kept", "x", "z", "more", "last"])
    editor.settle()

    editor.type("Gdr")
    editor.has_lines(["end"])
    editor.type("A é<CR>mine<Esc><C-w>pA!<Esc><C-w>p:w<CR>")
    editor.sees("Not done|Nothing was")
    editor.type("<Esc>:q<CR>u")
    editor.sees_no("conflict")
    editor.type("Gdr")
    editor.has_lines(["end é", "mine"])
    editor.command("wq")
    editor.sees_no("accepts this text")
    editor.save()
    assert user.read("a.txt") == "top\r\none\r\n2\r\nmiddle\r\nkept\r\nx\r\nz\r\nmore\r\nend é\r\nmine\r\n"


def test_a_hunk_alone_leads_to_its_need_and_the_warning_has_a_fix(neovim, user):
    before = {"app.py": f"import sys\n{GAP}def show(s):\n    return s\n", "text.py": "import os\n"}
    user.commit(before)
    user.run(
        r"printf 'def tidy(s):\n    pass\n' >> text.py;"
        "sed -i -e '1a from text import tidy' -e 's/return s/return tidy(s)/' app.py"
    )
    editor = reviewing(neovim, "app.py", settings=[STATUS], advance=True)

    editor.type("]h")
    editor.sees(r"needs +tidy \(hunk 1\)")
    editor.type("do")
    editor.is_at("app.py", 1)
    editor.sees(r"needs +tidy \(hunk 3 in text\.py\)(?s:.*)^app\.py .*lacks 1 hunk")

    warning = editor.until(lambda: editor.lua("return vim.diagnostic.get(0)[1]"), "a warning")
    assert "tidy" in warning["message"]
    editor.type(f"{warning['lnum'] + 1}G0{warning['col'] + 1}|gra")
    editor.choose(".*need")
    editor.until(lambda: "def tidy" in user.read("text.py"))
    editor.sees("No hunk is left")
    editor.type("q")
    editor.sees_no("lacks")
    assert editor.lines[1] == "from text import tidy"
    editor.until(lambda: not editor.lua("return vim.diagnostic.get(0)"), "the warning is gone")
