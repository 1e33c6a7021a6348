"""Makes a lane's own view of a snapshot: an overlay where the provider has them, else a reflink or a plain copy."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fanlane.model.errors import FanlaneError, UsageError
from fanlane.model.files import Blobs, Change
from fanlane.model.snapshot import Method, Setup, Snapshot
from fanlane.workspace.copying import (
    Copier,
    building,
    explained,
    locked,
    require_room_to_copy,
)
from fanlane.workspace.keep.names import check_paths
from fanlane.workspace.layer import UNSURE, load_stamps, save_stamps
from fanlane.workspace.layout import Lane, find_lane, open_lane
from fanlane.workspace.making import lay_change, make_copy, make_lane
from fanlane.workspace.mounts import mounts_of, workdir_of
from fanlane.workspace.remove import remove_tree
from fanlane.workspace.shelf import record_of
from fanlane_providers.api import Mount


@dataclass(frozen=True)
class Workspace:
    mounts: tuple[Mount, ...]
    workdir: Path
    method: Method
    seconds: float
    allocated: int
    """The bytes of disk that making it took."""


def prepare_lane(snapshot: Snapshot, folder: Path, overlay: bool, setup: Setup | None = None) -> Workspace:
    """`overlay` says whether the provider has overlays. A lane that is there keeps its changes and its set-up."""
    started, folder = time.monotonic(), folder.resolve()
    with explained("The lane's files cannot be made"):
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder):
            lane = find_lane(folder)
            if lane is None:
                lane = make_lane(snapshot, folder, overlay, setup)
            elif lane.method == "overlay" and not overlay:
                lane = make_copy(snapshot, replace(lane, place=folder / "building"), lane)
                remove_tree(folder / "overlay")
            return Workspace(
                mounts_of(snapshot, lane),
                workdir_of(snapshot, lane),
                lane.method,
                time.monotonic() - started,
                lane.allocated,
            )


def prepare_direct(snapshot: Snapshot, folder: Path) -> Workspace:
    """The user's own project, writable but for every `.git`. Later, `prepare_lane` on this folder gives the same."""
    if snapshot.unsaved or snapshot.revision:
        raise UsageError("A direct lane works on the files as they are on disk. Save them, and leave out --from.")
    record = record_of(snapshot)
    with explained("The lane cannot be recorded"):
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder), building(folder / "building") as draft:
            if find_lane(folder) is None:
                apart = (*([".git"] if record.has_git else []), *record.dependencies, *record.left_out)
                Lane(draft, "direct", str(snapshot.project.root), None, apart).publish()
    return prepare_lane(snapshot, folder, overlay=True)


def lay_changes(
    snapshot: Snapshot, folder: Path, changes: Sequence[Change], blobs: Blobs, setup: Setup | None = None
) -> None:
    """Makes `folder` a lane that holds the snapshot with these changes, in place of any lane that was there."""
    check_paths(changes)
    with explained("The lane's files cannot be made"):
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder), building(folder.resolve() / "laying") as draft:
            lane = make_lane(snapshot, draft, True, setup)
            origin = lane.origin(snapshot)
            for change in sorted(changes, key=lambda change: change.new is not None):
                lay_change(change, lane, origin, blobs)
            while old := find_lane(folder):
                remove_tree(old.place)
            lane.place.rename(folder / lane.place.name)


def fork_lane(source_folder: Path, folder: Path) -> None:
    """Makes `folder` a lane that starts where another has got to."""
    with explained("The lane cannot be forked"):
        source = open_lane(source_folder)
        if source.method == "direct":
            raise FanlaneError("A direct lane has no files of its own to fork. Start a new run.")
        folder.mkdir(parents=True, exist_ok=True)
        with locked(source_folder), locked(folder), building(folder / "building") as draft:
            lane, copier = replace(source, place=draft), Copier()
            numbers = range(len(source.apart) + 1 if source.method == "overlay" else 1)
            require_room_to_copy([source.upper(number) for number in numbers], draft, "The fork", "discard older runs")
            for number in numbers:
                lane.make_part(number)
                if source.method == "overlay":
                    copier.copy_upper(source.upper(number), lane.upper(number))
                else:
                    copier.copy_folder(source.files, lane.files, ours=True)
            if source.method != "overlay":
                start, now, copied = load_stamps(source.place), source.stamps(), lane.stamps()
                untouched = {path: stamp for path, stamp in copied.items() if now.get(path) == start.get(path, UNSURE)}
                save_stamps(draft, {path: untouched.get(path, UNSURE) for path in start})
            replace(lane, allocated=copier.allocated).publish()
