"""How the user's project has changed since a snapshot."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from fanlane.fs.folder import CHUNK
from fanlane.git import Git
from fanlane.model.files import Blobs, Change, Entry, Mode
from fanlane.model.keys import NO_KEYS, Keys
from fanlane.model.snapshot import Snapshot
from fanlane.screening.secret_files import is_untracked_secret, untracked_secrets
from fanlane.workspace.diff.changes import collect
from fanlane.workspace.git.private import private_gits_of
from fanlane.workspace.lane.prepare import record_direct
from fanlane.workspace.project import is_checkout
from fanlane.workspace.snapshot.layer import UNSURE
from fanlane.workspace.snapshot.store import SnapshotFiles, layer_of, read_file, record_of

_NOT_STORED = "0" * 40


@dataclass(frozen=True)
class _Keyless:
    """Stores no file that holds a key."""

    blobs: Blobs
    keys: Keys

    def put(self, content: bytes) -> str:
        return _NOT_STORED if self.keys.found_in(content) else self.blobs.put(content)

    def put_file(self, file: BinaryIO, size: int) -> str:
        start = file.tell()
        if self.keys and self.keys.found_among(iter(lambda: file.read(CHUNK), b"")):
            return _NOT_STORED
        file.seek(start)
        return self.blobs.put_file(file, size)

    def read(self, oid: str) -> bytes:
        return b"" if oid == _NOT_STORED else self.blobs.read(oid)

    def chunks(self, oid: str) -> Iterator[bytes]:
        return iter(()) if oid == _NOT_STORED else self.blobs.chunks(oid)


def changes_since(
    snapshot: Snapshot, scratch: Path, buffers: Mapping[str, bytes], blobs: Blobs, keys: Keys = NO_KEYS
) -> list[Change]:
    """With unsaved buffers in place of their files. It only reads the project, as it would a direct lane's work.

    A file that has come to hold one of `keys` stays as the snapshot has it, and a new secret stays out.
    """
    record_direct(snapshot, scratch)
    keyless = _Keyless(blobs, keys)
    changes = {
        change.path: change
        for change in collect(snapshot, scratch, keyless).changes
        if not (change.new and change.new.oid == _NOT_STORED)
    }
    new = {path: change.new.size for path, change in changes.items() if change.new and not change.old}
    for path in untracked_secrets(snapshot.project.root, new):
        del changes[path]
    for path, content in buffers.items():
        found = read_file(snapshot, path)
        if keys.found_in(content) or (
            not found and (_is_left_out(snapshot, path) or is_untracked_secret(path, content))
        ):
            continue
        old = replace(found[0], oid=blobs.put(found[1])) if found else None
        now = changes[path].new if path in changes else old
        mode = Mode.EXECUTABLE if now and now.mode is Mode.EXECUTABLE else Mode.FILE
        changes[path] = Change(path, old, Entry(mode, blobs.put(content), len(content)))
    return [change for change in changes.values() if change.old != change.new]


def differing(one: Snapshot, other: Snapshot) -> list[str]:
    """The files that two snapshots of a project do not have alike."""
    first, second = layer_of(one).stamps, layer_of(other).stamps
    alike = {path for path, stamp in first.items() if stamp != UNSURE and stamp == second.get(path)}
    paths = (first.keys() | second.keys()) - alike
    return sorted(path for path in paths if SnapshotFiles(one).entry(path) != SnapshotFiles(other).entry(path))


def _is_left_out(snapshot: Snapshot, path: str) -> bool:
    record = record_of(snapshot)
    names = (*record.left_out, *record.dependencies)
    return ".git" in path.split("/") or any(f"{path}/".startswith(f"{name}/") for name in names)


def head_now(snapshot: Snapshot) -> str | None:
    """The commit that the user has checked out."""
    root = snapshot.project.root
    git = Git(root, {"GIT_CEILING_DIRECTORIES": str(root.parent)})
    return git.ask("rev-parse", "--quiet", "--verify", "HEAD") if is_checkout(root) else None


def is_same_state(one: Snapshot, other: Snapshot) -> bool:
    """Whether a lane would find the same files, commit and branch in both. Their ids also differ by files' times."""
    first, second = (
        (each.head, each.dependencies, [git.read("HEAD") for git in private_gits_of(each)]) for each in (one, other)
    )
    return one.id == other.id or (first == second and not differing(one, other))
