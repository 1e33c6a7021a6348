"""Makes a lane's folder anew on a later snapshot, with its work and what it has installed."""

import os
import stat
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fanlane.fs.copy import Copier
from fanlane.fs.create import building
from fanlane.fs.errors import explained
from fanlane.fs.folder import is_content, is_real_folder
from fanlane.fs.locks import locked
from fanlane.fs.paths import ancestors, enclosing, joined, parent
from fanlane.fs.remove import remove_tree
from fanlane.fs.tree_reader import TreeReader
from fanlane.keep.path_rules import check_paths
from fanlane.model.files import Blobs, Change
from fanlane.model.snapshot import Setup, Snapshot
from fanlane.workspace.diff.changes import collect
from fanlane.workspace.lane.copy_budget import FOR_A_LANE, NO_COPIES
from fanlane.workspace.lane.create import lay_change, make_folders, make_lane
from fanlane.workspace.lane.dependencies import is_build_folder, remove_from
from fanlane.workspace.lane.layout import LaneFolder, open_lane
from fanlane.workspace.lane.saved_folders import Difference, difference
from fanlane.workspace.snapshot.store import layer_of

_LONG_AGO = 315_619_200
"""2 January 1980, which a zip file can still hold."""


def move_lane(
    before: Snapshot,
    source: Path,
    after: Snapshot,
    folder: Path,
    changes: Sequence[Change],
    blobs: Blobs,
    setup: Setup | None,
    *,
    unsettled: Collection[str],
    is_marked: bool,
) -> None:
    """`source` is only read. `changes` start from `after`."""
    check_paths(changes)
    collected = collect(before, source, blobs)
    with explained("The lane's files cannot be moved"), locked(source):
        old = open_lane(source)
        folder.mkdir(parents=True)
        lane = make_lane(after, folder, True, setup, NO_COPIES if old.method == "overlay" else FOR_A_LANE)
        has = {*lane.apart, *layer_of(after).stamps}
        repositories = (path for path in collected.repositories if path not in has)
        for path, found in _beside_the_diff(before, old, {*collected.ignored, *collected.left_behind, *repositories}):
            # Each in a folder of its own, where no link of the lane's is on the way.
            with building(folder / "staged") as staged:
                _bring_along(after, lane, path, found, staged)
        for change in sorted(changes, key=lambda change: change.new is not None):
            lay_change(change, lane, lane.origin(after), blobs)
        replace(
            lane,
            carried=tuple(each.path for each in changes if each.new),
            unsettled={each.path: each.new.oid if each.new else "" for each in changes if each.path in unsettled},
            is_marked=is_marked,
        ).publish()


def _beside_the_diff(snapshot: Snapshot, lane: LaneFolder, paths: Collection[str]) -> Iterator[tuple[str, Difference]]:
    """By folder. What it built in the user's build folders is left out, as it is of the earlier code."""
    folders = [path for path in lane.apart if path != ".git" and not is_build_folder(snapshot.project.root / path)]
    loose = Difference(lane.files, "")
    with TreeReader(lane.files, unlock=True) as files:
        for path in sorted(paths):
            with suppress(OSError):
                if stat.S_ISDIR((found := files.lstat(path)).st_mode):
                    folders.append(path)
                elif is_content(found):
                    loose.written[path] = found
    yield "", loose
    yield from ((path, difference(snapshot, lane, path, lambda _: False)) for path in folders if path != ".")


def _bring_along(snapshot: Snapshot, lane: LaneFolder, folder: str, found: Difference, staged: Path) -> None:
    """Leaves out what is in the way of one of the snapshot's files."""
    layer = layer_of(snapshot)

    def is_free(path: str) -> bool:
        return path not in layer.stamps and not any(map(layer.holds_file, ancestors(path)))

    if found.removed and folder in lane.apart:
        remove_from(snapshot, lane, folder, found.removed)
    if not (written := {path: each for path, each in found.written.items() if is_free(joined(folder, path))}):
        return
    replace(found, written=written).copy_to(staged / folder)
    if folder not in lane.apart and is_build_folder(staged / folder):
        # A build goes by times, and would take these for newer than what the user has changed meanwhile.
        for path in written:
            with suppress(FileNotFoundError):
                os.utime(staged / folder / path, (_LONG_AGO, _LONG_AGO), follow_symlinks=False)
    for path in lane.apart:
        if is_real_folder(staged / path):
            Copier().copy_folder(staged / path, remove_from(snapshot, lane, path, ()), ours=True)
        if is_real_folder((staged / path).parent):
            remove_tree(staged / path)
    for path in {parent(joined(folder, each)) for each in written}:
        if not enclosing(path, lane.apart):
            make_folders(lane, path, lane.origin(snapshot))
    Copier().copy_folder(staged, lane.files, ours=True)
