"""Saves what a set-up command made of a snapshot, for every lane to start from.

The command runs in an ordinary lane. That lane is then flattened into one tree, because an overlay has one lower layer.
"""

import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path

from fanlane.fs.copy import Copier, require_room_to_copy
from fanlane.fs.create import building
from fanlane.fs.errors import explained
from fanlane.fs.folder import is_real_folder
from fanlane.fs.locks import locked
from fanlane.fs.remove import remove_tree
from fanlane.fs.tree_reader import TreeReader
from fanlane.model.snapshot import Setup, Snapshot
from fanlane.workspace.lane.layout import LaneFolder, open_lane
from fanlane.workspace.outside.caches import lay_caches
from fanlane.workspace.snapshot.layer import save_stamps, stamp


def find_setup(snapshot: Snapshot, command: str) -> Setup | None:
    """`command` is only a key. Add to it whatever else the result depends on, such as an image."""
    location = _location(snapshot, command)
    return Setup(location) if location.exists() else None


def save_setup(snapshot: Snapshot, command: str, folder: Path, caches: Path | None = None) -> Setup:
    """Saves the lane in `folder`, in which the command has succeeded and whose sandbox has ended."""
    return make_setup(snapshot, command, lambda target: _flatten(snapshot, open_lane(folder), target), caches)


def make_setup(snapshot: Snapshot, command: str, lay: Callable[[Path], list[str]], caches: Path | None) -> Setup:
    """`lay` makes its files in a new folder, and returns its live dependencies."""
    location = _location(snapshot, command)
    with explained("The result of the set-up cannot be saved"), locked(location.parent):
        if not location.exists():
            with building(location.with_name("building")) as draft:
                live = lay(draft / "files")
                with TreeReader(draft / "files", unlock=False) as files:
                    save_stamps(draft, {path: stamp(found) for path, found in files.walk()})
                if caches:
                    lay_caches(caches, Setup(draft).caches)
                (draft / "live.json").write_text(json.dumps(live))
                draft.rename(location)
    return Setup(location)


def live_dependencies(setup: Setup) -> list[str]:
    """The dependency folders that the command did not touch, which lanes still take from the project."""
    live: list[str] = json.loads((setup.location / "live.json").read_bytes())
    return live


def _location(snapshot: Snapshot, command: str) -> Path:
    return snapshot.location / "setups" / hashlib.sha256(os.fsencode(command)).hexdigest()[:16]


def _flatten(snapshot: Snapshot, lane: LaneFolder, target: Path) -> list[str]:
    copier, live = Copier(), []
    touched = [path for number, path in enumerate(lane.apart, 1) if _has_entries(lane.upper(number))]
    sources = [lane.place, *(lane.lower(snapshot, path) for path in touched)]
    require_room_to_copy(sources, target.parent, "The result of the set-up", "leave out the set-up command")
    if lane.method == "overlay":
        origin = lane.origin(snapshot)
        origin.lay_out(target, copier, copier.link)
        copier.apply_upper(lane.files, target, seeded=dict(origin.written))
        for number, path in enumerate(lane.apart, 1):
            if path == ".git" or not is_real_folder(target / path):
                continue
            if path not in touched:
                live.append(path)
            else:
                copier.copy_folder(lane.lower(snapshot, path), target / path, ours=False)
                copier.apply_upper(lane.upper(number), target / path)
    else:
        copier.copy_folder(lane.files, target, ours=True)
    # Each lane gets the snapshot's own.
    remove_tree(target / ".git")
    return live


def _has_entries(upper: Path) -> bool:
    if not upper.exists():
        return False
    with TreeReader(upper, unlock=True) as files:
        return bool(files.entries(""))
