"""Fills a new lane's folder: an overlay's upper layers, or a copy."""

import os
import stat
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from fanlane.ecosystems.table import BUILD_FOLDERS
from fanlane.fs.copy import Copier, can_reflink, require_room_to_copy
from fanlane.fs.create import building, make_with_parents
from fanlane.fs.folder import Folder, is_real_folder
from fanlane.fs.overlay import can_hide, hide, hide_contents
from fanlane.fs.paths import ancestors, basename, enclosing, parent
from fanlane.fs.remove import remove_tree
from fanlane.fs.space import BLOCK
from fanlane.model.errors import FanlaneError
from fanlane.model.files import Blobs, Change, Mode
from fanlane.model.snapshot import Setup, Snapshot
from fanlane.model.text import shown_path
from fanlane.screening.secret_files import is_named_as_secret
from fanlane.workspace.lane.copy_budget import CopyBudget
from fanlane.workspace.lane.layout import LaneFolder
from fanlane.workspace.lane.setup import live_dependencies
from fanlane.workspace.snapshot.layer import FOLDER, Layer, load_stamps, save_stamps
from fanlane.workspace.snapshot.store import file_paths, record_of

_USE_OVERLAYS = "use a provider that has overlays (see fanlane doctor)"
_DATA = (".csv", ".tsv", ".jsonl", ".parquet", ".sql", ".dump", ".sqlite", ".sqlite3")


def make_lane(
    snapshot: Snapshot,
    folder: Path,
    overlay: bool,
    setup: Setup | None,
    allowance: CopyBudget,
    more: Mapping[str, Path] | None = None,
) -> LaneFolder:
    """`more` are dependency folders beside the snapshot's, or in their place, with what each starts as."""
    record, lowers = record_of(snapshot), {path: str(lower) for path, lower in (more or {}).items()}
    dependencies = dict.fromkeys((*(live_dependencies(setup) if setup else record.dependencies), *lowers))
    apart = ((".git",) if record.has_git else ()) + tuple(dependencies)
    name = setup.location.name if setup else None
    lane = LaneFolder(folder / "building", "overlay", str(snapshot.project.root), name, apart, lowers=lowers)
    lane = replace(lane, snapshot=snapshot.id)
    if not overlay or not can_hide(folder):
        return make_copy(snapshot, lane, None)
    own = [lane.origin(snapshot).lower, snapshot.location / "delta", snapshot.location / "git"]
    if snapshot.files > allowance.entries or not (left := allowance.on_disk_of(folder).less(own)):
        return _make_overlay(snapshot, lane)
    layered = []
    for path in dependencies:
        if rest := left.less([lane.lower(snapshot, path)]):
            left = rest
        else:
            layered.append(path)
    return make_copy(snapshot, replace(lane, layered=tuple(layered)), None)


def _make_overlay(snapshot: Snapshot, lane: LaneFolder) -> LaneFolder:
    origin, copier = lane.origin(snapshot), Copier()
    with building(lane.place):
        for number in range(len(lane.apart) + 1):
            lane.make_part(number)
        for path, kind in origin.written:
            make_with_parents(lane.files / (path if kind == FOLDER else parent(path)))
            if kind != FOLDER:
                copier.copy(origin.locate(path), lane.files / path)
        covered = {*origin.removed, *(path for path, kind in origin.written if kind != FOLDER)}
        for path in origin.removed:
            if covered.isdisjoint(ancestors(path)):
                hide(lane.files, path)
        for path in lane.apart:
            make_folders(lane, path, origin)
        _hide_private(snapshot, lane)
        folders = sum(1 for _ in os.walk(lane.place))
        return replace(lane, allocated=copier.allocated + BLOCK * (folders + 1)).publish()


def make_copy(snapshot: Snapshot, lane: LaneFolder, overlay: LaneFolder | None) -> LaneFolder:
    """With `overlay`, the copy carries on from that lane."""
    origin, copier = lane.origin(snapshot), Copier()
    lowers = {path: lane.lower(snapshot, path) for path in lane.apart if path not in lane.layered}
    with building(lane.place) as draft:
        lane = replace(lane, method="reflink" if can_reflink(draft) else "copy")
        require_room_to_copy([origin.lower, *lowers.values()], draft, "This lane's copy of the project", _USE_OVERLAYS)
        lane.files.parent.mkdir()
        origin.lay_out(lane.files, copier, copier.copy)
        copier.allocated += save_stamps(draft, lane.stamps())
        if overlay:
            copier.apply_upper(overlay.files, lane.files, seeded=dict(origin.written))
        for number, path in enumerate(lane.apart, 1):
            if not overlay:
                make_folders(lane, path, origin)
            if path in lane.layered:
                lane.make_part(number)
            elif is_real_folder(lane.files / path):
                copier.copy_folder(lowers[path], lane.files / path, ours=False)
        if not overlay:
            _hide_private(snapshot, lane)
        copier.allocated += save_stamps(lane.files.parent, lane.dependency_stamps())
        for path, number in overlay.overlays.items() if overlay else ():
            if overlay and is_real_folder(lane.files / path):
                copier.apply_upper(overlay.upper(number), lane.files / path)
        return replace(lane, allocated=copier.allocated).publish()


def private_files(snapshot: Snapshot, folder: str) -> set[str]:
    """What no lane gets of one of the user's dependency folders, by paths from that folder."""
    lower = snapshot.project.root / folder
    keyed = {path.removeprefix(f"{folder}/") for path in record_of(snapshot).withheld if path.startswith(f"{folder}/")}
    if basename(folder) not in BUILD_FOLDERS or not is_real_folder(lower):
        return keyed
    # A build folder is too large to scan, but people run their program there, with its keys and data.
    names = {name for name in os.listdir(lower) if is_named_as_secret(name) or name.endswith(_DATA)}
    names = {name for name in names if not os.path.isdir(lower / name)}
    # One with the name of a file of the project is the build's copy of that.
    return keyed | (names and names - set(map(basename, file_paths(snapshot))))


def _hide_private(snapshot: Snapshot, lane: LaneFolder) -> None:
    for path in lane.apart:
        for name in private_files(snapshot, path) if lane.lower(snapshot, path) == snapshot.project.root / path else ():
            if path in lane.overlays:
                hide(lane.upper(lane.overlays[path]), name)
            else:
                remove_tree(lane.files / path / name)


def copy_layered(snapshot: Snapshot, lane: LaneFolder) -> LaneFolder:
    """Turns a copy's dependency overlays into copies too, for a provider that no longer has overlays."""
    copier, stamps = Copier(), load_stamps(lane.files.parent)
    copied = {path: number for path, number in lane.overlays.items() if is_real_folder(lane.files / path)}
    lowers = [lane.lower(snapshot, path) for path in copied]
    require_room_to_copy(lowers, lane.place, "This lane's copy of the dependencies", _USE_OVERLAYS)
    lane = replace(lane, layered=())
    for path in copied:
        copier.copy_folder(lane.lower(snapshot, path), lane.files / path, ours=False)
    stamps |= {path: found for path, found in lane.dependency_stamps().items() if enclosing(path, copied)}
    save_stamps(lane.files.parent, stamps)
    for path, number in copied.items():
        copier.apply_upper(lane.upper(number), lane.files / path)
    return replace(lane, allocated=lane.allocated + copier.allocated).publish()


def make_folders(lane: LaneFolder, path: str, origin: Layer) -> None:
    """Makes `path` a folder in a lane that has not run yet, replacing any file or link in the way."""
    with Folder.at(lane.files) as here:
        for folder in sorted(filter(None, (path, *ancestors(path)))):
            name = basename(folder)
            found = here.status(name)
            if not found:
                here.mkdir(name)
            elif not stat.S_ISDIR(found.st_mode):
                here.remove(name, found.st_mode)
                here.mkdir(name)
                if lane.method == "overlay" and is_real_folder(origin.lower / folder):
                    hide_contents(lane.files / folder, origin.lower / folder)
            here.enter(name)


def lay_change(change: Change, lane: LaneFolder, origin: Layer, blobs: Blobs) -> None:
    path, place = change.path, lane.files / change.path
    if change.new is None and not origin.holds_file(path):
        return
    make_folders(lane, parent(path), origin)
    mode = os.lstat(origin.locate(path)).st_mode if origin.holds_file(path) else 0
    remove_tree(place)
    if change.new is None:
        if lane.method == "overlay" and os.path.lexists(origin.lower / path):
            hide(lane.files, path)
    elif change.new.mode == Mode.SYMLINK:
        target = blobs.read(change.new.oid)
        if not target or b"\0" in target:
            raise FanlaneError(f"{shown_path(path)} is a link with no usable target. Leave that change out.")
        os.symlink(target, place)
    else:
        with place.open("xb") as file:
            file.writelines(blobs.chunks(change.new.oid))
        bits = mode & 0o666 if stat.S_ISREG(mode) else 0o644
        place.chmod(bits | (bits & 0o444) >> 2 if change.new.mode == Mode.EXECUTABLE else bits)
