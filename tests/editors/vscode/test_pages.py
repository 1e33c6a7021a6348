"""The lineage, the comparison and a lane's detail, and what lanes can write into them."""

import re
import shlex

import pytest
from playwright.sync_api import expect

from tests.support.contradiction import contradict
from tests.support.unneeded import NEEDED, overdo
from tests.support.user import eventually

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(900)]

TEST = """import unittest
from value import value
class Value(unittest.TestCase):
    def test_{name}(self):
        self.assertTrue({claim})
"""
HOSTILE = "<img src=x onerror=alert(1)> [go](command:workbench.action.quit) $(bug) **bold**"


def show(window):
    window.palette("Fanlane: Show Lineage and Comparison")
    return window.webview()


def test_lineage_table_and_a_lanes_detail_by_keyboard(window, user):
    user.write({"page/value.py": "value = 1\n", "page/test_old.py": TEST.format(name="old", claim="value > 0")})
    new_test = shlex.quote(TEST.format(name="new", claim="value == 2"))
    user.run(
        "echo 'value = 0' > page/value.py; curl -s https://denied.example.test; true",
        f"echo 'value = 2' > page/value.py; printf %s {new_test} > page/test_new.py",
        options=["--check", "python3 -B -m unittest discover -v -s page"],
    )
    expect(window.row("Lane B").locator(".codicon-star-full")).to_be_visible()
    expect(window.row("Lane A").locator(".codicon-error")).to_be_visible()
    window.clear_notifications()
    page = show(window)

    for label in ("read-only snapshot", "proposed diff"):
        expect(page.locator(".edge-label", has_text=label)).to_have_count(1)
    table = page.get_by_role("table", name="Comparison")
    expect(table.get_by_role("rowheader")).to_have_text(["B", "A"])
    reasons = [verdict["reason"] for verdict in user.fanlane("compare", "last", "--json")["verdicts"]]
    expect(table.locator(".reason")).to_have_text(reasons)
    expect(page.get_by_role("table", name="Cross-tests")).to_contain_text("B")

    page.locator(".graph [data-lane=A]").focus()
    window.press("ArrowDown")
    expect(page.locator(".graph [data-lane=B]")).to_be_focused()
    window.press("Home")
    window.press("Enter")
    sheet = page.get_by_role("complementary", name="Lane A")
    expect(sheet.get_by_role("tabpanel", name="Summary")).to_contain_text(re.compile("failed.*page/value.py", re.S))
    sheet.get_by_role("tab", name="Summary").focus()
    for tab, text in {"Changes": "page/value.py", "Tests": "test_old", "Network": "denied.example.test"}.items():
        window.press("ArrowRight")
        expect(sheet.get_by_role("tabpanel", name=tab)).to_contain_text(text)
    window.press("ArrowRight")
    for topic in ("Files", "Network", "Credentials", "Isolation"):
        expect(sheet.get_by_role("heading", name=topic)).to_be_visible()
    window.press("Escape")
    expect(sheet).to_have_count(0)
    expect(page.locator(".graph [data-lane=A]")).to_be_focused()

    window.press("ArrowDown")
    window.press("d")
    diff = window.page.locator(".multiDiffEditor")
    # A small edit is drawn inside its line: the struck-out 1, and then the 2.
    for text in ("test_new.py", "value.py", re.compile(r"value\s=\s12")):
        expect(diff).to_contain_text(text)


def test_twenty_lanes_do_not_overlap_and_the_graph_is_live(window, user):
    user.run("sleep 600", options=["-n", "20", "--detach"])
    expect(window.row("Lane A")).to_be_visible()
    page = show(window)
    lanes = page.locator(".graph [data-lane]")
    expect(lanes).to_have_count(20)
    boxes = page.locator(".node, .edge-label").evaluate_all("all => all.map(each => each.getBoundingClientRect())")
    for index, one in enumerate(boxes):
        for other in boxes[:index]:
            across = one["left"] < other["right"] and other["left"] < one["right"]
            assert not (across and one["top"] < other["bottom"] and other["top"] < one["bottom"])
    expect(lanes.last).to_be_in_viewport()

    user.fanlane("cancel", "last")
    expect(lanes.filter(has_text="cancelled")).to_have_count(20)


def test_what_a_lane_writes_stays_text_everywhere(window, user):
    user.write({"hostile.txt": "a\nb\nc\n"})
    lines = shlex.quote(f"a\n  ```\n{HOSTILE}\nright\u202eleft\nc\n")
    name = "<img src=x> $(bug) [go](command:x)"
    user.run(
        f"printf %s {lines} > hostile.txt; echo new > {shlex.quote(name)}",
        f"sleep 1; echo {shlex.quote(HOSTILE)}; exit 1",
        task=HOSTILE,
        options=["--detach"],
    )

    toast = window.toast("<img src=x")
    expect(toast).to_contain_text("[go]")
    expect(toast.locator(".notification-list-item-message").locator("a, img")).to_have_count(0)
    expect(window.row("Lane A")).to_contain_text("done")
    window.clear_notifications()
    expect(window.row("Lane B")).to_contain_text("<img src=x")

    page = show(window)
    expect(page.get_by_role("heading", level=1)).to_contain_text("<img src=x")
    page.locator(".graph [data-lane=A]").click()
    page.get_by_role("tab", name="Changes").click()
    expect(page.get_by_role("button", name=name)).to_be_visible()
    expect(page.locator("img, a")).to_have_count(0)
    # The policy is a second wall: a script that did get into the page would not run.
    ran = page.locator("body").evaluate(
        """body => {
            body.append(Object.assign(document.createElement("script"), {textContent: "window.ran = true"}));
            return "ran" in window;
        }"""
    )
    assert not ran

    window.palette("Fanlane: Review Lane")
    expect(window.picker).to_contain_text("(bug)")
    expect(window.picker.locator(".codicon-bug")).to_have_count(0)
    window.pick("A ")
    expect(window.lens("Accept").first).to_be_visible()
    window.open("hostile.txt")
    body = window.thread("onerror").locator(".comment-body")
    expect(body).to_contain_text("**bold**")
    expect(body).to_contain_text(r"right\u202eleft")
    expect(body.locator("img, a")).to_have_count(0)
    expect(body.locator("strong")).to_have_text([re.compile(r"^Has\sinvisible\scharacters")])
    expect(window.page.locator(".codicon-bug")).to_have_count(0)


def test_a_picker_names_its_run_and_stays_when_a_page_takes_the_focus(window, user):
    user.run("echo a > picked.txt", "echo b > picked.txt")
    expect(window.row("Lane B")).to_contain_text("done")
    lane = show(window).locator(".graph [data-lane=A]")
    expect(lane).to_be_visible()

    window.palette("Fanlane: Lane Actions…")
    for prompt, choice in [("Which lane?", "B "), ("Lane Actions…", "Review")]:
        expect(window.picker.get_by_placeholder(prompt)).to_be_visible()
        expect(window.picker).to_contain_text("a task")
        lane.focus()
        expect(lane).to_be_focused()
        window.pick(choice)
    window.expect_hunks(1)


def test_a_referee_is_started_and_the_question_answered_on_the_runs_page(window, user):
    contradict(user, folder="asked")
    window.clear_notifications()
    expect(window.row("Lane B")).to_contain_text("fails new tests of A")
    page = show(window)
    referee = page.get_by_role("region", name="Referee")
    referee.get_by_role("button", name="Start a referee").click()
    expect(window.picker).to_contain_text("the shell command that referees")
    window.picker.locator("input[type=text]").fill("cp asked/spare asked/test_sign.py; echo I like A")
    window.press("Enter")
    expect(page.locator(".pick")).to_contain_text("Pick: lane A")
    expect(referee).to_contain_text(re.compile("The lanes differ on test_sign.*does not count:I like A.*Accept its"))
    window.clear_notifications()
    question = page.get_by_role("region", name="Question")
    expect(question).to_contain_text(re.compile(r"size\(-2\), -2\).*2 != -2", re.S))
    question.get_by_role("button", name="No: side with lane B").click()
    expect(page.locator(".pick")).to_contain_text("Pick: lane B")
    expect(question).to_have_count(0)


def test_the_hunks_that_no_test_needs_are_found_on_the_runs_page_and_left_out(window, user):
    overdo(user, folder="overdone")
    expect(window.row("Lane A").first.locator(".codicon-star-full")).to_be_visible()
    window.clear_notifications()
    section = show(window).get_by_role("region", name="Hunks that no test needs")
    section.get_by_role("button", name="Find the hunks").click()
    expect(section).to_contain_text("No test needs 3 of the 7 hunks")
    section.get_by_role("button", name="Accept lane A without").click()
    window.confirm()
    eventually(lambda: user.read("overdone/shop.py") == NEEDED)
    window.palette("Fanlane: Review Lane")
    expect(window.row(re.compile("no test needs it"))).to_have_count(3)
