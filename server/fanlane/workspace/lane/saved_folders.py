"""Saves what a sandbox changed in folders that never come back, such as `node_modules` or `target`.

LOCATION/kept.json
LOCATION/files/PATH     each new or changed file, by its path in the project

It is a copy, because a lane could swap its own folder for a link while another sandbox is mounting it.
"""

import hashlib
import json
import os
import stat
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from fanlane.fs.copy import Copier
from fanlane.fs.create import make_with_parents
from fanlane.fs.folder import CHUNK, Walk, is_content
from fanlane.fs.overlay import hidden_paths
from fanlane.fs.paths import ancestors, basename, joined, parent
from fanlane.fs.space import on_disk, require_room
from fanlane.fs.tree_reader import TreeReader
from fanlane.model.snapshot import Snapshot
from fanlane.workspace.lane.layout import LaneFolder
from fanlane.workspace.snapshot.layer import load_stamps, stamp
from fanlane.workspace.snapshot.store import layer_of


@dataclass(frozen=True)
class SavedFolders:
    location: Path
    id: str
    folders: list[str]
    removed: list[str] = field(default_factory=list)
    whole: list[str] = field(default_factory=list)
    """The folders that are all there, and not only their changes."""
    names: list[str] = field(default_factory=list)
    """What changed, for showing."""

    @property
    def files(self) -> Path:
        return self.location / "files"

    def save(self) -> None:
        (self.location / "kept.json").write_text(json.dumps(asdict(self) | {"location": None}))


def find_saved(location: Path) -> SavedFolders | None:
    with suppress(FileNotFoundError):
        return SavedFolders(**json.loads((location / "kept.json").read_bytes()) | {"location": location})
    return None


def new_folders(snapshot: Snapshot, lane: LaneFolder, is_wanted: Callable[[str], bool]) -> list[str]:
    """The outermost folders that the lane made, of those for which `is_wanted` holds."""
    known, found = layer_of(snapshot).stamps, []

    def enter(folder: str) -> bool:
        if folder in lane.apart or basename(folder) == ".git":
            return False
        if folder not in known and is_wanted(folder):
            found.append(folder)
            return False
        return True

    with TreeReader(lane.files, unlock=False) as files:
        for _ in files.walk(enter):
            pass
    return found


@dataclass
class Difference:
    """What a sandbox wrote and removed in one folder. Paths start at the folder."""

    source: Path
    prefix: str
    """Where the folder is in `source`."""
    written: dict[str, os.stat_result] = field(default_factory=dict)
    removed: list[str] = field(default_factory=list)

    def digest(self) -> bytes:
        written = sorted((path, each.st_mode, each.st_size, each.st_mtime_ns) for path, each in self.written.items())
        return hashlib.sha256(ascii((written, sorted(self.removed))).encode()).digest()

    def copy_to(self, target: Path) -> None:
        make_with_parents(target)
        needed = sum(on_disk(found.st_size) for found in self.written.values())
        require_room(target, needed, "What was installed or built", "discard older runs")
        copier = Copier()
        with TreeReader(self.source, unlock=True) as files:
            for path, found in self.written.items():
                make_with_parents((target / path).parent)
                copier.copy_entry(files, joined(self.prefix, path), found, target / path)


def difference(snapshot: Snapshot, lane: LaneFolder, folder: str, is_noise: Callable[[str], bool]) -> Difference:
    before = lane.lower(snapshot, folder) if folder in lane.apart else lane.origin(snapshot).lower / folder
    if folder in lane.overlays:
        return upper_difference(Difference(lane.upper(lane.overlays[folder]), ""), before, is_noise)
    found = Difference(lane.files, folder)
    if lane.method == "overlay":
        return upper_difference(found, before, is_noise)
    with suppress(FileNotFoundError), TreeReader(lane.files, unlock=True) as files:
        stamps = load_stamps(lane.files.parent if folder in lane.apart else lane.place)
        start = {path[len(folder) + 1 :]: each for path, each in stamps.items() if path.startswith(f"{folder}/")}
        now = dict(_walk(files, folder, is_noise))
        changed = {path: each for path, each in now.items() if is_content(each) and start.get(path) != stamp(each)}
        found.written = _without_equal(files, folder, changed, before)
        gone = {path for path in start.keys() - now.keys() if not any(map(is_noise, (path, *ancestors(path))))}
        found.removed = [path for path in gone if parent(path) not in gone]
    return found


def upper_difference(found: Difference, before: Path, is_noise: Callable[[str], bool]) -> Difference:
    with TreeReader(found.source, unlock=True) as files:
        now = dict(_walk(files, found.prefix, is_noise))
        found.written = _without_equal(files, found.prefix, {p: e for p, e in now.items() if is_content(e)}, before)
        found.removed = [path for path in hidden_paths(files, found.prefix, now, before) if not is_noise(path)]
    return found


def _walk(files: TreeReader, folder: str, is_noise: Callable[[str], bool]) -> Walk:
    start, above = f"{folder}/" if folder else "", {folder, *ancestors(folder)}

    def is_inside(path: str) -> bool:
        return path.startswith(start) and not is_noise(path[len(start) :])

    walk = files.walk(lambda path: path in above or is_inside(path))
    return ((path[len(start) :], found) for path, found in walk if is_inside(path))


def _without_equal(
    files: TreeReader, folder: str, written: Mapping[str, os.stat_result], before: Path
) -> dict[str, os.stat_result]:
    """Drops the files that are as they were, as after installing the same version again."""

    def is_equal(path: str, found: os.stat_result) -> bool:
        with suppress(OSError):
            old = os.lstat(before / path)
            if (old.st_mode, old.st_size) != (found.st_mode, found.st_size):
                return False
            if stat.S_ISLNK(found.st_mode):
                return files.readlink(joined(folder, path)) == os.fsencode(os.readlink(before / path))
            with files.open(joined(folder, path)) as new, (before / path).open("rb") as other:
                return all(chunk == other.read(CHUNK) for chunk in iter(lambda: new.read(CHUNK), b""))
        return False

    return {path: found for path, found in written.items() if not is_equal(path, found)}
