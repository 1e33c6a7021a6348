"""Diffs that follow a lane at work, and diffs' tabs after a reload."""

import contextlib
import re

import pytest
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError
from playwright.sync_api import expect

from tests.editors.vscode.diff_editor import DiffEditor, spaced
from tests.editors.vscode.window import appears
from tests.support.user import NUMBERS, eventually

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(900)]


def test_a_live_diff_follows_the_lane_across_a_reload_and_offers_hunks_at_its_end(window, user):
    signals = user.root / "signals"
    signals.mkdir()
    user.configure(f'mounts = ["{signals}"]')
    user.write({"live/a.txt": NUMBERS})
    steps = ["sed -i 's/^line 2$/first/' a.txt", "sed -i s/first/second/ a.txt", "echo added > b.txt", "echo 3 > c.txt"]
    script = "".join(f"{step}; until [ -e {signals}/{at} ]; do sleep 0.2; done; " for at, step in enumerate(steps))
    user.run(f"cd live; {script}", options=["--detach"])
    diff, status = DiffEditor(window), window.page.locator('[id="fanlane.fanlane.live"]')

    expect(window.row("Lane A ").first).to_contain_text("running")
    window.palette("Fanlane: Show Lane's Diff")
    diff.line("first").click()
    expect(window.tab).to_contain_text("live (1 file)")
    # The key is bound only once the extension has heard where the cursor is.
    eventually(lambda: window.press("Alt+y") or appears(window.toast("This diff is live")), "the key is refused")
    (signals / "0").touch()
    expect(diff.line("second")).to_be_visible()
    expect(status).to_contain_text("Live diff")
    expect(diff.lens("Accept")).to_have_count(0)

    window.reload()
    expect(diff.line("second")).to_be_visible()
    (signals / "1").touch()
    expect(diff.line("added")).to_be_visible()
    expect(window.tabs).to_have_text([re.compile(r"live \(2 files\)")])

    window.palette("View: New Editor Group to the Right")
    expect(window.page.locator(".editor-group-container.active.empty")).to_be_visible()
    (signals / "2").touch()
    expect(status).to_contain_text("Click in the diff")
    expect(window.page.locator(".editor-group-container.active.empty")).to_be_visible()
    window.palette("View: Close Editor Group")
    expect(window.tabs).to_have_text([re.compile(r"live \(3 files\)")])

    (signals / "3").touch()
    expect(window.tabs).to_have_text([re.compile(r"(?<!live) \(3 files\)")])
    expect(status).to_have_count(0)
    expect(diff.lens("Accept")).to_have_count(3)
    diff.click("Accept")
    eventually(lambda: user.read("live/a.txt") == NUMBERS.replace("line 2\n", "second\n"), "the hunk is written")


@pytest.fixture
def pin(window):
    """Each tab of a review takes the place of the last, unless that is pinned."""
    pinned = window.tabs.and_(window.page.locator(".sticky"))

    def toggle(title, by):
        count = pinned.count()
        expect(window.tab).to_contain_text(title)
        window.press("Control+k")
        window.press("Shift+Enter")
        expect(pinned).to_have_count(count + by)

    yield lambda title: toggle(title, 1)
    while pinned.count():
        pinned.first.click()
        toggle("", -1)


def test_the_tabs_of_a_review_and_of_a_lanes_diff_still_decide_after_a_reload(window, user, pin):
    window.set_style("diff")
    user.write({"kept/a.txt": NUMBERS})
    run = user.run("cd kept; sed -i -e 's/^line 2$/one/' -e 's/^line 9$/two/' a.txt; echo new > b.txt")
    diff = DiffEditor(window)

    expect(window.row("Lane A ")).to_contain_text("done")
    window.palette("Fanlane: Show Lane's Diff")
    expect(diff.lens("Accept").first).to_be_visible()  # The tab takes the focus once it has loaded.
    pin("2 files")
    window.review(run)
    pin("a.txt (review)")
    window.on_hunk(1, "Alt+k")
    window.expect_hunk(3)

    window.reload()
    expect(window.line("new")).to_be_visible()
    expect(window.lens("Accept 3 of 3")).to_be_visible()
    # The files load in any order. Only the first hunk of a.txt has a row with both lenses.
    first = diff.lenses.filter(has_text=spaced("Reject file"))
    window.tabs.filter(has_text="Lane A").click()

    def is_rejected():
        """The tab is opened again if one of its files came too early, and a click can go with it."""
        with contextlib.suppress(PlaywrightTimeoutError):
            first.locator("a").filter(has_text=re.compile(r"Reject\s*$")).click(timeout=5000)
        return appears(diff.lens("Rejected"), seconds=20)

    eventually(is_rejected, "the lane's diff has lenses that decide")
    window.tabs.filter(has_text="(review)").click()
    diff.line("two").click()
    window.expect_hunk(2)
    window.press("Alt+y")
    window.on_hunk(3, "Alt+y")
    expect(window.picker).to_be_visible()
    window.press("Escape")
    window.save()
    assert (user.read("kept/a.txt"), user.read("kept/b.txt")) == (NUMBERS.replace("line 9", "two"), "new\n")
