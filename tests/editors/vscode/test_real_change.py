"""Whole reviews in the default style, by keyboard alone, with exact bytes at the end."""

import json
import re
from functools import partial

import pytest
from playwright.sync_api import expect

from tests.editors.release import commit_older, sources
from tests.editors.vscode.code_server import VSIX
from tests.editors.vscode.diff_editor import DiffEditor
from tests.support.user import eventually

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(900)]

SETTINGS = json.loads(VSIX.with_name("package.json").read_text())["contributes"]["configuration"]["properties"]


@pytest.fixture
def window(window):
    window.set_style(SETTINGS["fanlane.review.style"]["default"])
    return window


def review_the_pick(window, last_lane):
    expect(window.row(f"Lane {last_lane} ")).to_contain_text("done")
    window.press("Control+k")
    window.press("j")


def choose(window, label, typed=""):
    """In the list that has the focus."""
    expect(window.picker).to_be_visible()
    window.page.keyboard.type(typed)
    expect(window.picker.locator(".monaco-list-row.focused")).to_contain_text(label)
    window.press("Enter")


def test_a_real_release(window, user):
    older, newer, folder = commit_older(user)
    user.configure(f'mounts = ["{folder}"]')
    user.run(f"cp '{folder}'/*.py requests/", options=["--no-check"])
    hunks = dict(enumerate(user.hunks(), 1))
    assert len(hunks) >= 50

    def number_of(text):
        (number,) = [number for number, hunk in hunks.items() if text in hunk["new_text"]]
        return number

    build, call = number_of("__build__"), number_of("conn = self.get_connection_with_tls_context(")
    unwanted = {build} | {number for number, hunk in hunks.items() if hunk["path"] == "requests/status_codes.py"}

    review_the_pick(window, "A")
    window.on_hunk(1, "Alt+n")
    window.on_hunk(2, "Alt+u")
    window.expect_hunk(1)
    diff = DiffEditor(window)

    def is_marked_exactly(hunk):
        around = range(hunk["start"], hunk["end"] + 2)
        return diff.red_lines() & set(around) == set(around[1:-1])

    for number, hunk in hunks.items():
        window.expect_hunk(number)
        eventually(partial(is_marked_exactly, hunk), f"the red of hunk {number} is what it replaces", 15)
        window.press("Alt+j")
    first = next(number for number, hunk in hunks.items() if hunk["path"] == hunks[call]["path"])
    for number in range(1, call):
        if number <= first:  # Within a file, quick presses each count, though its text changes under them.
            window.expect_hunk(number)
        window.press("Alt+j")
    window.on_hunk(call, "Alt+a")
    taken = {hunks[call]["id"]}
    for _ in hunks:
        taken |= {need for hunk in hunks.values() if hunk["id"] in taken for need in hunk["needs"]}
    assert hunks[number_of("def _urllib3_request_context")]["id"] in taken and len(taken) < len(hunks) / 4
    window.expect_hunks(len(hunks) - len(taken))

    left = [number for number in [*range(call, len(hunks) + 1), *range(1, call)] if hunks[number]["id"] not in taken]
    for number in left:
        window.on_hunk(number, "Alt+n" if number in unwanted else "Alt+y")

    expect(window.picker).to_contain_text(re.compile(r"Save \d+ files"))
    assert sources(user.project / "requests") == older
    expect(window.tabs.filter(has_text="(review)")).to_have_count(0)
    choose(window, "Save")
    expect(window.picker.get_by_placeholder("Saved.")).to_be_visible()
    version = newer["requests/__version__.py"].replace(b"0x023203", b"0x023100").replace(b"2.32.3", b"2.31.0")
    assert sources(user.project / "requests") == newer | {
        "requests/__version__.py": version,
        "requests/status_codes.py": older["requests/status_codes.py"],
    }


GAP = "".join(f"# {number}\n" for number in range(8))
SHOP = f"def total(prices):\n    return 0\n{GAP}"


def solution(total, lane):
    return (
        f"cd mix; sed -i 's/return 0/return {total}(prices)/' shop.py; echo 'OF_{lane} = 1' >> shop.py;"
        f"sed -i 's/todo/by {lane}/' words.txt; echo 'Took the {total}.'"
    )


def test_mixing_three_rivals(window, user):
    check = "import shop\nassert shop.total([1, 2]) == 3\n"
    user.write({"mix/shop.py": SHOP, "mix/check.py": check, "mix/words.txt": "todo\n"})
    lanes = solution("len", "A"), solution("sum", "B"), solution("max", "C")
    user.run(*lanes, options=["--check", "python3 -B mix/check.py"])
    diff = DiffEditor(window)

    review_the_pick(window, "C")
    window.expect_hunk(1, "lane B")
    expect(window.sidebar).to_contain_text("Took the sum.")
    expect(diff.lens("2 alternatives").first).to_be_visible()
    for lane, total in (("A", "len"), ("C", "max"), ("B", "sum")):
        window.press("Alt+o")
        window.expect_hunk(1, f"lane {lane}")
        expect(diff.line(f"{total}(prices)")).to_be_visible()
    window.press("Alt+y")

    window.on_hunk(2, "Alt+y", "lane B")
    window.on_hunk(3, "Alt+k", "lane B")
    window.on_hunk(2, "Alt+o")
    expect(diff.line("OF_A")).to_be_visible()
    window.on_hunk(2, "Alt+b", "lane A")

    window.on_hunk(3, "Alt+m")
    choose(window, "lane C", typed="lane C (command)")
    choose(window, "Save 2 files")
    expect(window.page.locator('[id="fanlane.fanlane.mix"]')).to_contain_text("passed")
    assert user.read("mix/shop.py") == SHOP.replace("return 0", "return sum(prices)") + "OF_B = 1\nOF_A = 1\n"
    assert user.read("mix/words.txt") == "by C\n"
