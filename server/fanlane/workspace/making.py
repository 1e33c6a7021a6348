"""Fills a new lane's folder: an overlay's upper layers, or a copy."""

import os
import stat
from dataclasses import replace
from pathlib import Path

from fanlane.model.errors import FanlaneError
from fanlane.model.files import Blobs, Change, Mode
from fanlane.model.snapshot import Setup, Snapshot
from fanlane.model.text import shown_path
from fanlane.workspace.copying import (
    BLOCK,
    Copier,
    building,
    can_reflink,
    is_real_folder,
    make_whiteout,
    require_room_to_copy,
)
from fanlane.workspace.keep.names import ancestors, parent
from fanlane.workspace.layer import FOLDER, Layer, save_stamps
from fanlane.workspace.layout import Lane
from fanlane.workspace.remove import remove_tree
from fanlane.workspace.setup import live_dependencies
from fanlane.workspace.shelf import record_of


def make_lane(snapshot: Snapshot, folder: Path, overlay: bool, setup: Setup | None) -> Lane:
    record = record_of(snapshot)
    dependencies = live_dependencies(setup) if setup else record.dependencies
    apart = ((".git",) if record.has_git else ()) + tuple(dependencies)
    lane = Lane(
        folder / "building", "overlay", str(snapshot.project.root), setup.location.name if setup else None, apart
    )
    if overlay and _has_whiteouts(folder):
        return _make_overlay(snapshot, lane)
    return make_copy(snapshot, lane, None)


def _has_whiteouts(folder: Path) -> bool:
    remove_tree(folder / "whiteout")
    try:
        make_whiteout(folder / "whiteout")
    except OSError:
        return False
    (folder / "whiteout").unlink()
    return True


def _make_overlay(snapshot: Snapshot, lane: Lane) -> Lane:
    origin, copier = lane.origin(snapshot), Copier()
    with building(lane.place):
        for number in range(len(lane.apart) + 1):
            lane.make_part(number)
        for path, kind in origin.written:
            (lane.files / (path if kind == FOLDER else parent(path))).mkdir(parents=True, exist_ok=True)
            if kind != FOLDER:
                copier.copy(origin.locate(path), lane.files / path)
        covered = {*origin.removed, *(path for path, kind in origin.written if kind != FOLDER)}
        for path in origin.removed:
            if covered.isdisjoint(ancestors(path)):
                (lane.files / path).parent.mkdir(parents=True, exist_ok=True)
                make_whiteout(lane.files / path)
        for path in lane.apart:
            _make_folders(lane, path, origin)
        folders = sum(1 for _ in os.walk(lane.place))
        return replace(lane, allocated=copier.allocated + BLOCK * (folders + 1)).publish()


def make_copy(snapshot: Snapshot, lane: Lane, overlay: Lane | None) -> Lane:
    """With `overlay`, the copy carries on from that lane."""
    origin, copier = lane.origin(snapshot), Copier()
    lowers = {path: lane.lower(snapshot, path) for path in lane.apart}
    with building(lane.place) as draft:
        lane = replace(lane, method="reflink" if can_reflink(draft) else "copy")
        fix = "use a provider that has overlays (see fanlane doctor)"
        require_room_to_copy([origin.lower, *lowers.values()], draft, "This lane's copy of the project", fix)
        lane.files.parent.mkdir()
        origin.lay_out(lane.files, copier, copier.copy)
        copier.allocated += save_stamps(draft, lane.stamps())
        if overlay:
            copier.apply_upper(overlay.files, lane.files, seeded=dict(origin.written))
        for number, path in enumerate(lane.apart, 1):
            if not overlay:
                _make_folders(lane, path, origin)
            if is_real_folder(lane.files / path):
                copier.copy_folder(lowers[path], lane.files / path, ours=False)
                if overlay:
                    copier.apply_upper(overlay.upper(number), lane.files / path)
        return replace(lane, allocated=copier.allocated).publish()


def _make_folders(lane: Lane, path: str, origin: Layer) -> None:
    """In a lane that has not run yet. Whatever else is in the way is replaced."""
    for folder in sorted(filter(None, (path, *ancestors(path)))):
        place = lane.files / folder
        if place.is_symlink() or not place.is_dir():
            replaces = os.path.lexists(place)
            remove_tree(place)
            place.mkdir()
            if replaces and lane.method == "overlay" and is_real_folder(origin.lower / folder):
                for name in os.listdir(origin.lower / folder):
                    make_whiteout(place / name)


def lay_change(change: Change, lane: Lane, origin: Layer, blobs: Blobs) -> None:
    path, place = change.path, lane.files / change.path
    if change.new is None and not origin.holds_file(path):
        return
    _make_folders(lane, parent(path), origin)
    mode = os.lstat(origin.locate(path)).st_mode if origin.holds_file(path) else 0
    remove_tree(place)
    if change.new is None:
        if lane.method == "overlay" and os.path.lexists(origin.lower / path):
            make_whiteout(place)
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
