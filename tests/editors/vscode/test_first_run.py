"""From the .vsix and an empty home folder to a real agent's hunk, with no terminal and no config file."""

import re

import pytest
from playwright.sync_api import expect

from tests.editors.vscode.code_server import CodeServer
from tests.editors.vscode.mirrors import mirrors
from tests.support.keys import holding
from tests.support.newcomer import Newcomer
from tests.support.user import User

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(900)]

INSTALL_MS = 300_000


def test_the_server_an_agent_and_a_key_are_each_one_action_and_the_agents_hunk_is_accepted(browser, tmp_path):
    user = User(tmp_path)
    user.commit({"first.txt": "old\n"})
    talkative = {"fanlane.trace.server": "verbose"}
    with Newcomer(user) as new, mirrors(user) as uv, CodeServer(user, browser, talkative) as code:
        window = code.window(user.project)
        window.show_sidebar()
        window.sidebar.get_by_text("Get started", exact=True).click()
        ticked = window.page.locator(".getting-started-step .complete")

        def expect_ticked(*steps):
            expect(ticked).to_have_count(len(steps))
            assert ticked.evaluate_all("all => all.map(each => each.dataset.doneStepId.split('#').at(-1))") == [*steps]

        away = uv.rename(uv.with_name("away"))
        window.page.locator(".getting-started-step").get_by_role(
            "button", name="Install the Server", exact=True
        ).click()
        failure = window.toast(re.compile("uv could not be downloaded.*404"))
        expect(failure).to_be_visible()
        expect_ticked()
        away.rename(uv)
        failure.get_by_role("button", name="Try Again").click()
        expect(window.toast(".local/bin/fanlane")).to_be_visible(timeout=INSTALL_MS)
        expect_ticked("server", "sandbox", "node")
        window.clear_notifications()

        window.palette("Developer: Set Log Level...")
        window.pick("Fanlane")
        window.pick("Trace")
        window.palette("Fanlane: New Run")
        page = window.webview()
        page.get_by_label("Task").fill("<<edit first.txt old new>>")
        page.get_by_role("button", name="Choose lanes").click()
        plan = page.get_by_label("Plan", exact=True)
        plan.get_by_role("button", name="Install Gemini CLI").click()
        expect(plan.get_by_label("Install an agent, done")).to_be_visible(timeout=INSTALL_MS)
        expect(page.get_by_role("alert")).to_have_count(0)

        plan.get_by_role("button", name="Give a key").click()
        masked = window.picker.locator("input[type=password]")
        masked.fill("made-up-and-wrong")
        window.press("Enter")
        expect(window.toast("refused the key")).to_be_visible()
        window.pick("Enter a key")
        masked.fill(f' "{new.key}" ')
        window.press("Enter")
        window.dialog.get_by_role("button", name="Keep it in a file").click()
        page.get_by_role("button", name=re.compile(r"Start \d+ lane")).click()

        expect(window.row("Lane A gemini")).to_contain_text("done", timeout=INSTALL_MS)
        window.clear_notifications()
        window.palette("Fanlane: Review Lane")
        window.take("new")
        window.save()
        assert user.read("first.txt") == "new\n"

        window.palette("Fanlane: Get Started")
        expect_ticked("server", "sandbox", "node", "agent", "key", "start")
        window.page.locator(".getting-started-step", has_text="Try the demo").click()
        with window.page.context.expect_page() as opened:
            window.page.get_by_role("button", name="Try the Demo", exact=True).click()
        opened.value.wait_for_url(re.compile("demo-1"), wait_until="commit")
        opened.value.close()
        expect(ticked).to_have_count(7)

        assert "Sending request 'workspace/executeCommand" in code.logs()
        assert not holding(user.root / "code-server", new.key) and not holding(user.state, new.key)
        assert not (user.home / ".config/fanlane/config.toml").exists()
        window.close()
