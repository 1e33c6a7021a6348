"""Does the task of docs/tutorial.md with the real agents and a scripted model: prints the output, takes the pictures.

usage: ./dev isolated .venv/bin/python -m tools.screenshots.tutorial CLONE WHEELS FOLDER

CLONE is a clone of pallets/itsdangerous at 672971d. WHEELS holds the wheels of pytest, freezegun and flit_core<4.
"""

import os
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from unittest import mock

from playwright.sync_api import expect

from tests.editors.vscode.diff_editor import DiffEditor
from tests.support import model_api
from tests.support.agents import agents_path
from tests.support.model_script import TOOL_RESULT, next_move
from tests.support.user import User
from tools.screenshots import tutorial_scene as scene
from tools.screenshots.vscode import open_window, shoot


def scripted_move(history, *rest):
    """The model reads its script in the prompt. Adding it here keeps it out of the task that the pictures show."""

    def with_script(text):
        return text + "".join(script for prompt, script in scene.SCRIPTS.items() if prompt in text)

    return next_move([entry if entry is TOOL_RESULT else with_script(entry) for entry in history], *rest)


def show(user, *arguments):
    print(f"$ fanlane {shlex.join(arguments)}\n{user.fanlane(*arguments, status=None)}", flush=True)


def in_the_terminal(user):
    show(user, "agents")
    show(user, "run", scene.TASK, "--agent", "claude", "--agent", "codex", "--agent", "gemini")
    show(user, "compare", "last")
    show(user, "diff", "last", "B", "--against", "A")


def in_the_editor(user, folder):
    with open_window(user) as window:
        expect(window.row("Lane C ")).to_contain_text("done")
        window.palette("Fanlane: Show Lineage and Comparison")
        expect(window.webview().locator(".graph [data-lane]")).to_have_count(3)
        shoot(window, "light", folder / "tutorial-compare.png")
        window.tidy()
        show(user, "follow-up", "last", "C", scene.FOLLOW_UP)
        window.review(user.status())
        diff = DiffEditor(window)
        window.row(re.compile(r"timed\.py.*isinstance")).first.click(position={"x": 60, "y": 10})
        expect(diff.line("total_seconds")).to_be_visible()
        shoot(window, "light", folder / "tutorial-review.png")
        window.on_hunk(None, "Alt+y")
        expect(window.unsaved).to_have_count(1)
        window.save()


def to_the_end(user):
    show(user, "accept", "last", "C")
    show(user, "accept", "last", "A", "--file", "tests")
    show(user, "check", "last")
    print(user.sh("git status --short"))
    show(user, "discard", "last")
    show(user, "discard", "last", "--yes")


def main(clone, wheels, folder):
    with (
        tempfile.TemporaryDirectory() as root,
        model_api.ModelApi(Path(root)) as api,
        mock.patch.object(model_api, "next_move", scripted_move),
    ):
        user = User(Path(root), project="itsdangerous")
        shutil.copytree(clone, user.project, dirs_exist_ok=True)
        uv = Path(os.environ["FANLANE_DEV_TOOLS"], "uv/bin/uv")
        user.sh(f"'{uv}' venv; '{uv}' pip install --no-index -f '{wheels}' -e . pytest freezegun")
        user.configure(api.config, provider="auto")
        user.env |= api.keys | {"PATH": agents_path()}
        try:
            in_the_terminal(user)
            in_the_editor(user, folder)
            to_the_end(user)
        finally:
            user.leave()


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
