"""Review in VS Code's own diff editors and previews."""

import base64
import json
import re
import shlex

import pytest
from playwright.sync_api import expect

from tests.editors.vscode.diff_editor import DiffEditor, spaced
from tests.support.user import NUMBERS, eventually

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(900)]

# One pixel each.
RED, BLUE = (
    base64.b64decode(f"iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42m{rest}AAAABJRU5ErkJggg==")
    for rest in ("P8z8DwHwAFBQIAX8jx0g", "NkYPhfDwAChwGA60e6kg")
)


def writes(name, content):
    encoded = base64.b64encode(content if isinstance(content, bytes) else content.encode()).decode()
    return f"echo {encoded} | base64 -d > {shlex.quote(name)};"


def test_twelve_hunks_fit_and_a_change_of_blanks_alone_is_shown(window, user):
    window.set_style("diff")
    user.write({"dozen.py": "".join(f"limit_{number} = {number}\n" for number in range(1, 40))})
    window.review(user.run("sed -i -e '1~3s/ = / = 10 + /' -e '37s/.*/  limit_37 = 37/' dozen.py"))
    diff = DiffEditor(window)

    expect(diff.lens("Accept 1 of 13")).to_be_visible()
    expect(diff.line("10 + ")).to_have_count(12)
    for line in diff.line("10 + ").all():
        expect(line).to_be_in_viewport()
    expect(diff.root.locator(".char-insert")).to_have_count(13)
    expect(diff.lens("Changes only whitespace")).to_be_attached()


def test_the_diff_follows_typing_and_decisions_and_takes_selected_lines(window, user):
    window.set_style("diff")
    crlf = NUMBERS.replace("\n", "\r\n")
    user.write({"typed.txt": crlf})
    edits = r"-e '3s/.*/first\r\nsecond\r\nthird\r/' -e 9d -e 's/line 15/theirs/' -e 's/line 21/clicked/'"
    window.review(user.run(f"sed -i {edits} typed.txt"))
    diff = DiffEditor(window)

    window.on_hunk(1, "Shift+ArrowDown")
    window.press("Alt+x")
    expect(window.unsaved).to_have_count(1)
    window.on_hunk(1, "Alt+n")
    window.on_hunk(2, "Alt+y")
    window.expect_hunk(3)
    expect(diff.old_line("line 9")).to_have_count(0)
    window.press("Control+z")
    window.expect_hunk(2)
    expect(diff.old_line("line 9")).to_be_visible()

    window.press("Alt+j")
    window.on_hunk(3, "Enter")
    window.expect_editor("typed.txt")
    window.expect_line(15)
    window.page.keyboard.type("mine ")
    window.press("Alt+y")
    diff.expect_file("typed.txt")
    expect(diff.lens("conflict").first).to_be_visible()
    expect(diff.root).to_contain_text(spaced("mine line 15"))
    expect(diff.line("theirs")).to_be_visible()

    window.expect_hunk(3)
    diff.click("Accept 4 of 4")
    window.expect_hunks(2)
    window.press("Control+s")
    expect(window.unsaved).to_have_count(0)
    wanted = crlf.replace("line 3\r", "first\r").replace("line 15", "mine line 15").replace("line 21", "clicked")
    assert user.read("typed.txt") == wanted
    expect(window.tabs).to_have_count(2)


def notebook(*cells, **metadata):
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": metadata, "cells": cells}, indent=1)


def test_a_notebooks_metadata_is_shown_and_as_text_it_is_no_notebook(window, user):
    cell = {"cell_type": "code", "metadata": {}, "source": "plot()", "execution_count": None, "outputs": []}
    user.write({"meta/a.ipynb": notebook(cell, kernelspec={"name": "mine"}), "meta/b.ipynb": notebook(cell)})
    tagged = notebook(cell | {"metadata": {"tags": ["skip"]}}, kernelspec={"name": "theirs"})
    window.review(user.run(writes("meta/a.ipynb", tagged) + writes("meta/b.ipynb", notebook(cell).replace(" ", "  "))))

    cells = window.page.locator(".notebook-text-diff-editor")
    for text in ('kernelspec.name: "mine"', 'kernelspec.name: "theirs"', 'cell 1 metadata.tags: ["skip"]'):
        expect(cells).to_contain_text(spaced(text))
    window.on_hunk(1, "Alt+y")
    window.expect_hunk(2)
    expect(DiffEditor(window).line('"nbformat"')).to_be_visible()
    assert user.read("meta/a.ipynb") == tagged


def test_whole_files_are_shown_as_themselves_and_a_notebook_does_not_act(window, user):
    picture = "<img src='/pixel.png' class='fetched'>"
    html = f"{picture}<script>document.body.classList.add('ran')</script>"
    output = {"output_type": "display_data", "metadata": {}, "data": {"text/html": html}}
    book = notebook(
        {"cell_type": "markdown", "metadata": {}, "source": "# Findings"},
        {"cell_type": "markdown", "metadata": {}, "source": picture},
        {"cell_type": "code", "metadata": {}, "source": "plot()", "execution_count": 1, "outputs": [output]},
    )
    lock = "".join(f'[[package]]\nname = "p{number}"\nversion = "1.0"\n' for number in range(9))
    user.write({"whole/b.py": "def gone(): ...\n", "whole/c.png": RED, "whole/uv.lock": lock})
    script = writes("a.py", "import os\n") + writes("c.png", BLUE) + writes("d.ipynb", book)
    window.review(user.run(f"cd whole; {script} rm b.py; sed -i s/1.0/2.0/ uv.lock"))
    frames = window.page.locator("iframe.webview.ready:visible")

    def frame(index):
        return frames.nth(index).content_frame.locator("#active-frame").content_frame

    expect(window.editor).to_have_attribute("data-uri", re.compile(r"a\.py\?"))
    expect(window.page.locator('[id="status.editor.mode"]')).to_contain_text("Python")
    expect(window.editor.locator(".view-line").first).to_have_text(spaced("import os"))
    window.on_hunk(1, "Alt+y")
    expect(window.line("def gone")).to_be_visible()
    window.lens("Reject").click()

    window.expect_hunk(3)
    for index in (0, 1):
        expect(frame(index).locator("img")).to_have_js_property("naturalWidth", 1)
    window.page.locator(".editor-actions").get_by_role("button", name="Accept Hunk").click()

    window.expect_hunk(4)
    expect(frames).to_have_count(1)
    expect(frame(0).get_by_role("heading", name="Findings")).to_be_visible()
    expect(frame(0).locator("body")).to_contain_text("<script>")
    expect(frame(0).locator(".fetched, .ran")).to_have_count(0)
    window.press("Alt+y")

    expect(DiffEditor(window).root.locator(".char-insert")).to_have_count(9)
    expect(window.tabs).to_have_count(1)
    window.on_hunk(5, "Alt+y")
    window.expect_hunks(0)
    names = ("a.py", "b.py", "c.png", "d.ipynb", "uv.lock")
    assert [(user.project / "whole" / name).read_bytes() for name in names] == [
        b"import os\n",
        b"def gone(): ...\n",
        BLUE,
        book.encode(),
        lock.replace("1.0", "2.0").encode(),
    ]

    # The control: once it is the user's own, VS Code does both.
    expect(window.picker).to_contain_text("Stop reviewing")
    window.press("Escape")
    window.press("Control+p")
    window.picker.locator("input[type=text]").fill(str(user.project / "whole/d.ipynb"))
    window.picker.get_by_text("d.ipynb", exact=True).first.click()
    expect(frame(0).locator("body.ran .fetched").first).to_be_attached()


def test_a_lanes_diff_decides_hunks_and_files_and_two_lanes_are_seen_side_by_side(window, user):
    user.write({"many/a.txt": NUMBERS, "many/b.txt": "b\n"})
    first = r"sed -i -e 's/^line 2$/one\nmore/' -e 's/^line 9$/two/' -e 's/^line 16$/three/' many/a.txt"
    user.run(f"{first}; echo new > many/c.txt", f"{first}; echo other > many/b.txt")
    expect(window.row("Lane B ")).to_contain_text("done")
    window.palette("Fanlane: Show Lane's Diff")
    window.pick("A ")
    diff = DiffEditor(window)

    diff.click("Reject")
    expect(diff.lens("Rejected")).to_be_visible()
    diff.line("three").click()
    window.press("Alt+y")
    expect(diff.lens("Accepted")).to_have_count(1)
    assert user.read("many/a.txt") == NUMBERS.replace("line 16", "three")
    window.press("Alt+Shift+y")
    expect(diff.lens("Accepted")).to_have_count(2)
    assert user.read("many/a.txt") == NUMBERS.replace("line 16", "three").replace("line 9", "two")
    diff.click("Accept file")
    eventually((user.project / "many/c.txt").exists, "the new file is written")

    window.palette("Fanlane: Show Two Lanes Side by Side…")
    window.pick("A ")
    expect(window.tab).to_contain_text(re.compile(r"Lane A .*↔ Lane B .*2 files"))
    expect(diff.root.locator(".editor.original .view-line").filter(has_text="new")).to_be_visible()
    expect(diff.line("other")).to_be_visible()
    expect(window.page.locator(".monaco-diff-editor.side-by-side:visible").first).to_be_visible()
