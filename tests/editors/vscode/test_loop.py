"""The working day: comments, context, conversations, a refresh, combining and a commit."""

import base64
import re
import shlex
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.editors.vscode.diff_editor import DiffEditor
from tests.editors.vscode.talking import Comments, chips, paste_image
from tests.support.agents import agents_path
from tests.support.model_api import ModelApi
from tests.support.user import NUMBERS, write_settings

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(900)]

AGENT_MS = 300_000
PICTURE = (Path(__file__).parents[3] / "editors/vscode/media/icon.png").read_bytes()
FRUIT = "apple\nbanana\ncherry\ndate\nelder\nfig\ngrape\nkiwi\nlemon\nmango\n"
SUMMARY = (
    "Shout **two** fruits\n\nSee `fruit.txt:5` and pkg/__init__.py."
    " <img src=x onerror=alert(1) /> [go](command:workbench.action.quit) ![x](https://model.test/x.png)"
)
TASK = (
    "<<claude: edit fruit.txt apple APPLE>> <<claude: edit fruit.txt elder ELDER>> <<claude: edit fruit.txt kiwi KIWI>>"
    f" <<claude: say {SUMMARY}>> <<codex: edit fruit.txt mango mangosteen>> Improve"
)


@pytest.fixture
def api(tmp_path):
    with ModelApi(tmp_path) as api:
        yield api


@pytest.fixture
def own_window(code, user, api, monkeypatch):
    """On a project of its own, with a server that has the agents and their keys."""
    program = user.home / ".local/bin/fanlane"
    script, more = program.read_text(), api.keys | {"PATH": agents_path()}
    program.write_text(script.replace("exec ", f"exec env {shlex.join(map('='.join, more.items()))} "))
    monkeypatch.setattr(user, "project", user.home / "orchard")
    user.commit({"fruit.txt": FRUIT, "trace.txt": "saved trace\n", "notes.txt": "old\n"})
    user.sh("git config user.name u; git config user.email u@example.test")
    user.configure(f'lanes = ["claude", "codex"]\n{api.config}')
    window = code.window(user.project).ready()
    yield window
    print(code.logs())
    window.tidy()
    window.set_style("inline")
    window.close()
    program.write_text(script)
    user.configure("")
    for run in user.fanlane("status", "--json")["runs"]:
        user.fanlane("discard", run["id"], "--yes")


def has_tools(request):
    """An agent also asks for a title for its conversation, with none."""
    return request.move and any(tool in request.text for tool in ('"Bash"', "apply_patch"))


def test_the_whole_loop_with_claude_code_and_codex(own_window, user, api):
    window, comments = own_window, Comments(own_window)
    page = window.webview()

    def heard(agent, text):
        """All that the model had been sent when it was first sent this."""
        return api.wait_for(lambda it: it.agent == agent and has_tools(it) and text in it.text).text

    def hunk(saying):
        return window.row(re.compile(f"^fruit.txt, Line.*{saying}"))

    window.set_style("diff")
    window.open("trace.txt")
    window.palette("Fanlane: Attach File to Message")
    task = page.get_by_label("Task")
    expect(chips(page)).to_have_text([re.compile("trace.txt")])
    paste_image(task, PICTURE)
    expect(chips(page)).to_have_count(2)
    task.fill(TASK)
    task.press_sequentially(" @fru")
    page.get_by_role("option", name="fruit.txt").click()
    expect(task).to_have_value(f"{TASK} @fruit.txt ")
    window.press("Control+Enter")
    page.get_by_role("button", name="Start 2 lanes").click()
    for agent in ("claude", "codex"):
        sent = heard(agent, "Improve @fruit.txt")
        assert "attachments/trace.txt" in sent and base64.b64encode(PICTURE).decode() in sent
    expect(window.toast("has finished")).to_be_visible(timeout=AGENT_MS)
    expect(page.get_by_role("table", name="Comparison")).to_contain_text("Shout")
    window.tidy()

    window.palette("Fanlane: Review Lane")
    window.pick("A ")
    window.on_hunk(1, "Alt+c")
    comments.write("Only the first letter")
    window.press("Alt+j")
    window.on_hunk(2, "Alt+c")
    comments.write("Say elderberry")
    window.press("Alt+j")
    window.on_hunk(3, "Alt+n")
    window.expect_hunk(1)
    expect(comments.count).to_contain_text("2 comments")

    user.write({"fruit.txt": f"# Fruit\n\n{FRUIT}"})
    user.sh("git commit -qam 'Add a heading'")
    window.palette("Fanlane: Refresh Lanes onto My Newer Work")
    expect(window.toast("Moved lanes A")).to_be_visible()
    window.clear_notifications()
    window.press("Alt+Shift+c")
    window.choose("Send 2 comments to lane A, with")
    page.get_by_role("textbox").fill(
        "<<edit fruit.txt ELDER elderberry>> <<run head -1 fruit.txt>> <<say Name the berry>>"
    )
    window.press("Control+Enter")
    sent = heard("claude", "Say elderberry")
    assert re.search(r"fruit\.txt.*\+ ?APPLE.*Only the first letter.*fruit\.txt.*\+ ?ELDER.*Say elderberry", sent)
    assert re.search(r"(?i)rejected.{0,300}KIWI", sent)
    heard("claude", "# Fruit")
    expect(comments.count).to_be_hidden()
    expect(hunk("elderberry.*· new")).to_be_visible(timeout=AGENT_MS)
    expect(hunk("APPLE")).not_to_have_attribute("aria-label", re.compile("· new"))
    assert not any("Say elderberry" in request.text for request in api.requests if request.agent == "codex")
    window.tidy()

    window.palette("Fanlane: Show Conversation with Lane")
    window.pick("A ")
    said = page.locator(".entry.message").first
    expect(said.locator("strong")).to_have_text(["two"])
    expect(said).to_contain_text("pkg/__init__.py. <img src=x onerror=alert(1) /> go (command:workbench.action.quit)")
    expect(page.locator("img, a")).to_have_count(0)
    said.get_by_role("link").click()
    expect(DiffEditor(window).line("elderberry")).to_be_visible()
    window.tidy()

    window.palette("Fanlane: Combine Lanes…")
    for lane in ("A claude", "B codex"):
        window.picker.get_by_text(lane).click()
    window.picker.get_by_role("button", name="OK").click()
    combining = '<<run cat "$FANLANE_LANES/B.patch">> <<edit fruit.txt mango mangosteen>> <<say Improve three fruits>>'
    page.get_by_role("textbox").fill(combining)
    window.press("Control+Enter")
    heard("claude", "+mangosteen")
    expect(window.row("Lane C claude")).to_contain_text("done", timeout=AGENT_MS)
    window.tidy()

    user.write({"notes.txt": "mine\n"})
    window.palette("Fanlane: Review Lane")
    window.pick("C ")
    window.expect_hunk(saying="C")
    for saying in ("APPLE", "elderberry", "mangosteen"):
        window.click_on_row(hunk(saying), "Accept Hunk")
    assert "APPLE" not in user.read("fruit.txt")
    window.press("Escape")
    window.palette("Fanlane: Commit What You Accepted…")
    window.choose("Commit on ma")
    expect(page.get_by_role("textbox")).to_have_value(re.compile("^Shout two fruits"))
    page.get_by_role("textbox").fill("Improve three fruits")
    window.press("Control+Enter")
    expect(window.dialog).to_contain_text("fruit.txt")
    window.confirm()
    expect(window.toast("Committed 1 file")).to_be_visible()

    taken = FRUIT.replace("apple", "APPLE").replace("elder", "elderberry").replace("mango", "mangosteen")
    assert user.sh("git show HEAD:fruit.txt") == user.read("fruit.txt") == f"# Fruit\n\n{taken}"
    assert user.sh("git log --format=%s") == "Improve three fruits\nAdd a heading\nstart\n"
    assert user.sh("git status --porcelain") == " M notes.txt\n"


def test_one_lane_is_commented_on_replied_to_and_rewound_and_no_word_is_lost(window, user):
    comments, page = Comments(window), window.webview()
    user.write({"talk/a.txt": NUMBERS, "talk/b.json": "{\n  broken\n}\n"})
    user.run(
        "printf '%s\\n' \"$FANLANE_TASK\" >> talk/heard.txt; sed -i 's/^line 2$/two\\nand more/' talk/a.txt"
        '; echo Spelled; case "$FANLANE_TASK" in Slowly*) sleep 600; esac'
    )
    expect(window.row("Lane A")).to_contain_text("done")
    window.clear_notifications()

    window.open("talk/a.txt")
    window.go_to(8)
    window.press("Control+k")
    window.press("n")
    comments.write("A <b>first</b> thought")
    comments.click("first", "Edit Comment")
    comments.write(", and a second")
    expect(comments.thread("A <b>first</b> thought, and a second")).to_be_visible()

    window.palette("Fanlane: Show Lane's Diff")
    expect(window.page.locator(".review-widget", has_text="Summary of lane A")).to_contain_text("Spelled")
    DiffEditor(window).line("and more").click()
    window.press("Home")
    window.press("Shift+End")
    window.press("Alt+c")
    comments.write("Not this line")

    window.review(user.status())
    expect(comments.thread("Not this line")).to_be_visible()
    window.thread("and more").get_by_role("button", name="Comment on Hunk").click()
    comments.write("Forget this one")
    expect(comments.count).to_contain_text("3 comments")
    comments.click("Forget", "Delete Comment")
    expect(comments.count).to_contain_text("2 comments")
    window.tidy()

    window.palette("Fanlane: Show Conversation with Lane")
    reply = page.get_by_label("Reply")
    reply.fill("Half a reply")
    window.open("talk/b.json")
    expect(window.editor.locator(".squiggly-error").first).to_be_visible()
    window.palette("Fanlane: Attach Problems to Message")
    window.press("Control+a")
    window.palette("Fanlane: Attach Selection to Message")
    window.palette("Fanlane: Attach File to Message")
    window.tabs.filter(has_text="Lane A").click()
    page.get_by_role("button", name="Remove talk/b.json", exact=True).click()
    expect(chips(page)).to_have_count(2)
    window.clear_notifications()
    window.reload()

    user.write({"talk/later.txt": "The project moves on.\n"})
    page.get_by_role("button", name="Send 2 comments to lane A, and this").click()
    expect(window.picker).to_contain_text("Refresh first")
    window.press("Escape")
    expect(reply).to_have_value("Half a reply")
    expect(chips(page)).to_have_text([re.compile("problems? in talk/b.json"), re.compile("talk/b.json, lines 1.3")])
    reply.press("Control+Enter")
    window.pick("Refresh first")
    expect(reply).to_have_value("")
    expect(chips(page)).to_have_count(0)
    expect(page.get_by_role("log")).to_contain_text("Turn 2")
    heard = user.hunk("Half a reply")["new_text"]
    for part in (
        "talk/b.json:2:3: error",
        "  broken\n",
        "line 8",
        "thought, and a second",
        "> and more\nNot this line",
    ):
        assert part in heard
    assert "Forget" not in heard

    reply.fill("Slowly")
    reply.press("Control+Enter")
    expect(reply).to_have_value("")
    reply.fill("And then this")
    page.get_by_role("button", name="Send after this turn").click()
    expect(page.locator(".entry.waiting")).to_contain_text("And then this")
    page.get_by_role("button", name="Drop the follow-ups").click()
    page.get_by_role("button", name="Cancel", exact=True).click()
    page.locator(".entry", has_text="Turn 1").get_by_role("button", name="Rewind to here").click()
    expect(window.toast("back at the end of turn 1")).to_be_visible()
    assert user.hunk("a task")["new_text"] == "a task\n"


def test_a_plan_is_made_from_a_terminals_text_with_one_mcp_server_and_then_fanned_out(window, user, request):
    servers = {name: {"command": "cat"} for name in ("notes", "tickets")}
    write_settings(user.home, {".claude.json": {"mcpServers": servers}})
    request.addfinalizer((user.home / ".claude.json").unlink)
    window.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    window.palette("Terminal: Create New Terminal")
    terminal, page = window.page.locator(".terminal.xterm"), window.webview()
    expect(terminal).to_contain_text("$")
    window.page.keyboard.type("echo $((6 * 7)) failed\n")
    expect(terminal).to_contain_text("42 failed")
    window.palette("Terminal: Select All")
    window.palette("Fanlane: Attach Terminal Selection to Message")
    expect(chips(page)).to_have_text([re.compile("of the terminal")])
    window.palette("Terminal: Kill All Terminals")

    page.get_by_label("Task").fill("Mend it")
    page.get_by_role("button", name="Choose lanes").click()
    window.only_lane('echo "$FANLANE_TASK" | sed -n "s/^42/Look at 42/p"')
    page.get_by_label("Shell command 2").fill("")
    page.get_by_label("Plan first").check()
    page.get_by_label("notes").check()
    expect(page.get_by_label("Plan", exact=True)).to_contain_text(re.compile("MCP server.*notes.*left out: tickets"))
    page.get_by_role("button", name="Start 1 lane").click()

    page.get_by_role("button", name="Use this plan").click()
    expect(window.tab).to_contain_text("New run")
    expect(page.get_by_label("Task")).to_have_value(re.compile("Mend it.*Look at 42 failed", re.S))
