"""Takes the pictures of docs/vscode.md in real VS Code. `./dev screenshots` runs it.

usage: python -m tools.screenshots.vscode FOLDER [--all] [--only setup|lanes|review|loop|previews]

With --all it takes every view, dark and light, for looking over a change to the design.
"""

import argparse
import contextlib
import os
import tempfile
import time
from pathlib import Path

from playwright.sync_api import expect

from tests.editors.vscode.code_server import CodeServer, chromium
from tests.support.user import FANLANE, User
from tools.screenshots import vscode_loop, vscode_previews, vscode_review
from tools.screenshots import vscode_scene as scene

IN_THE_DOCS = {
    "setup": {"walkthrough": "light"},
    "lanes": {"start": "light", "lineage": "dark", "lane": "light"},
    "review": {"review": "dark", "inline": "light"},
    "loop": {"conversation": "dark"},
    "previews": {"previews": "dark"},
}
FONTS = """<fontconfig>
  <dir>{fonts}</dir><dir>/usr/share/fonts</dir><cachedir>{cache}</cachedir>
  <match><edit name="family" mode="append_last"><string>Ubuntu</string></edit></match>
</fontconfig>"""
SETTINGS = {
    "editor.fontFamily": "Source Code Pro",
    "editor.renderLineHighlight": "none",
    "editor.lightbulb.enabled": "off",
    "fanlane.review.style": "diff",
    "window.autoDetectColorScheme": True,
    "window.commandCenter": False,
    "window.title": "${rootName}",
    "workbench.layoutControl.enabled": False,
}


def setup_views(window, _):
    window.palette("Fanlane: Get Started")
    window.page.locator(".getting-started-step", has_text="Install an agent").click()
    expect(window.page.locator(".getting-started-step .complete").nth(1)).to_be_visible()
    yield "walkthrough"
    window.palette("Fanlane: New Run")
    page = window.webview()
    page.get_by_label("Task").fill(scene.TASK)
    expect(page.get_by_label("Set-up")).to_be_visible()
    yield "steps"
    page.get_by_role("button", name="Choose lanes").click()
    expect(page.get_by_label("Plan", exact=True).get_by_label("Set-up")).to_be_visible()
    yield "steps-in-plan"
    page.get_by_role("button", name="Give a key for").first.click()
    window.picker.locator("input[type=password]").fill("made-up-for-the-picture")
    yield "key"


def views(window, user):
    """Goes through the product, and yields the name of each view when it is on the screen."""
    window.open("fetch.py")
    window.press("Control+k")
    window.press("a")
    page = window.webview()
    page.get_by_label("Task").fill(scene.TASK)
    yield "task"
    page.get_by_role("button", name="Choose lanes").click()
    expect(page.get_by_role("button", name="Start 4 lanes")).to_be_enabled()
    yield "start"
    page.get_by_role("button", name="Start 4 lanes").click()
    expect(window.tab).to_contain_text("Lanes")
    expect(page.locator(".graph [data-lane=A]")).to_contain_text("done")
    yield "running"
    expect(window.toast("finished")).to_be_visible()
    window.clear_notifications()
    yield "lineage"
    page.locator(".graph [data-lane=B]").click()
    expect(page.get_by_role("heading", name="Changes")).to_be_visible()
    yield "lane"
    for tab in ("Changes", "Tests", "Network", "Authority"):
        page.get_by_role("tab", name=tab).click()
        yield f"lane-{tab.lower()}"
    page.locator(".graph [data-lane=C]").click()
    page.get_by_role("tab", name="Tests").click()
    page.get_by_role("button", name="Show the test output of lane C").click()
    expect(window.line("Traceback").first).to_be_visible()
    yield "test-output"
    window.palette("Fanlane: Accept Lane…")
    expect(window.picker.get_by_placeholder("Which lane?")).to_be_visible()
    yield "picker"
    window.pick("A ")
    expect(window.dialog).to_be_visible()
    yield "confirm"
    window.tidy()
    user.run(options=["-n", "19", "--detach"], task=scene.TASK)
    expect(window.row("Lane E")).to_be_visible()
    user.fanlane("cancel", "last", "A")
    expect(window.row("Lane C")).to_contain_text("done")
    user.fanlane("fork", "last", "C", "Try again", "--detach")
    window.palette("Fanlane: Show Lineage and Comparison")
    expect(page.locator(".graph [data-lane]")).to_have_count(20)
    window.clear_notifications()
    yield "twenty"
    window.palette("Fanlane: Search Runs…")
    expect(window.picker.get_by_role("option")).to_have_count(2)
    yield "search"


def shoot(window, theme, path):
    window.page.emulate_media(color_scheme=theme)
    expect(window.page.locator(f".monaco-workbench.{'vs-dark' if theme == 'dark' else 'vs'}")).to_be_visible()
    window.page.mouse.move(24, 500)
    if "inline" in path.name:
        # Its boxes are drawn anew for a theme, which moves the view.
        window.press("Alt+j")
        window.press("Alt+k")
    # Colours and code lenses arrive a moment later, and nothing announces them.
    time.sleep(2)
    window.page.screenshot(path=path)


@contextlib.contextmanager
def open_window(user):
    """VS Code on the user's project, with the pictures' fonts and size."""
    fonts = Path(os.environ["FANLANE_DEV_TOOLS"], "fonts/fonts")
    (user.root / "fonts.conf").write_text(FONTS.format(fonts=fonts, cache=user.root / "font-cache"))
    # code-server adds a folder of its own to PATH, which the authority card would then name.
    program = user.root / "fanlane"
    program.write_text(f'#!/bin/sh\nPATH={user.env["PATH"]} exec "{FANLANE}" "$@"\n')
    program.chmod(0o755)
    with (
        chromium({"FONTCONFIG_FILE": str(user.root / "fonts.conf")}) as browser,
        CodeServer(user, browser, SETTINGS | {"fanlane.serverPath": str(program)}) as code,
    ):
        yield code.window(user.project, viewport={"width": 1360, "height": 840}).ready()


def prepare_lanes(user):
    user.commit(scene.PROJECT)
    user.configure(scene.CONFIG)


SCENES = {
    "setup": ("downloader", lambda user: user.commit({"fetch.py": scene.FETCH}), setup_views),
    "lanes": ("downloader", prepare_lanes, views),
    "review": ("requests", vscode_review.prepare, vscode_review.views),
    "loop": ("requests", vscode_loop.prepare, vscode_loop.views),
    "previews": ("plants", vscode_previews.prepare, vscode_previews.views),
}


def take(name, folder, everything):
    project, prepare, views_of = SCENES[name]
    left = dict(IN_THE_DOCS[name])
    with tempfile.TemporaryDirectory() as root, contextlib.ExitStack() as leaving:
        user = User(Path(root), project=project)
        if needed := prepare(user):
            leaving.enter_context(needed)
        with open_window(user) as window:
            try:
                for view in views_of(window, user):
                    for theme in ("dark", "light") if everything else ():
                        shoot(window, theme, folder / f"vscode-{view}-{theme}.png")
                    if not everything and view in left:
                        shoot(window, left.pop(view), folder / f"vscode-{view}.png")
                        if not left:
                            break
            except Exception:
                window.page.screenshot(path=folder / "failure.png")
                raise
            finally:
                user.leave()


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--all", action="store_true")
    parser.add_argument("--only", choices=SCENES)
    given = parser.parse_args()
    for each in [given.only] if given.only else SCENES:
        take(each, given.folder, given.all)
