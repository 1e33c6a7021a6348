"""Earlier runs, and what is still there after a reload."""

import re

import pytest
from playwright.sync_api import expect

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(900)]

FAILING = "echo '😀😀😀😀 **bold** at history/app.txt:3: wrong'; exit 1"


def test_a_run_is_found_and_run_again_and_its_tabs_survive_a_reload(window, user):
    user.write({"history/app.txt": "one\ntwo\nthree\n", "index.html": "Hello\n"})
    said = 'echo "asked: $FANLANE_TASK" | tee history/said.txt'
    options = ["--check", f"test ! -e history/said.txt || {{ {FAILING}; }}", "--time-limit", "7m"]
    first = user.run(said, "true", task="Rename the walrus", options=options)
    user.run("true", task="Something else")
    expect(window.row("Something else")).to_contain_text("done")
    expect(window.row("Lane A").first.locator(".codicon-dash")).to_be_visible()
    window.clear_notifications()

    def keep_tab(title):
        expect(window.tab).to_contain_text(title)
        expect(window.editor).to_have_class(re.compile(r"\bfocused\b"))  # The tab is drawn before its editor.
        window.tab.dblclick()

    def find_the_walrus():
        window.picker.get_by_placeholder("Which run?").fill("walrus")
        expect(window.picker.get_by_role("option")).to_have_text([re.compile("Rename the walrus")])
        window.picker.get_by_role("option").click()

    def on_lane(action):
        window.palette("Fanlane: Lane Actions…")
        window.picker.get_by_text("Search all runs").click()
        find_the_walrus()
        window.pick("A ")
        window.pick(action)

    on_lane("Show the test output")
    keep_tab("Tests of lane A")
    on_lane("Show the transcript")
    keep_tab("lane-A.log")
    on_lane("Fork")
    window.webview().get_by_role("textbox").fill("half a thought")

    window.palette("Fanlane: Search Runs…")
    find_the_walrus()
    expect(window.tab).to_contain_text("Lanes")
    page = window.webview()
    page.locator(".graph [data-lane=A]").click()
    page.get_by_role("tab", name="Changes").click()
    page.get_by_role("button", name="Edit the task and run it again").click()
    expect(window.tab).to_contain_text("New run")
    expect(page.get_by_label("Task")).to_have_value("Rename the walrus")
    page.get_by_label("Task").fill("Rename the seal")
    page.get_by_role("button", name="Choose lanes").click()
    expect(page.get_by_label("Time limit")).to_have_value("7m")
    page.get_by_label("Time limit").fill("8m")
    expect(page.get_by_role("button", name="Start 2 lanes")).to_be_enabled()
    expect(page.get_by_label("GPU", exact=True)).to_be_hidden()
    for fold in ("Browser and GPU", "Previews", "Spending"):
        page.locator("summary", has_text=fold).click()
    page.get_by_label("GPU", exact=True).check()
    page.get_by_label("Pages to photograph").fill(" /, /cart,")
    page.get_by_label("Retry a lane").select_option("no")
    page.get_by_label("Total budget").fill("$2.50")
    expect(page.get_by_label("Plan", exact=True)).to_contain_text("Lanes get the GPU")

    window.reload()
    expect(page.get_by_label("Total budget")).to_have_value("2.5")
    expect(page.get_by_label("Pages to photograph")).to_have_value("/, /cart,")
    expect(page.get_by_label("Retry a lane")).to_have_value("no")
    page.get_by_label("GPU", exact=True).uncheck()
    expect(page.get_by_label("Preview command")).to_have_value("")
    page.get_by_role("button", name="Use python3 -m http.server").click()
    expect(page.get_by_label("Preview command")).to_have_value("python3 -m http.server $PORT")
    (user.project / "index.html").unlink()
    page.get_by_label("No previews").check()
    expect(page.get_by_label("Pages to photograph")).to_be_hidden()
    expect(page.get_by_label("Time limit")).to_have_value("8m")
    window.tabs.filter(has_text="Lanes").click()
    expect(page.get_by_role("tabpanel", name="Changes")).to_contain_text("history/said.txt")
    window.tabs.filter(has_text="Fork").click()
    expect(page.get_by_role("textbox")).to_have_value("half a thought")
    window.tabs.filter(has_text="lane-A.log").click()
    expect(window.line("asked: Rename the walrus").first).to_be_visible()
    window.tabs.filter(has_text=f"Tests of lane A of run {first['id']}").click()
    link = window.line("**bold**").last.locator(".detected-link")
    expect(link).to_have_text("history/app.txt:3")
    # With the key down, the editor draws the link anew as the pointer comes, so the element that was found is gone.
    link.click(modifiers=["Control"], force=True)
    window.expect_editor("history/app.txt")
    window.expect_line(3)

    window.tabs.filter(has_text="New run").click()
    page.get_by_label("Total budget").fill("")  # The project's next run would have it too.
    page.get_by_role("button", name="Start 2 lanes").click()
    expect(window.row("Rename the seal").first).to_contain_text("2 done")
    assert [hunk["new_text"] for hunk in user.hunks()] == ["asked: Rename the seal\n"]


def test_each_denied_host_is_announced_and_allowed_by_its_own_button(window, user):
    user.run("curl -s https://one.example.test; curl -s https://two.example.test; sleep 600", options=["--detach"])
    expect(window.toast("one.example.test").get_by_role("button", name="Allow one.example.test")).to_be_visible()
    window.toast("two.example.test").get_by_role("button", name="Allow two.example.test").click()
    window.expect_message(re.compile("may now reach two.example.test"))
