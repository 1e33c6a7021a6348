"""Turns what a lane left into changes against its snapshot. The lane may still be running."""

import hashlib
import io
import os
import stat
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path
from typing import BinaryIO

from fanlane.ecosystems.table import PACKAGE_FOLDERS
from fanlane.fs.errors import explained
from fanlane.fs.folder import CHUNK
from fanlane.fs.locks import locked
from fanlane.fs.paths import ancestors, basename, enclosing
from fanlane.fs.tree_reader import TreeReader
from fanlane.keep.entries import mode_of
from fanlane.keep.path_rules import forbidden
from fanlane.model.files import Blobs, Change, Entry, Mode
from fanlane.model.snapshot import Collected, Snapshot
from fanlane.model.text import byte_size
from fanlane.workspace.diff.added_ignored import ignored_checkouts, include_added, include_moved
from fanlane.workspace.diff.changed_paths import find_changed_paths
from fanlane.workspace.git.ignore import LaneRules, is_tool_cache
from fanlane.workspace.lane.layout import LaneFolder, find_lane, open_lane
from fanlane.workspace.snapshot.layer import Layer
from fanlane.workspace.snapshot.notes import listed
from fanlane.workspace.snapshot.store import layer_of, record_of

LARGEST_FILE = 2 << 30

_LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\n"
_LFS_POINTER_SIZES = range(120, 200)
# An agent's own sandbox guards these names by mounting over them, and makes an empty file for each that is missing.
_STUB_NAMES = frozenset(
    ".bash_profile .bashrc .profile .zprofile .zshrc .gitconfig .gitmodules .ripgreprc .mcp.json "  # noqa: SIM905
    ".vscode .idea .claude .codex .agents".split()
)
_BARE_STUB_NAMES = frozenset(("HEAD", "config", "hooks", "objects", "refs"))

_IGNORED = "Ignored, so not offered"
_GENERATED = "Ignored by git, so the changes to them are not offered"
_IN_DEPENDENCIES = "Added to git inside a dependency folder, so not offered"
_WITHHELD = "Written in place of files of yours that lanes do not get, so not offered"
_STUBS = "Empty files left by the agent's own sandbox, so not offered"
_SPECIAL = "Neither files nor links, so not offered"
_UNREADABLE = "Could not be read, so not offered"
_TOO_LARGE = f"Larger than {byte_size(LARGEST_FILE)}, so not offered"
_POINTERS = "Replaced by their Git LFS pointers, so not offered"
_FORBIDDEN = "Some systems would take these for .git, so not offered"
_REPOSITORIES = "New repositories, of which only the files are offered"
_LOST_WITH_THE_LANE = (_UNREADABLE, _TOO_LARGE, _FORBIDDEN, _WITHHELD)


def fingerprint(folder: Path) -> int:
    """Changes whenever the lane's files do. It reads no content and starts no process."""
    with explained("The lane's files cannot be read"):
        lane = find_lane(folder)
        return hash(frozenset(lane.stamps().items())) if lane else 0


def collect(snapshot: Snapshot, folder: Path, blobs: Blobs) -> Collected:
    """Stores the old and the new content of each change in `blobs`. A lane that was never made has no changes."""
    with explained("The lane's files cannot be read or stored"):
        if find_lane(folder) is None:
            return Collected(())
        with locked(folder):
            lane = open_lane(folder)
            with TreeReader(lane.files, unlock=lane.method != "direct") as files:
                return _collect(snapshot, lane, files, blobs)


def _collect(snapshot: Snapshot, lane: LaneFolder, files: TreeReader, blobs: Blobs) -> Collected:
    base, origin, record = layer_of(snapshot), lane.origin(snapshot), record_of(snapshot)
    with tempfile.TemporaryDirectory(prefix="fanlane-rules-") as scratch:
        rules = LaneRules(snapshot.location / "rules", record.tops, Path(scratch))
        changed = find_changed_paths(lane, files, base, origin, rules, record.generated)
    stranded = include_added(changed, snapshot, lane, files, base)
    include_moved(changed, files, base)
    left: defaultdict[str, set[str]] = defaultdict(set)
    left[_IGNORED] = {path for path in changed.ignored if path not in origin.stamps}
    left[_GENERATED] = {path for path, found in changed.generated.items() if _differs(path, found, files, base, origin)}
    left |= {_IN_DEPENDENCIES: stranded, _SPECIAL: changed.special, _REPOSITORIES: changed.repositories}
    if lane.method != "direct":
        left[_WITHHELD] = _in_place_of(record.withheld, changed.present)
    left[_UNREADABLE] = {path or "." for path in changed.unreadable}
    changes = [Change(path, store_file(base, path, blobs), None) for path in changed.gone]
    for path, found in sorted(changed.present.items()):
        if path in left[_WITHHELD]:
            continue
        match _examine(path, found, files, base, origin, blobs):
            # What a direct lane did has been done, and only a change that is listed can be undone.
            case Change() as change if lane.method != "direct" and _is_lost_to_a_pointer(change, blobs):
                left[_POINTERS].add(path)
            case Change() as change:
                changes.append(change)
            case str(reason):
                left[reason].add(path)
    notes = tuple(listed(reason, paths) for reason, paths in left.items() if paths)
    behind = sorted(path for reason in _LOST_WITH_THE_LANE for path in left[reason])
    checkouts = dict(ignored_checkouts(left[_IGNORED], files))
    repositories = sorted({*changed.repositories, *(git for git, is_clone in checkouts.items() if is_clone)})
    if not changes and lane.method != "direct":  # Ignored files are a by-product, unless they are all that there is.
        examined = {folder for path in checkouts for folder in ancestors(path)}
        behind += sorted(filterfalse(_is_made_again, (left[_IGNORED] | left[_GENERATED]) - examined))
    changes.sort(key=lambda change: change.path)
    return Collected(tuple(changes), notes, tuple(behind), tuple(repositories), tuple(sorted(changed.ignored)))


def _is_made_again(path: str) -> bool:
    return is_tool_cache(path) or not PACKAGE_FOLDERS.isdisjoint(path.split("/"))


def _in_place_of(withheld: Collection[str], paths: Iterable[str]) -> set[str]:
    """The paths that collide with a withheld file. The lane wrote them without seeing what the user has there."""
    files, folders = set(withheld), {folder for path in withheld for folder in ancestors(path)}
    return {path for path in paths if path in folders or enclosing(path, files)} if files else set()


@dataclass(frozen=True, slots=True)
class _Open:
    mode: Mode
    size: int
    file: BinaryIO

    def store(self, blobs: Blobs) -> Entry:
        self.file.seek(0)
        return Entry(self.mode, blobs.put_file(self.file, self.size), self.size)

    def digest(self) -> bytes:
        self.file.seek(0)
        digest, left = hashlib.sha256(), self.size
        while chunk := self.file.read(min(left, CHUNK)):
            digest.update(chunk)
            left -= len(chunk)
        return digest.digest()


def _examine(
    path: str, found: os.stat_result, files: TreeReader, base: Layer, origin: Layer, blobs: Blobs
) -> Change | str | None:
    """The change, or the reason to leave it out, or `None` if there is none."""
    if not origin.holds_file(path) and not base.holds_file(path) and _is_stub(path, found):
        return _STUBS
    if forbidden(path) and not base.holds_file(path):
        return _FORBIDDEN
    try:
        new = _open_new(files, path, found)
    except OSError as error:
        if files.is_transient(error):
            raise
        return _UNREADABLE
    with new.file:
        if _is_as_it_was(path, new, base, origin):
            return None
        if new.size > LARGEST_FILE:
            return _TOO_LARGE
        try:
            entry = new.store(blobs)
        except EOFError:
            return _UNREADABLE
    return Change(path, store_file(base, path, blobs) if base.holds_file(path) else None, entry)


def _is_as_it_was(path: str, new: _Open, base: Layer, origin: Layer) -> bool:
    for layer in {base, origin}:
        if layer.holds_file(path):
            with _open_old(layer, path) as old:
                if (old.mode, old.size) == (new.mode, new.size) and old.digest() == new.digest():
                    return True
    return False


def _differs(path: str, found: os.stat_result, files: TreeReader, base: Layer, origin: Layer) -> bool:
    try:
        new = _open_new(files, path, found)
    except OSError:
        return True
    with new.file:
        return not _is_as_it_was(path, new, base, origin)


def _is_lost_to_a_pointer(change: Change, blobs: Blobs) -> bool:
    """Git in a lane has no filters, so what it checks out of Git LFS is the pointer."""

    def is_pointer(entry: Entry) -> bool:
        return entry.size in _LFS_POINTER_SIZES and blobs.read(entry.oid).startswith(_LFS_POINTER)

    return change.old is not None and change.new is not None and is_pointer(change.new) and not is_pointer(change.old)


def _is_stub(path: str, found: os.stat_result) -> bool:
    if found.st_size or not stat.S_ISREG(found.st_mode):
        return False
    # Bubblewrap makes its mount points read-only, which tells them from a lane's own empty files.
    guarded = path.startswith(".") or "/." in path or basename(path) in _BARE_STUB_NAMES
    return basename(path) in _STUB_NAMES or (guarded and not found.st_mode & 0o222)


def _open_new(files: TreeReader, path: str, found: os.stat_result) -> _Open:
    if stat.S_ISLNK(found.st_mode):
        target = files.readlink(path)
        return _Open(Mode.SYMLINK, len(target), io.BytesIO(target))
    file = files.open(path)
    found = os.fstat(file.fileno())
    return _Open(mode_of(found.st_mode), found.st_size, file)


@contextmanager
def _open_old(layer: Layer, path: str) -> Iterator[_Open]:
    place = layer.locate(path)
    found = os.lstat(place)
    link = stat.S_ISLNK(found.st_mode)
    with io.BytesIO(os.fsencode(os.readlink(place))) if link else open(place, "rb") as file:
        yield _Open(mode_of(found.st_mode), found.st_size, file)


def store_file(base: Layer, path: str, blobs: Blobs) -> Entry:
    with _open_old(base, path) as old:
        return old.store(blobs)
