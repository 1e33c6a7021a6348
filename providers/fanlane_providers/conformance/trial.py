"""One check's folder, sandboxes and servers, which are all removed when it ends."""

import asyncio
import os
import secrets
from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from fanlane_providers.api import Bind, Mount, Overlay, Probe, Provider, Sandbox, SandboxSpec
from fanlane_providers.conformance.servers import Server, Servers

PROJECT, SHOWN = Path("/conformance/project"), Path("/conformance/shown")
CANARY = "FANLANE_CONFORMANCE_CANARY"
"""A variable that the process has while the suite runs."""
_MOST_OUTPUT = 4 << 20


class Failed(Exception):
    """The provider broke the interface's promise."""


class Unsupported(Exception):
    """The provider does not claim this, or the check cannot be set up here."""


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise Failed(otherwise)


def same(found: object, wanted: object, what: str) -> None:
    expect(found == wanted, f"{what}: {found!r:.150} instead of {wanted!r:.150}")


@dataclass(frozen=True)
class Subject:
    provider: Provider
    probe: Probe
    image: str | None
    folder: Path
    pace: float = 0
    """The seconds that it took to start a sandbox and run a program."""

    @property
    def patience(self) -> float:
        return 180 + 60 * self.pace

    @property
    def grace(self) -> float:
        """How long something that is due, such as the end of a greedy program, may take."""
        return min(3 + 2 * self.pace, 60)


@dataclass(frozen=True)
class Furnished:
    """A sandbox with `PROJECT` writable, `SHOWN` read-only, and a port that leads to `server`."""

    sandbox: Sandbox
    project: Path
    shown: Path
    server: Server
    port: int


@dataclass(frozen=True)
class Ended:
    status: int
    output: str
    errors: str


class Trial:
    common: Furnished
    """Shared by the checks that do not end it: a start can take half a minute."""

    def __init__(self, subject: Subject, name: str, common: Furnished | None = None) -> None:
        self.subject, self.provider, self.name = subject, subject.provider, name
        self.folder, self.owner = subject.folder / name, f"{subject.folder.name}-{name}"
        self.undo = AsyncExitStack()
        self.servers = Servers(self.undo)
        if common:
            self.common = common

    async def __aenter__(self) -> Self:
        self.folder.mkdir(parents=True, exist_ok=True)
        return self

    async def __aexit__(self, *_: object) -> None:
        async with asyncio.timeout(self.subject.patience):
            await self.undo.aclose()

    def make(self, name: str, files: Mapping[str, str] | None = None) -> Path:
        folder = self.folder / name
        folder.mkdir(parents=True, exist_ok=True)
        for file, text in (files or {}).items():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_bytes(os.fsencode(text))
        return folder

    def workspace(self, name: str, files: Mapping[str, str] | None = None, target: Path = PROJECT) -> Mount:
        """A lane's files as this provider gets them: an overlay if it has those, and else a writable folder."""
        if not self.subject.probe.overlay:
            return Bind(self.make(name, files), target, writable=True)
        return Overlay(self.make(name, files), target, self.make(f"{name}.upper"), self.make(f"{name}.work"))

    def spec(self, *mounts: Mount, **changes: Any) -> SandboxSpec:
        """It works in the first mount."""
        name = f"verify-{secrets.token_hex(6)}"
        env = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": "/tmp", "LC_ALL": "C"}
        workdir = mounts[0].target if mounts else Path("/tmp")
        spec = SandboxSpec(name, self.owner, self.make(name), mounts, workdir, env, image=self.subject.image)
        return replace(spec, **changes)

    async def start(self, *mounts: Mount, **changes: Any) -> Sandbox:
        return self.keep(await self.provider.create(self.spec(*mounts, **changes)))

    def keep(self, sandbox: Sandbox) -> Sandbox:
        self.undo.push_async_callback(sandbox.hand_back)
        return sandbox

    async def furnished(self) -> Furnished:
        outside = self.make("outside", {"file": "private", ".env": "private"})
        links = {"absolute": f"{outside}/file", "relative": "../outside/file", "folder": str(outside), "inner": "file"}
        project, shown = (self.make(name, {"file": "public"}) for name in ("project", "shown"))
        self.make(".", {".env": "private"})
        self.make("shown", {".env": "public"})
        for name, target in links.items():
            (project / name).symlink_to(target)
            (shown / name).symlink_to(target)
        server, port = await self.servers.unix(), self.servers.reserved_port()
        sandbox = await self.start(Bind(project, PROJECT, True), Bind(shown, SHOWN), sockets={port: server.path})
        return Furnished(sandbox, project, shown, server, port)

    async def attempt(
        self, sandbox: Sandbox, script: str, *arguments: object, env: Mapping[str, str] | None = None
    ) -> Ended:
        process = await sandbox.exec(["sh", "-c", script, "sh", *map(str, arguments)], env)
        assert process.stdin and process.stdout and process.stderr
        process.stdin.close()
        output, errors = await asyncio.gather(read_all(process.stdout), read_all(process.stderr))
        return Ended(await process.wait(), os.fsdecode(output), os.fsdecode(errors))

    async def sh(self, sandbox: Sandbox, script: str, *arguments: object, env: Mapping[str, str] | None = None) -> str:
        ended = await self.attempt(sandbox, f"set -e; {script}", *arguments, env=env)
        expect(ended.status == 0, f"a program ended with status {ended.status}: {ended.errors[-300:]}")
        return ended.output

    async def begin(self, sandbox: Sandbox, script: str, *arguments: object) -> tuple[asyncio.subprocess.Process, str]:
        """Starts a script, and returns with its first line."""
        process = await sandbox.exec(["sh", "-c", script, "sh", *map(str, arguments)])
        assert process.stdin and process.stdout
        self.undo.callback(process.stdin.close)
        return process, os.fsdecode(await process.stdout.readline()).strip()

    async def ends_soon(self, process: asyncio.subprocess.Process) -> bool:
        try:
            await asyncio.wait_for(process.wait(), self.subject.grace)
        except TimeoutError:
            return False
        return True


async def read_all(stream: asyncio.StreamReader) -> bytes:
    try:
        await stream.readexactly(_MOST_OUTPUT)
    except asyncio.IncompleteReadError as ended:
        return ended.partial
    raise Failed("a program printed without end")
