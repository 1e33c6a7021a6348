"""A review in the user's own files, by keyboard alone."""

import re

import pytest
from playwright.sync_api import expect

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(900)]


def review_the_pick(window, run):
    expect(window.row(f"Lane {run['lanes'][-1]['id']} ")).to_contain_text("done")
    window.clear_notifications()
    window.press("Control+k")
    window.press("j")


def test_small_edits_are_drawn_in_their_lines_and_no_key_decides_what_was_not_seen(window, user):
    small = "def send():\n" + "".join(f"    post('😀 {number}', verify=True)\n    pass\n" for number in range(12))
    user.write({"small/a.py": small, "small/b.py": "total = count + 1\n"})
    run = user.run("sed -i -e s/verify/strict/ -e s/count/size/ small/*; echo Renamed two names.")
    review_the_pick(window, run)

    window.expect_hunk(1)
    expect(window.sidebar).to_contain_text(re.compile("Lane A.*not tested.*Renamed two names."))
    expect(window.lens("Accept 12 of 13")).to_be_in_viewport()
    assert window.ghosts() == ["strict", "◀ 1 of 13", *["strict"] * 11]
    struck = window.line("😀 0").locator('[class*="TextEditorDecorationType"]', has_text=re.compile("."))
    expect(struck).to_have_text("verify")
    expect(window.threads).to_have_count(0)
    expect(window.unsaved).to_have_count(0)

    window.press("Alt+y")
    window.press("Alt+y")
    window.on_hunk(2, "Alt+n")
    window.expect_hunk(3)
    expect(window.sidebar.locator(".monaco-list-row.selected").last).to_contain_text(re.compile("send.*→ strict"))
    assert [each["state"] for each in user.hunks() if each["start"] in (3, 5)] == ["rejected", "pending"]
    window.press("Alt+u")
    window.on_hunk(2, "Alt+Shift+y")

    window.expect_editor("small/b.py")
    window.on_hunk(13, "Alt+y")
    window.choose("Save 2 files")
    expect(window.picker).to_contain_text("Stop reviewing")
    assert [user.read("small/a.py"), user.read("small/b.py")] == [
        small.replace("verify", "strict"),
        "total = size + 1\n",
    ]


def test_a_hunk_is_taken_alone_or_with_its_needs_and_three_lanes_are_mixed(window, user):
    program = "import sys\n\n\ndef first():\n    return 1\n\n\ndef second():\n    return 2\n"
    user.write({"mix/app.py": program, "mix/notes.txt": "one\ntwo\n"})
    run = user.run(
        "cd mix; sed -i -e '1i import os' -e '3i import re' -e 's/return 1/print(os.sep, 11)/' "
        "-e 's/return 2/print(re.I, 22)/' app.py; echo from A >> notes.txt",
        "echo from B >> mix/notes.txt",
        "echo from C > mix/notes.txt",
    )
    review_the_pick(window, run)
    window.choose("Lane A")
    window.on_hunk(1, "Alt+j")
    window.on_hunk(2, "Alt+j")

    expect(window.lens("needs os")).to_be_visible()
    window.on_hunk(3, "Alt+y")
    window.expect_hunk(1)
    lacks = window.page.locator('[id="fanlane.fanlane.lacks"]')
    expect(lacks).to_contain_text("lacks 1 hunk")
    assert window.thread("import os").bounding_box()["y"] < window.line("import sys").bounding_box()["y"]
    window.go_to(5)
    expect(window.editor.locator(".squiggly-warning")).to_be_visible()
    window.quick_fix("Accept what it needs")
    expect(lacks).to_be_hidden()

    window.press("Alt+j")
    window.on_hunk(4, "Alt+a")
    window.on_hunk(5, "Alt+o")
    window.on_hunk(None, "Alt+b", saying="lane B")
    expect(window.dialog).to_contain_text("from A")
    window.press("Enter")
    expect(window.picker.locator("input[type=text]")).to_have_attribute("placeholder", re.compile("none of lane A"))
    window.choose("Save 2 files")
    expect(window.picker).to_contain_text("Stop reviewing")
    window.press("Escape")
    assert sorted(user.read("mix/notes.txt").splitlines()) == ["from A", "from B", "one", "two"]
    wanted = program.replace("return 1", "print(os.sep, 11)").replace("return 2", "print(re.I, 22)")
    assert user.read("mix/app.py") == "import os\n" + wanted.replace("\n\n\n", "\n\nimport re\n\n", 1)

    window.palette("Fanlane: Take This File from Lane…")
    window.choose("lane C (")
    expect(window.line("from C")).to_be_visible()
    window.expect_hunks(2)
    window.save()
    assert user.read("mix/notes.txt") == "from C\n"


def test_some_lines_of_a_hunk_are_taken_and_another_is_edited_first_without_losing_the_text(window, user):
    user.write({"adjust.txt": "top\r\nold\r\nmiddle\r\nlast\r\n"})
    window.review(user.run(r"sed -i -e '1a wanted\r\nunwanted\r' -e 's/last/café/' adjust.txt"))

    window.on_hunk(1, "Alt+x")
    expect(window.picker).to_contain_text("+ wanted")
    for key in ("ArrowDown", "Space"):
        window.press(key)
    expect(window.picker).to_contain_text("1 Selected")
    window.press("Enter")
    expect(window.line("wanted")).to_be_visible()
    window.on_hunk(1, "Alt+n", saying="the rest")

    window.on_hunk(2, "Alt+m")
    window.choose("Edit it")
    scratch = window.page.locator('.monaco-editor[data-uri^="fanlane-edit"]')
    expect(scratch).to_contain_text("café")
    expect(scratch).to_have_class(re.compile(r"\bfocused\b"))
    secret = "ghp_aB3dE6gH9jK2mN5pQ8" + "sT1vW4yZ7bC0eF3hJ6"
    window.page.keyboard.insert_text(f"{secret} ")
    window.on_hunk(2, "Alt+y")
    expect(window.picker).to_contain_text("all the same")
    window.press("Escape")
    expect(scratch).to_contain_text(secret)
    window.press("Shift+Home")
    window.page.keyboard.type("my ")
    window.on_hunk(2, "Alt+y")
    window.choose("Save 1 file")
    expect(scratch).to_have_count(0)
    expect(window.picker.get_by_placeholder("Saved.")).to_be_visible()
    assert user.read("adjust.txt") == "top\r\nwanted\r\nold\r\nmiddle\r\nmy café\r\n"
