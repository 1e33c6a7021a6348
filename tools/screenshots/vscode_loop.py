"""Context, comments and a conversation, on the real change of vscode_review.py. Claude Code's model is scripted."""

import contextlib

from playwright.sync_api import expect

from tests.editors.release import commit_older
from tests.editors.vscode.talking import Comments, paste_image
from tests.support.agents import agents_path
from tests.support.model_api import ModelApi
from tests.support.user import write_settings
from tools.screenshots.vscode_review import CHECK, PICTURES, TASK

SUMMARY = """Each request now gets a connection pool for **its own TLS settings**.

- `requests/adapters.py:90` builds the pool's key from `verify` and `cert`, so one `verify=False` no longer lasts.
- requests/__version__.py says 2.32.3.

`get_connection` is kept for subclasses, and now warns."""


@contextlib.contextmanager
def prepare(user):
    _, _, newer = commit_older(user)
    # The model finds its script in the agent's instructions, so the task reads as a user's.
    script = f"""
        <<plan 'Key each pool by its TLS settings' 'Raise the version'>> <<run grep -n 'def cert_verify' requests/*.py>>
        <<run cp "$RELEASE"/*.py requests/>> <<say {SUMMARY}>>"""
    user.commit({".gitignore": "__pycache__/\n", "CLAUDE.md": script})
    write_settings(user.home, {".claude.json": {"mcpServers": {"notes": {"command": "cat"}}}})
    with ModelApi(user.root) as api:
        user.env |= api.keys | {"PATH": agents_path()}
        user.configure(
            f'lanes = ["claude"]\ncheck = "{CHECK}"\nmounts = ["{newer}"]\n{api.config}'
            f'[agents.claude.env]\nCLAUDE_CODE_ENABLE_TODO_TOOLS = "1"\nRELEASE = "{newer}"\n'
        )
        yield


def views(window, user):
    comments, page = Comments(window), window.webview()
    window.open("requests/adapters.py")
    window.press("Shift+PageDown")
    window.palette("Fanlane: New Run")
    task = page.get_by_label("Task")
    paste_image(task, (PICTURES / "vscode-start.png").read_bytes())
    task.fill(f"{TASK}.\nStart in")
    task.press_sequentially(" @s")
    expect(page.get_by_role("option").first).to_be_visible()
    yield "context"
    task.fill(TASK)
    page.get_by_role("button", name="Remove requests/adapters.py").click()
    page.get_by_role("button", name="Choose lanes").click()
    expect(page.get_by_role("button", name="Start 1 lane")).to_be_enabled()
    yield "extras"
    page.get_by_role("button", name="Start 1 lane").click()
    expect(window.row("Lane A")).to_contain_text("done")
    window.tidy()

    window.palette("Fanlane: Show Lane's Diff")
    expect(window.page.locator(".review-widget", has_text="Summary of lane A")).to_be_visible()
    yield "summary"
    window.tidy()
    window.palette("Fanlane: Review Lane")
    window.expect_hunk()
    window.press("Alt+j")
    window.on_hunk(2, "Alt+c")
    expect(comments.box).to_be_visible()
    yield "comment"
    comments.write("Leave the release number to me.")
    window.palette("Fanlane: Show Conversation with Lane")
    page.get_by_label("Reply").fill("And add a test for verify=False")
    yield "conversation"
    page.get_by_label("Reply").fill(
        "<<ask 'Which version?' 2.31.0 2.32.0>> <<run sed -i s/2.32.3/2.32.0/ requests/__version__.py; sleep 15>>"
    )
    window.press("Control+Enter")
    expect(page.get_by_role("button", name="2.32.0")).to_be_visible()
    yield "question"
    page.get_by_role("button", name="2.32.0").click()
    page.get_by_label("Reply").fill("Keep the build number")
    page.get_by_role("button", name="Steer now").click()
    expect(page.get_by_role("log")).to_contain_text("Keep the build number")
    yield "steered"
    expect(window.row("· new")).to_be_visible()
    yield "new"
