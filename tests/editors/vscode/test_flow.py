"""From writing the task to the saved bytes."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.agents import agents_path
from tests.support.model_api import ModelApi
from tests.support.user import NUMBERS, eventually, tree

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(900)]

TICKING = "i=0; while :; do i=$((i+1)); echo tick $i; sleep 0.3; done"
TWO_AGENTS = """
lanes = ["first", "second"]

[agents.first]
command = '''
echo "asked: $FANLANE_TASK"
sed -i -e 's/^line 2$/both/' -e 's/^line 6$/first six/' -e 's/^line 10$/first ten/' flow.txt
'''

[agents.second]
command = '''
sed -i -e 's/^line 2$/both/' -e 's/^line 6$/second six/' flow.txt
'''
"""


def write_task(window, text):
    window.press("Control+k")
    window.press("a")
    page = window.webview()
    expect(page.get_by_label("Task")).to_be_focused()
    window.page.keyboard.type(text)
    return page


def start(window, page, lanes):
    window.press("Control+Enter")
    expect(page.get_by_role("button", name=f"Start {lanes} lane")).to_be_enabled()
    window.press("Control+Enter")
    expect(window.tab).to_contain_text("Lanes")


def test_start_watch_type_take_from_two_lanes_undo_reload_and_save(code, window, user):
    user.configure(TWO_AGENTS)
    user.write({"flow.txt": NUMBERS})
    window.open("flow.txt")
    window.go_to(6)
    window.press("Shift+End")

    page = write_task(window, "Reword it.\nKeep it short.")
    expect(page.locator(".context")).to_contain_text("flow.txt, line 6")
    start(window, page, lanes=2)
    expect(window.row("Lane B second")).to_contain_text("done")
    expect(window.row("Lane A first")).to_contain_text("done")
    window.row("Lane A first").click(position={"x": 60, "y": 10})
    for asked in ("Reword it.", "Keep it short.", "line 6"):
        expect(window.line(asked).first).to_be_visible()

    window.review(user.status())
    window.clear_notifications()
    expect(window.thread("both")).to_have_count(1)
    expect(window.thread("both")).to_contain_text("first, second")
    window.type("mine\n")
    window.press("Alt+j")
    window.expect_line(3)
    window.on_hunk(1, "Alt+y")
    window.expect_line(7)
    expect(window.line("both")).to_be_visible()
    expect(window.lens("Alternative 1 of 2")).to_be_visible()
    if not window.thread("second six").is_visible():
        window.on_hunk(2, "Alt+o")
    window.take("second six")
    window.take("first ten")
    assert user.read("flow.txt") == NUMBERS

    window.go_to(1)
    window.press("Control+z")
    expect(window.thread("first ten")).to_be_visible()
    expect(window.line("second six")).to_be_visible()

    eventually(code.has_backups, "the unsaved buffer is backed up")
    window.save()
    eventually(lambda: not code.has_backups(), "the backup is dropped")
    window.reload()
    expect(window.thread("first ten")).to_be_visible()
    expect(window.thread("both")).to_have_count(0)
    window.decide("first ten")
    expect(window.line("first ten")).to_be_visible()
    window.save()
    taken = {"line 2\n": "both\n", "line 6\n": "second six\n", "line 10\n": "first ten\n"}
    assert user.read("flow.txt") == "mine\n" + "".join(taken.get(line, line) for line in NUMBERS.splitlines(True))


def test_lanes_see_unsaved_work_in_a_file_of_no_known_type_and_the_task_outlives_a_refusal(window, user):
    user.write({"notes.odd": "saved\n"})
    window.open("notes.odd")
    window.type("unsaved\n")

    page = write_task(window, "Copy the notes")
    window.press("Control+Enter")
    window.only_lane("echo refused")
    page.get_by_label("Time limit").fill("soon")
    expect(page.get_by_role("alert")).to_contain_text("soon")
    expect(page.get_by_role("button", name="Start")).to_be_disabled()
    window.tab.locator(".codicon-close").click()
    expect(window.tabs).to_have_count(1)

    page = write_task(window, "")
    expect(page.get_by_label("Task")).to_have_value("Copy the notes")
    window.press("Control+Enter")
    window.only_lane("cp notes.odd copy.odd")
    expect(page.get_by_label("Plan", exact=True)).to_contain_text("unsaved")
    page.get_by_role("button", name="Start 1 lane").click()

    expect(window.row("Lane A")).to_contain_text("done")
    assert [(hunk["path"], hunk["new_text"]) for hunk in user.hunks()] == [("copy.odd", "unsaved\nsaved\n")]
    assert user.read("notes.odd") == "saved\n"


def test_a_lane_is_watched_live_and_a_crash_calls_once_with_its_cause_without_taking_focus(window, user):
    user.write({"watch.txt": "text\n"})
    window.open("watch.txt")
    user.run("echo broken; exit 3", TICKING, options=["--detach"])

    expect(window.toast(re.compile("A.*failed.*broken"))).to_have_count(1)
    window.expect_editor("watch.txt")
    expect(window.status).to_contain_text("running")
    expect(window.row("Latest of B")).to_contain_text("tick")

    window.row("Lane B").click(position={"x": 60, "y": 10})
    expect(window.line("tick").first).to_be_visible()

    def last_tick():
        return max(map(int, re.findall(r"tick\s(\d+)", window.editor.inner_text())), default=0)

    shown = last_tick()
    eventually(lambda: last_tick() >= shown + 5, "the transcript grows")


def test_no_click_on_a_running_lane_is_lost_while_it_ticks_and_others_end(window, user):
    user.run("sleep 600", TICKING, options=["--detach"])
    lane, latest = window.row("Lane B"), window.row("Latest of B")

    def tick():
        expect(latest).not_to_have_attribute("aria-label", latest.get_attribute("aria-label"))

    def end_another():
        user.fanlane("cancel", "last", "A")
        expect(window.row("Lane A")).to_contain_text("cancelled")

    def press_slowly(target, *meanwhile):
        target.hover()
        window.page.mouse.down()
        for event in meanwhile:
            event()
        window.page.mouse.up()

    expect(latest).to_contain_text("tick")
    for text in (lane.get_by_text("running"), latest.get_by_text("tick")):
        press_slowly(text, tick, tick)
        expect(window.line("tick").first).to_be_visible()
        window.tidy()
    lane.hover()
    press_slowly(lane.get_by_role("button", name="Cancel Lane"), tick, end_another, tick)
    expect(lane).to_contain_text("cancelled")


def test_a_real_agents_question_is_answered_from_its_notification(window, user, tmp_path, monkeypatch):
    with ModelApi(tmp_path) as api:
        user.configure(api.config)
        monkeypatch.setattr(user, "env", user.env | api.keys | {"PATH": agents_path()})
        user.run(task="<<ask 'Which colour?' red green>>", options=["--agent", "claude", "--detach"])

        expect(window.status).to_contain_text("1 blocked", timeout=240_000)
        window.toast("Which colour?").get_by_role("button", name="Answer lane A").click()
        expect(window.picker).to_contain_text("green")
        window.pick("mauve")
        expect(window.row("Lane A claude")).to_contain_text("done")
        assert any("mauve" in request.text for request in api.requests)


def test_a_shell_in_a_lane_opens_in_a_terminal(window, user):
    user.run("echo from-the-lane > made.txt")
    expect(window.row("Lane A")).to_contain_text("done")
    window.palette("Fanlane: Open Shell in Lane")
    terminal = window.page.locator(".terminal.xterm")
    expect(terminal).to_contain_text(re.compile(r"[$#]\s*$"), use_inner_text=True)
    window.page.keyboard.type("cat made.txt\n")
    expect(terminal).to_contain_text("from-the-lane")
    window.page.keyboard.type("exit\n")
    expect(terminal).to_have_count(0)


def test_follow_up_of_several_lines_and_a_branch_that_says_first_what_it_writes(window, user):
    user.run('printf %s "$FANLANE_TASK" > said.txt')
    expect(window.row("Lane A")).to_contain_text("done")
    window.palette("Fanlane: Follow Up in Lane…")
    window.webview().get_by_role("textbox").fill("one more\nthing")
    window.press("Control+Enter")
    eventually(lambda: any("one more\nthing" in hunk["new_text"] for hunk in user.hunks()))
    user.status("--wait")

    window.palette("Fanlane: Lane Actions…")
    window.pick("Keep lane A as a branch")
    expect(window.picker).to_contain_text("Enter")
    window.picker.locator("input[type=text]").fill("kept")
    window.press("Enter")
    expect(window.dialog).to_contain_text("kept")
    assert user.sh("git branch --list kept") == ""
    window.confirm()
    eventually(lambda: user.sh("git branch --list kept"))
    assert "one more\nthing" in user.sh("git show kept:said.txt")


def test_reopening_after_outside_changes_writes_nothing_and_rechecks_the_rest(window, user):
    user.write({f"half/{name}.txt": NUMBERS for name in "abc"})
    window.review(user.run("sed -i -e 's/^line 2$/two/' -e 's/^line 6$/six/' -e 's/^line 9$/nine/' half/*"))
    window.decide("two", "Reject")
    expect(window.row("Line ")).to_have_count(8)
    # In a closed file. VS Code can restore a buffer that was saved just before it quit, which would hide the disk.
    window.click_on_row(window.row("half/c.txt, Line 2"), "Accept Hunk")
    window.expect_hunks(7)

    address = window.page.url
    window.page.goto("about:blank")
    user.sh("git switch -qc elsewhere; sed -i 's/^line 6$/outside/' half/a.txt; rm half/b.txt")
    before = tree(user.project)
    window.page.goto(address)
    window.ready().open("half/a.txt")

    expect(window.thread("six")).to_contain_text("conflict")
    expect(window.thread("nine")).not_to_contain_text("conflict")
    expect(window.thread("nine").locator(".author")).to_contain_text("command")
    window.expect_hunks(7)
    expect(window.row(re.compile("b.txt.*conflict")).first).to_be_visible()
    expect(window.unsaved).to_have_count(0)
    assert tree(user.project) == before
