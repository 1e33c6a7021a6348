"""The shared table of awkward edits. One run has a lane and a folder for each, which saves starting 28 runs."""

import re
import shlex

import pytest
from playwright.sync_api import expect

from tests.editors.edits import EDITS, TYPED
from tests.support.user import tree

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(900)]


@pytest.fixture(scope="module")
def lanes(code, shared_window):
    user = code.user
    for edit in EDITS:
        user.write({f"edits/{edit.name}/{name}": content for name, content in edit.before.items()})
    user.commit({}, "edits")
    run = user.run(*(f"cd {shlex.quote(f'edits/{edit.name}')} && {edit.command}" for edit in EDITS))
    expect(shared_window.row("a task")).to_contain_text(f"{len(EDITS)} done")
    # A review starts in the active file. Any other would be opened, and VS Code would hold on to it once it is closed.
    shared_window.open(f"edits/{EDITS[0].name}/f.txt")
    shared_window.palette("Fanlane: Review All Lanes")
    expect(shared_window.lens("Accept").first).to_be_visible()
    shared_window.expect_line(2)
    shared_window.tidy()
    yield {edit.name: lane["id"] for edit, lane in zip(EDITS, run["lanes"], strict=True)}
    user.fanlane("discard", run["id"], "--yes")
    user.sh("rm -r edits")
    user.commit({}, "edits")
    expect(shared_window.sidebar.get_by_role("treeitem")).to_have_count(0)


@pytest.fixture
def window(shared_window):
    yield shared_window
    shared_window.tidy()


@pytest.mark.parametrize("edit", EDITS, ids=lambda edit: edit.name)
def test_saved_bytes(edit, lanes, window, user, edit_held):
    folder, lane = f"edits/{edit.name}", lanes[edit.name]

    def type_in_files():
        for name in edit.typed:
            window.open(f"{folder}/{name}")
            window.type(f"{TYPED}\n")

    for name in edit.opened:
        window.open(f"{folder}/{name}")
        if edit.reopened:
            window.type("abandoned\n")
            window.close_without_saving()
            window.open(f"{folder}/{name}")
    user.write({f"{folder}/{name}": content for name, content in edit.appears.items()})

    if edit.racing:
        with edit_held(lambda: window.accept_lane(lane)):
            type_in_files()
    elif edit.refusal:
        type_in_files()
        window.palette("Fanlane: Accept Lane…")
        window.pick(f"{lane} ")
    else:
        type_in_files()
        window.accept_lane(lane)
    if edit.refusal:
        expect(window.toast(re.compile(edit.refusal))).to_be_visible()
        window.press("Escape")
    else:
        window.expect_message(re.compile(rf"Accepted.* lane {lane}\b"))
    window.save()

    assert {name: entry[1] for name, entry in tree(user.project / folder).items() if entry} == edit.after
    if not edit.refusal:
        assert {hunk["state"] for hunk in user.hunks(lane)} == {"accepted"}
