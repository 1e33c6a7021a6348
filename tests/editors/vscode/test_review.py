"""Hunks in the user's own buffer."""

import itertools
import re

import pytest
from playwright.sync_api import expect

from tests.editors.vscode.window import STALE_ROW_KEYS
from tests.support.user import NUMBERS, in_a_shell, tree

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(900)]

TEN = "".join(NUMBERS.splitlines(True)[:10])


def test_preview_text_never_reaches_the_disk_and_the_thread_follows_typing_without_being_redrawn(window, user):
    user.write({"preview.txt": TEN})
    window.review(user.run("sed -i -e 's/^line 3$/proposed/' -e 's/^line 8$/other/' preview.txt"))
    drawn = window.thread("proposed").get_by_text("proposed").element_handle()

    window.type("beside\n", line=2)
    expect(window.row("Line 4")).to_be_visible()
    assert drawn.is_visible()
    removed, thread = window.line("line 3").bounding_box(), window.thread("proposed").bounding_box()
    assert removed["y"] < thread["y"] < window.line("line 4").bounding_box()["y"]
    assert window.removed.first.bounding_box()["y"] == removed["y"]
    window.save()
    typed = TEN.replace("line 2\n", "beside\nline 2\n")
    assert user.read("preview.txt") == typed

    window.lens("Reject").first.click()
    expect(window.thread("proposed")).to_have_count(0)
    window.decide("other")
    expect(window.line("other")).to_be_visible()
    window.go_to(1)
    window.press("Control+z")
    expect(window.thread("other")).to_be_visible()
    window.save()
    assert user.read("preview.txt") == typed
    assert user.hunk("proposed")["state"] == "rejected"


def test_any_order_gives_the_same_text_and_an_overlap_is_a_choice(window, user):
    orders = list(itertools.permutations(["grown", "shrunk", "added"]))
    user.write({f"order/{number}.txt": TEN for number in range(len(orders))})
    first = r"sed -i -e 's/^line 2$/grown\nmore/' -e '5,6c shrunk' -e '8a added' order/*"
    window.review(user.run(first, "sed -i 's/^line 2$/rival/' order/5.txt"))

    for number, order in enumerate(orders):
        window.open(f"order/{number}.txt")
        if number == 5:
            expect(window.lens("Alternative")).to_be_visible()
            expect(window.thread("rival").or_(window.thread("grown"))).to_be_visible()
            if window.thread("rival").is_visible():
                window.lens("Alternative").click()
        for text in order:
            if text == order[1]:
                window.type("\n" * 5)
            window.take(text)
    window.save()
    wanted = "\n" * 5 + "line 1\ngrown\nmore\nline 3\nline 4\nshrunk\nline 7\nline 8\nadded\nline 9\nline 10\n"
    assert [user.read(f"order/{number}.txt") for number in range(6)] == [wanted] * 6

    expect(window.threads).to_have_count(0)
    window.lens("Show 1 other proposal").click()
    expect(window.thread("rival")).to_contain_text("conflict")
    window.decide("rival")
    window.choose("lane's")
    expect(window.line("rival")).to_be_visible()
    window.save()
    assert user.read("order/5.txt") == wanted.replace("grown\nmore\n", "rival\n")


def test_a_keystroke_that_races_an_accept_never_misplaces_it_and_a_second_accept_does_nothing(window, user, edit_held):
    user.write({"race.txt": TEN})
    window.review(user.run("sed -i '5a raced' race.txt"))

    with edit_held(lambda: window.decide("raced")):
        window.type("\n")
        window.decide("raced")
        expect(window.line("raced")).to_have_count(0)
        assert user.hunk("raced")["state"] == "pending"
    window.expect_hunks(0)
    window.save()
    assert user.read("race.txt") == "\n" + TEN.replace("line 5\n", "line 5\nraced\n")


def test_a_key_that_waits_for_the_server_does_not_decide_the_hunk_that_the_cursor_moves_to(window, user, edit_held):
    user.write({"moved.txt": TEN})
    window.review(user.run("sed -i -e 's/^line 2$/held/' -e 's/^line 5$/meant/' -e 's/^line 8$/passed/' moved.txt"))

    with edit_held(lambda: window.decide("held")):
        window.type("typed ")
        window.go_to(5)
        window.expect_hunk(2)
        window.press("Alt+n")
        window.go_to(8)
    expect(window.toast(re.compile("cursor moved|not caught up"))).to_be_visible()
    expect(window.line("held")).to_be_visible()
    assert [user.hunk(text)["state"] for text in ("meant", "passed")] == ["pending"] * 2


def test_an_undo_does_not_overtake_a_reject_that_waits_for_the_server(window, user, edit_held):
    user.write({"overtaken.txt": TEN})
    window.review(user.run("sed -i -e 's/^line 2$/held/' -e 's/^line 5$/meant/' overtaken.txt"))

    with edit_held(lambda: window.decide("held")):
        window.go_to(5)
        window.expect_hunk(2)
        window.page.keyboard.type("typed ")
        window.press("Alt+n")
        window.press("Alt+u")
    window.expect_message("Undid a reject")
    expect(window.line("held")).to_be_visible()
    assert user.hunk("meant")["state"] != "rejected"


def test_the_server_keeps_step_with_typing_below_odd_characters(window, user):
    lines = ["😀 wide\n", "form\ffeed\n", "line\u2028separator\n", "gap\n", "target\n", "gap\n", "last\n"]
    user.write({"odd.txt": "".join(lines)})
    window.review(user.run("sed -i s/target/hit/ odd.txt"))

    for count, line in enumerate((4, 3, 2), 1):
        window.type("below\n", line)
        expect(window.row(f"Line {5 + count}")).to_be_visible()
    window.go_to(10)
    window.press("Shift+End")
    window.page.keyboard.type("final")
    window.decide("hit")
    expect(window.line("hit")).to_be_visible()
    window.save()
    assert user.read("odd.txt") == "below\n".join(lines[:4]) + "hit\ngap\nfinal\n"


def test_every_kind_of_change_is_listed_reachable_by_key_and_accepted_beside_unsaved_work(window, user):
    user.commit({"kinds/closed.txt": "a\nb\n", "kinds/gone.txt": "gone\n", "kinds/old.txt": TEN}, "kinds")
    window.review(
        user.run(
            "cd kinds; mkdir new; echo fresh > new/file.txt; : > empty.txt; printf '\\211PNG\\0' > image.png;"
            "rm gone.txt; mv old.txt renamed.txt; sed -i s/b/B/ closed.txt"
        )
    )
    window.expect_hunks(6)
    window.expect_editor("closed.txt")
    for number, name in enumerate(("empty.txt", "gone.txt", "image.png", "file.txt", "renamed.txt"), 1):
        window.on_hunk(number, "Alt+j")
        expect(window.tab).to_contain_text(name)
    window.on_hunk(6, "Alt+k")
    expect(window.line("fresh")).to_be_visible()
    window.on_hunk(5, "Alt+y")
    window.expect_editor("renamed.txt.diff")
    assert user.read("kinds/new/file.txt") == "fresh\n"

    window.open("kinds/old.txt")
    window.type("mine\n")
    window.accept_lane()
    window.expect_hunks(0)
    expect(window.unsaved_badge.first).to_be_visible()
    window.save()
    assert {name: entry and entry[1] for name, entry in tree(user.project / "kinds").items()} == {
        "closed.txt": b"a\nB\n",
        "empty.txt": b"",
        "image.png": b"\x89PNG\0",
        "new": None,
        "new/file.txt": b"fresh\n",
        "renamed.txt": f"mine\n{TEN}".encode(),
    }


def test_a_file_is_decided_at_once_and_an_accept_on_disk_can_be_undone(window, user):
    user.write({"at_once/a.txt": TEN, "at_once/b.txt": TEN})
    window.review(user.run("sed -i -e 2d -e 's/^line 6$/six/' at_once/*"))
    window.click_on_row(window.sidebar.get_by_role("treeitem").filter(has_text="a.txt"), "Reject File")
    window.expect_hunks(2)
    rows = window.sidebar.get_by_role("treeitem")
    window.click_on_row(rows.filter(has_text="b.txt"), "Accept File")
    window.expect_hunks(0)
    assert user.read("at_once/b.txt") == TEN.replace("line 2\n", "").replace("line 6", "six")
    window.palette("Fanlane: Undo Last Accept")
    window.expect_hunks(2)
    assert [user.read("at_once/a.txt"), user.read("at_once/b.txt")] == [TEN, TEN]


def test_accept_file_asks_which_lane_and_a_refused_undo_offers_a_way_on(window, user):
    user.write({"rivals.txt": TEN})
    window.review(user.run(*(f"sed -i 's/^line {row}$/rival {row}/' rivals.txt" for row in (2, 4, 6, 8))))
    window.press("Alt+Shift+y")
    expect(window.toast("differ")).to_be_visible()
    window.pick("Take lane C (done, 1 hunk)")
    expect(window.line("rival 6")).to_be_visible()
    window.take("rival 2")
    window.type("edited ", line=2)
    window.palette("Fanlane: Undo Last Accept")
    expect(window.toast("later edits")).to_be_visible()
    window.pick("Drop it from the log")
    expect(window.toast("Dropped")).to_be_visible()
    window.save()
    assert user.read("rivals.txt") == TEN.replace("line 6", "rival 6").replace("line 2", "edited rival 2")


@pytest.mark.parametrize("command", STALE_ROW_KEYS)
def test_a_click_on_a_row_that_is_being_redrawn_decides_nothing_else_instead(window, user, command):
    user.write({"cursor.txt": TEN})
    window.review(user.run("sed -i 's/^line 3$/unmeant/' cursor.txt"))
    window.expect_line(3)

    window.press(STALE_ROW_KEYS[command])
    expect(window.toast("Click again")).to_be_visible()
    assert user.hunk("unmeant")["state"] == "pending"

    window.on_hunk(1, "Alt+y")
    expect(window.line("unmeant")).to_be_visible()
    expect(window.picker).to_contain_text("Save 1 file")


def test_a_secret_is_held_until_the_user_agrees_and_the_quick_fix_asks_too(window, user):
    user.write({"client.txt": TEN})
    window.review(user.run("sed -i '3i token = ghp_'$(printf %s aB3dE6gH9jK2mN5pQ8 sT1vW4yZ7bC0eF3hJ6) client.txt"))
    window.decide("ghp_")
    expect(window.toast("secret").get_by_role("button", name="Accept it all the same")).to_be_visible()
    expect(window.unsaved).to_have_count(0)

    window.go_to(3)
    window.quick_fix("Accept hunk")
    expect(window.dialog).to_contain_text("secret")
    window.confirm()
    expect(window.line("ghp_")).to_be_visible()
    window.save()
    assert "ghp_" in user.read("client.txt")


def test_nothing_is_hidden_in_a_thread_and_a_lanes_diff_follows_its_shell(window, user):
    user.write({"sly.txt": "x = 1\n"})
    window.review(user.run(r"printf 'x = 2%2100s; hidden()\nis\342\200\213admin\n' '' > sly.txt"))
    for text in ("2,100 blanks …]; hidden()", r"is\u200badmin", "Has invisible characters"):
        expect(window.threads).to_contain_text(text)

    window.palette("Fanlane: Show Lane's Diff")
    diff = window.page.locator(".multiDiffEditor")
    expect(diff).to_contain_text("hidden()")
    for script, text in (("echo later > sly.txt", "later"), ("echo further > added.txt", "further")):
        in_a_shell(user, "A", script)
        expect(diff).to_contain_text(text)
    expect(window.tabs.filter(has_text="Lane A")).to_have_count(1)
