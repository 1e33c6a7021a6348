"""One user, one code-server and one window for all the tests. Each test starts with no run and no open file."""

import contextlib
import shlex
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.editors.vscode.code_server import CodeServer, chromium
from tests.support.user import FANLANE, User, eventually


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def code(browser, tmp_path_factory):
    user = User(tmp_path_factory.mktemp("vscode"))
    user.commit({"README": "A project.\n"})
    relay = [sys.executable, str(Path(__file__).with_name("relay.py")), str(user.root / "gate"), FANLANE]
    # Not on PATH, as after `uv tool install` in an editor that was started from the desktop.
    program = user.home / ".local/bin/fanlane"
    program.parent.mkdir(parents=True)
    program.write_text(f'#!/bin/sh\nexec {shlex.join(relay)} "$@"\n')
    program.chmod(0o755)
    with CodeServer(user, browser) as code:
        yield code
    user.leave()


@pytest.fixture(scope="package")
def shared_window(code):
    window = code.window(code.user.project).ready()
    yield window
    window.close()


@pytest.fixture
def user(code):
    return code.user


@pytest.fixture
def window(shared_window, code, user):
    yield shared_window
    print(code.logs())
    try:
        shared_window.tidy()
        shared_window.set_style("inline")
    finally:  # A run that stayed would fail the next test too.
        for run in user.fanlane("status", "--json", quickly=True)["runs"]:
            user.fanlane("discard", run["id"], "--yes", quickly=True)
        user.configure("")
    expect(shared_window.sidebar.get_by_role("treeitem")).to_have_count(0)


@pytest.fixture
def edit_held(code):
    """`with edit_held(accept):` runs its block after the server has sent an edit, and before the editor has it."""
    gate = code.user.root / "gate"

    @contextlib.contextmanager
    def held(accept):
        gate.touch()
        try:
            accept()
            eventually(gate.with_suffix(".holding").exists, "the server sends an edit")
            yield
        finally:
            gate.unlink()
            gate.with_suffix(".holding").unlink(missing_ok=True)

    return held
