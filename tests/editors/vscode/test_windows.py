"""Several windows and folders, and the first start."""

import json

import pytest
from playwright.sync_api import expect

from tests.editors.vscode.code_server import CodeServer
from tests.support.user import FANLANE, User, eventually

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(900)]


def start(window, task, command, folder=None):
    window.palette("Fanlane: New Run")
    if folder:
        window.pick(folder)
    page = window.webview()
    page.get_by_label("Task").fill(task)
    page.get_by_role("button", name="Choose lanes").click()
    window.only_lane(command)
    page.get_by_role("button", name="Start 1 lane").click()
    expect(window.row(task)).to_contain_text("running")


def test_windows_share_runs_one_server_has_all_folders_and_closing_a_window_ends_no_lane(window, user, code):
    namesake = user.home / "elsewhere" / user.project.name
    namesake.mkdir(parents=True)
    user.sh("git init -q; echo text > file", cwd=namesake)
    workspace = user.home / "both.code-workspace"
    workspace.write_text(json.dumps({"folders": [{"path": str(user.project)}, {"path": str(namesake), "name": "far"}]}))
    start(window, "first window", "sleep 601")
    servers = set(code.language_servers())

    second = code.window(workspace).ready()
    expect(second.row("first window")).to_contain_text("running")
    start(second, "same name", "sleep 602", folder="far")
    assert len(set(code.language_servers()) - servers) == 1
    second.close()

    far = user.fanlane("status", "last", "--json", cwd=namesake)
    assert (far["task"], far["lanes"][0]["state"]) == ("same name", "running")
    expect(window.row("first window")).to_contain_text("running")
    expect(window.row("same name")).to_have_count(0)
    user.fanlane("discard", far["id"], "--yes", cwd=namesake)


def test_a_server_that_dies_is_started_again_and_the_review_goes_on(window, user, code):
    user.write({"crash.txt": "before\n"})
    window.review(user.run("echo after > crash.txt"))
    window.type("unsaved\n")
    drawn = window.thread("after").get_by_text("after").element_handle()
    dead = code.language_servers()
    for process in dead:
        process.kill()

    eventually(lambda: set(code.language_servers()) - set(dead))
    eventually(drawn.is_hidden, "the dead server's hunk is taken away")
    window.ready().decide("after")
    expect(window.line("after")).to_be_visible()
    window.save()
    assert user.read("crash.txt") == "unsaved\nafter\n"


def test_nothing_starts_before_trust_a_project_cannot_name_the_server_and_a_missing_one_is_explained(browser, tmp_path):
    user = User(tmp_path, project="untrusted")
    planted = user.project / "fanlane"
    user.write({".vscode/settings.json": json.dumps({"fanlane.serverPath": str(planted)})})
    planted.write_text('#!/bin/sh\ntouch "$0.ran"\n')
    planted.chmod(0o755)
    installed = user.home / "fanlane"
    installed.symlink_to(FANLANE)
    trust = {"security.workspace.trust.enabled": True, "security.workspace.trust.startupPrompt": "never"}

    with CodeServer(user, browser, trust | {"fanlane.serverPath": "~/fanlane"}) as code:
        window = code.window(user.project)
        window.show_sidebar()
        manage = window.sidebar.get_by_role("button", name="Manage Workspace Trust")
        expect(manage).to_be_visible()
        assert not code.language_servers()
        manage.click()
        window.page.locator(".workspace-trust-editor").get_by_role("button", name="Trust", exact=False).first.click()
        window.ready()
        assert len(code.language_servers()) == 1

        installed.unlink()
        window.tidy()
        window.palette("Fanlane: Restart Server")
        expect(window.toast("fanlane.serverPath")).to_be_visible()
        installed.symlink_to(FANLANE)
        window.sidebar.get_by_text("look again", exact=True).click()
        window.ready().close()
    assert not planted.with_suffix(".ran").exists()
