"""One user's machine: a home folder, a project, a place for snapshots, and lanes that run in real sandboxes."""

import asyncio
import os
import secrets
import stat
from dataclasses import dataclass
from pathlib import Path

from fanlane.model.files import Mode
from fanlane.store.objects import Objects
from fanlane.workspace.diff.changes import collect
from fanlane.workspace.lane.copy_budget import CopyBudget
from fanlane.workspace.lane.prepare import prepare_direct, prepare_lane
from fanlane.workspace.outside.toolchains import find_toolchains
from fanlane.workspace.project import find_project
from fanlane.workspace.snapshot.store import release_snapshot
from fanlane.workspace.snapshot.take import take_snapshot
from fanlane_providers import registry
from fanlane_providers.api import Bind, SandboxSpec
from tests.support.projects import SHAPES, sh

BOTH_METHODS = ("overlay", "copy")


def contents(root):
    """Each file and link outside `.git`, with its mode as git has it."""
    found = {}
    for folder, folders, files in os.walk(root):
        for path in (Path(folder, name) for name in folders + files):
            name = path.relative_to(root)
            if ".git" in name.parts:
                continue
            if path.is_symlink():
                found[str(name)] = (Mode.SYMLINK, os.fsencode(os.readlink(path)))
            elif path.is_file():
                found[str(name)] = (Mode.EXECUTABLE if path.stat().st_mode & 0o100 else Mode.FILE, path.read_bytes())
    return found


def untouched(root):
    """A value that any write below `root` changes, even one that puts the same bytes back."""
    found = {}
    for folder, folders, files in os.walk(root):
        for path in (Path(folder, name) for name in folders + files):
            facts = path.lstat()
            # Git marks a shared index as in use whenever it reads one.
            still = stat.S_ISDIR(facts.st_mode) or path.name.startswith("sharedindex.")
            found[path] = (facts.st_mode, facts.st_ino) if still else (facts.st_mode, facts.st_ino, facts.st_ctime_ns)
    return found


class Site:
    def __init__(self, folder, providers):
        self.folder, self.providers = folder, providers
        self.user, self.home = folder / "home", folder / "state/snapshots"
        self.user.mkdir()
        self.start = self.user / "project"
        self.blobs = Objects(folder / "objects")
        self.snapshots = []

    @property
    def root(self):
        return find_project(self.start).root

    def shape(self, name):
        self.start = SHAPES[name](self.user, dict(os.environ))
        return self

    def project(self, script=""):
        """A repository with `notes.txt`, in which the script has run."""
        sh(self.user, dict(os.environ), f"start project\n{script}")
        return self

    def sh(self, script):
        return sh(self.start, dict(os.environ), script)

    def snapshot(self, **options):
        self.snapshots.append(take_snapshot(find_project(self.start), self.home, **options))
        return self.snapshots[-1]

    def release(self):
        while self.snapshots:
            release_snapshot(self.snapshots.pop())

    def lane(self, snapshot=None, method="overlay", setup=None):
        folder = self.folder / "state/lanes" / secrets.token_hex(4)
        return Lane(self, snapshot or self.snapshot(), folder, method, setup)

    def applied(self, before, changes):
        """What `contents` would give if the changes were accepted."""
        after = dict(before)
        for change in changes:
            assert after.pop(change.path, None) == (change.old and (change.old.mode, self.blobs.read(change.old.oid)))
            if change.new:
                after[change.path] = (change.new.mode, self.blobs.read(change.new.oid))
        return after


@dataclass
class Lane:
    site: Site
    snapshot: object
    folder: Path
    method: str
    setup: object = None
    provider: str = "bubblewrap"

    def prepare(self):
        if self.method == "direct":
            return prepare_direct(self.snapshot, self.folder)
        if self.method == "layered":
            allowance = CopyBudget(100, 1 << 20)
            return prepare_lane(self.snapshot, self.folder, True, self.setup, allowance)
        return prepare_lane(self.snapshot, self.folder, self.method == "overlay", self.setup)

    async def sandbox(self, programs=()):
        made = self.prepare()
        tools = find_toolchains(os.environ, self.snapshot.project.root, programs)
        home, scratch = self.folder / "home", self.folder / f"scratch-{secrets.token_hex(4)}"
        home.mkdir(exist_ok=True)
        scratch.mkdir()
        spec = SandboxSpec(
            name=f"lane-{secrets.token_hex(6)}",
            owner="workspace-tests",
            scratch=scratch,
            mounts=(Bind(home, self.site.user, writable=True), *tools.mounts, *made.mounts),
            workdir=made.workdir,
            env={"HOME": str(self.site.user), "PATH": tools.path, "LANG": "C.UTF-8", **tools.env},
        )
        return await registry.load(self.provider, self.site.providers).create(spec)

    def attempt(self, script, programs=()):
        """Returns a script's exit status and all that it printed."""

        async def run():
            sandbox = await self.sandbox(programs)
            try:
                process = await sandbox.exec(["sh", "-ec", f"exec 2>&1\n{script}"])
                printed, _ = await process.communicate()
                return process.returncode, os.fsdecode(printed)
            finally:
                await sandbox.hand_back()

        return asyncio.run(run())

    def run(self, script, programs=()):
        status, printed = self.attempt(script, programs)
        assert status == 0, printed
        return printed

    def collect(self):
        return collect(self.snapshot, self.folder, self.site.blobs)

    def changed(self):
        """For each changed path, its new text or None."""
        changes = self.collect().changes
        return {change.path: change.new and os.fsdecode(self.site.blobs.read(change.new.oid)) for change in changes}

    def notes(self):
        return "\n".join(self.collect().notes)
