import asyncio
import os
import pickle
import secrets
import shutil
import sys
from pathlib import Path

import pytest

from fanlane_providers import registry
from fanlane_providers.api import Bind, Overlay, SandboxSpec

# No package of a bubblewrap without overlays can be installed beside the system's, so this stands for one.
OLD_BWRAP = """#!/bin/sh
for word; do
  case $word in
    --version) echo bubblewrap 0.8.0; exit;;
    --overlay*|--tmp-overlay) echo "bwrap: Unknown option $word" >&2; exit 1;;
  esac
done
exec {} "$@"
"""


class Bench:
    """A provider, a project folder to mount, and sandboxes that are removed after the test."""

    def __init__(self, name, folder):
        self.folder, self.state = folder, folder / "state"
        self.provider = registry.load(name, self.state)
        self.project = self.make("project")
        self.owner = secrets.token_hex(4)
        self.sandboxes = []

    def make(self, name, **files):
        folder = self.folder / name
        folder.mkdir(parents=True, exist_ok=True)
        for file, text in files.items():
            (folder / file).write_text(text)
        return folder

    def overlay(self, lower, target, name="layer"):
        return Overlay(lower, Path(target), self.make(f"{name}/upper"), self.make(f"{name}/work"))

    def spec(self, *mounts, **changes):
        fields = {
            "name": f"test-{secrets.token_hex(4)}",
            "owner": self.owner,
            "scratch": self.folder / "scratch",
            "mounts": (Bind(self.project, Path("/project"), writable=True), *mounts),
            "workdir": Path("/project"),
            "env": {"PATH": "/usr/bin:/bin", "HOME": "/tmp/my home é"},
        }
        return SandboxSpec(**fields | changes)

    async def start(self, *mounts, **changes):
        self.sandboxes.append(sandbox := await self.provider.create(self.spec(*mounts, **changes)))
        return sandbox

    async def start_elsewhere(self, spec, script, on_terminal=False, **options):
        job = self.folder / "job"
        job.write_bytes(pickle.dumps((self.provider.name, self.state, spec, on_terminal, ["sh", "-c", script])))
        return await asyncio.create_subprocess_exec(
            sys.executable, Path(__file__).with_name("caller.py"), job, **options
        )

    @staticmethod
    async def attempt(sandbox, script, *arguments, env=None):
        process = await sandbox.exec(["sh", "-ec", script, "sh", *map(str, arguments)], env)
        output, errors = await process.communicate()
        return process.returncode, os.fsdecode(output), os.fsdecode(errors)

    async def sh(self, sandbox, script, *arguments, env=None):
        status, output, errors = await self.attempt(sandbox, script, *arguments, env=env)
        assert status == 0, errors
        return output


@pytest.fixture(params=["bubblewrap", "podman"])
def backend(request):
    return request.param


@pytest.fixture
async def bench(backend, tmp_path, tools, monkeypatch):
    # As bare as a program that an editor has started.
    for name in ("XDG_RUNTIME_DIR", "USER"):
        monkeypatch.delenv(name, raising=False)
    folder = tmp_path / "my home é"
    monkeypatch.setenv("HOME", str(folder))
    name, _, version = backend.partition(" ")
    if version == "0.8":
        (tmp_path / "bwrap").write_text(OLD_BWRAP.format(shutil.which("bwrap", path=os.defpath)))
        (tmp_path / "bwrap").chmod(0o755)
    if version:
        monkeypatch.setenv("PATH", str(tmp_path if version == "0.8" else tools / "bubblewrap/bin"), prepend=":")
    bench = Bench(name, folder)
    yield bench
    await asyncio.gather(*(sandbox.hand_back() for sandbox in bench.sandboxes))
