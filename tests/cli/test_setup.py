"""The steps to a first run, with Node from a mirror on the loopback."""

import asyncio
import hashlib
import io
import platform
import sys
import tarfile
import threading
from functools import partial

import psutil
import pytest
from lsprotocol import types

from tests.cli.test_login import talking
from tests.support.editor import JsonRpcException, until
from tests.support.newcomer import Files, Newcomer, serving
from tests.support.user import write_settings

NAME = f"node-v22.0.0-linux-{'x64' if platform.machine() == 'x86_64' else 'arm64'}"


@pytest.fixture
def mirror(user, tools):
    """It has the layout of Node's distribution. The Node in it is a script that hands over to a real one."""
    folder = user.root / "mirror"
    for name in ("v22.0.0", "latest-v22.x"):
        (folder / name).mkdir(parents=True)
    script = b'#!/bin/sh\n[ "$1" = --version ] && exec echo v22.0.0\nWHOSE=fanlane exec /usr/bin/node "$@"\n'
    with tarfile.open(archive := folder / f"v22.0.0/{NAME}.tar.gz", "w:gz") as packed:
        (member := tarfile.TarInfo(f"{NAME}/bin/node")).size, member.mode = len(script), 0o755
        packed.addfile(member, io.BytesIO(script))
    checksum = hashlib.sha256(archive.read_bytes()).hexdigest()
    (folder / "latest-v22.x/SHASUMS256.txt").write_text(f"{'0' * 64}  {NAME}.tar.xz\n{checksum}  {NAME}.tar.gz\n")
    with serving(partial(Files, directory=folder)) as address:
        user.env["NODEJS_ORG_MIRROR"] = f"{address}/"
        yield archive


def test_node_is_installed_only_if_it_matches_its_checksum_and_lanes_then_run_it(user, mirror):
    whole, own = mirror.read_bytes(), user.home / ".local/share/fanlane"
    mirror.write_bytes(whole + b"\0")
    assert "does not match its checksum" in user.fanlane("agents", "install", "node", status=1)
    assert not any(own.iterdir())
    mirror.write_bytes(whole)
    assert "Installed Node v22.0.0" in user.fanlane("agents", "install", "node")
    assert [each.name for each in own.iterdir()] == ["node"]

    adapter = "#!/usr/bin/env node\nrequire('fs').writeFileSync('node', process.env.WHOSE)"
    write_settings(user.home, {"bin/claude-agent-acp": adapter})
    (user.home / "bin/claude-agent-acp").chmod(0o755)
    user.commit({"f": "text\n"})
    user.env["ANTHROPIC_API_KEY"] = "made-up"
    user.fanlane("run", "a task", "--agent", "claude", status=1)
    assert user.hunk("fanlane")["path"] == "node"


def test_a_virtualenv_that_nothing_ignores_is_not_taken_for_source(user):
    user.commit({"f": "text\n"})
    user.sh(f"{sys.executable} -m venv --without-pip .venv; rm -f .venv/.gitignore")
    install = "echo 'print(7)' >$(echo .venv/lib/*/site-packages)/added.py"
    run = user.run(f"{install}; .venv/bin/python -m added >f")
    assert run["snapshot"]["files"] == 1
    assert [(hunk["path"], hunk["new_text"]) for hunk in user.hunks()] == [("f", "7\n")]


async def test_an_editor_cancels_an_install_that_hangs(user, open_editor, tools):
    asked, over = threading.Event(), threading.Event()

    class Silent(Files):
        def do_GET(self):
            asked.set()
            over.wait()

    with serving(Silent) as address:
        user.env |= {"npm_config_registry": address, "PATH": f"{tools}/node/bin:{user.env['PATH']}"}
        editor = await open_editor(plugin=True)
        installing = asyncio.ensure_future(editor.do("install", agent="gemini"))
        await until(asked.is_set)
        (token,) = editor.client.progress_reports
        editor.client.window_work_done_progress_cancel(types.WorkDoneProgressCancelParams(token=token))
        with pytest.raises(JsonRpcException, match="was cancelled"):
            await installing
        over.set()
    assert not psutil.Process(editor.process.pid).children()


def test_the_sandbox_step_is_done_only_once_its_command_has_made_one_work(user):
    programs = {
        "bwrap": "echo 'No permissions to create new namespace' >&2; exit 1",
        "sudo": f'case "$*" in *"bubblewrap socat"*) rm {user.home}/bin/bwrap;; esac',
    }
    for name, script in programs.items():
        write_settings(user.home, {f"bin/{name}": f"#!/bin/sh\n{script}\n"})
        (user.home / "bin" / name).chmod(0o755)
    user.env["PATH"] = f"{user.home}/bin:{user.env['PATH']}"
    assert "fanlane agents install sandbox" in user.fanlane("setup", status=1)
    user.fanlane("agents", "install", "sandbox")
    assert user.fanlane("setup", "--json")["steps"][0]["done"]


@pytest.mark.timeout(600)
def test_setup_leads_from_a_local_package_to_a_lane(user):
    user.commit({"f": "old\n"})
    with Newcomer(user) as new:
        assert "fanlane agents install gemini" in user.fanlane("setup", status=1)
        user.fanlane("agents", "install", "gemini", "--package", new.package.parent)
        talking(
            user,
            ["setup"],
            ("Which?", "\n"),
            ("API key for", f"{new.key}\n"),
            ("only you can read?", "y\n"),
            ("Run the demo?", "n\n"),
            ("A task for", "<<edit f old new>>\n"),
        )
        assert user.hunk("new")["lanes"] == ["A"]
