"""Makes a lane's own view of a snapshot: a copy where that is cheap or the only way, else an overlay."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from fanlane.fs.copy import Copier, require_room_to_copy
from fanlane.fs.create import building
from fanlane.fs.errors import explained
from fanlane.fs.locks import locked
from fanlane.fs.remove import remove_tree
from fanlane.keep.path_rules import check_paths
from fanlane.model.errors import FanlaneError, UsageError
from fanlane.model.files import Blobs, Change
from fanlane.model.snapshot import Method, Setup, Snapshot
from fanlane.workspace.lane.copy_budget import NO_COPIES, CopyBudget
from fanlane.workspace.lane.create import copy_layered, lay_change, make_copy, make_lane
from fanlane.workspace.lane.dependencies import Dependencies
from fanlane.workspace.lane.layout import LaneFolder, find_lane, open_lane
from fanlane.workspace.lane.mounts import mounts_of, workdir_of
from fanlane.workspace.snapshot.layer import UNSURE, Stamps, load_stamps, save_stamps
from fanlane.workspace.snapshot.store import record_of
from fanlane_providers.api import Mount


@dataclass(frozen=True)
class Workspace:
    mounts: tuple[Mount, ...]
    workdir: Path
    method: Method
    seconds: float
    allocated: int
    """The bytes of disk that making it took."""


def prepare_lane(
    snapshot: Snapshot, folder: Path, overlay: bool, setup: Setup | None = None, allowance: CopyBudget = NO_COPIES
) -> Workspace:
    """`overlay` says whether the provider has overlays. A lane that is there keeps its changes and its set-up."""
    started, folder = time.monotonic(), folder.resolve()
    with explained("The lane's files cannot be made"):
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder):
            lane = find_lane(folder)
            if lane is None:
                lane = make_lane(snapshot, folder, overlay, setup, allowance)
            elif lane.method == "overlay" and not overlay:
                lane = make_copy(snapshot, replace(lane, place=folder / "building"), lane)
                remove_tree(folder / "overlay")
            elif lane.layered and not overlay:
                lane = copy_layered(snapshot, lane)
            return Workspace(
                mounts_of(snapshot, lane),
                workdir_of(snapshot, lane),
                lane.method,
                time.monotonic() - started,
                lane.allocated,
            )


def prepare_direct(snapshot: Snapshot, folder: Path) -> Workspace:
    """The user's own project, writable where undo can restore it. `prepare_lane` then gives the same."""
    if snapshot.unsaved or snapshot.revision:
        raise UsageError("A direct lane works on the files as they are on disk. Save them, and name no commit.")
    record_direct(snapshot, folder)
    return prepare_lane(snapshot, folder, overlay=True)


def record_direct(snapshot: Snapshot, folder: Path) -> None:
    """Makes `folder` a lane whose changes are those of the project itself."""
    record = record_of(snapshot)
    with explained("The lane cannot be recorded"):
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder), building(folder / "building") as draft:
            if find_lane(folder) is None:
                apart = (*([".git"] if record.has_git else []), *record.dependencies, *record.left_out)
                LaneFolder(draft, "direct", str(snapshot.project.root), None, apart).publish()


def lay_changes(
    snapshot: Snapshot,
    folder: Path,
    changes: Sequence[Change],
    blobs: Blobs,
    setup: Setup | None = None,
    allowance: CopyBudget = NO_COPIES,
    dependencies: Dependencies | None = None,
) -> None:
    """Makes `folder` a lane that holds the snapshot with these changes, in place of any lane that was there."""
    check_paths(changes)
    with explained("The lane's files cannot be made"):
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder), building(folder.resolve() / "laying") as draft:
            more = dependencies.lowers(snapshot, setup) if dependencies else {}
            lane = make_lane(snapshot, draft, True, setup, allowance, more)
            if dependencies:
                dependencies.lay(snapshot, lane)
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
            uppers = [0] * (source.method == "overlay") + list(source.overlays.values())
            folders = [source.upper(number) for number in {0, *uppers}]
            require_room_to_copy(folders, draft, "The fork", "discard older runs")
            for number in uppers:
                lane.make_part(number)
                copier.copy_upper(source.upper(number), lane.upper(number))
            if source.method != "overlay":
                lane.make_part(0)
                copier.copy_folder(source.files, lane.files, ours=True)
                _restamp(source.place, source.stamps(), draft, lane.stamps())
                _restamp(source.files.parent, source.dependency_stamps(), lane.files.parent, lane.dependency_stamps())
            replace(lane, allocated=copier.allocated).publish()


def _restamp(source: Path, now: Stamps, target: Path, copied: Stamps) -> None:
    """What the source has not touched counts as untouched in its copy."""
    with suppress(FileNotFoundError):
        start = load_stamps(source)
        untouched = {path: stamp for path, stamp in copied.items() if now.get(path) == start.get(path, UNSURE)}
        save_stamps(target, {path: untouched.get(path, UNSURE) for path in start})
