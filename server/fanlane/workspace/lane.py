"""Makes a lane's own view of a snapshot: an overlay where the provider has them, else a reflink or a plain copy."""

import os
import stat
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fanlane.model.errors import FanlaneError, UsageError
from fanlane.model.files import Blobs, Change, Mode
from fanlane.model.snapshot import Method, Setup, Snapshot
from fanlane.model.text import shown_path
from fanlane.workspace.copying import (
    BLOCK,
    Copier,
    building,
    can_reflink,
    explained,
    is_real_folder,
    locked,
    make_whiteout,
    on_disk,
    require_room,
)
from fanlane.workspace.keep.names import ancestors, check_paths, parent
from fanlane.workspace.layer import FOLDER, UNSURE, Layer, load_stamps, save_stamps
from fanlane.workspace.layout import Lane, find_lane, open_lane
from fanlane.workspace.remove import remove_tree
from fanlane.workspace.setup import live_dependencies
from fanlane.workspace.shelf import record_of
from fanlane.workspace.untrusted import Untrusted
from fanlane_providers.api import Bind, Mount, Overlay

_FIX = "use a provider that has overlays (see fanlane doctor)"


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
                lane = _make(snapshot, folder, overlay, setup)
            elif lane.method == "overlay" and not overlay:
                lane = _make_copy(snapshot, replace(lane, place=folder / "building"), lane)
                remove_tree(folder / "overlay")
            return Workspace(
                _mounts(snapshot, lane),
                _workdir(snapshot, lane),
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
                apart = (*record.dependencies, *(path.rstrip("/") for path in record.ignored))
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
            lane = _make(snapshot, draft, True, setup)
            origin = lane.origin(snapshot)
            for change in sorted(changes, key=lambda change: change.new is not None):
                _lay(change, lane, origin, blobs)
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
            require_room(folder, _weight([source.upper(number) for number in numbers], draft), "The fork", _FIX)
            for number in numbers:
                lane.make_part(number)
                if source.method == "overlay":
                    copier.copy_upper(source.upper(number), lane.upper(number))
                else:
                    copier.copy_folder(source.files, lane.files, ours=True)
            if source.method != "overlay":
                start, now, copied = load_stamps(source.place), source.stamps(), lane.stamps()
                save_stamps(draft, {p: copied.get(p, UNSURE) if now.get(p) == s else UNSURE for p, s in start.items()})
            replace(lane, allocated=copier.allocated).publish()


def _make(snapshot: Snapshot, folder: Path, overlay: bool, setup: Setup | None) -> Lane:
    record = record_of(snapshot)
    dependencies = live_dependencies(setup) if setup else record.dependencies
    apart = ((".git",) if record.has_git else ()) + tuple(dependencies)
    lane = Lane(
        folder / "building", "overlay", str(snapshot.project.root), setup.location.name if setup else None, apart
    )
    if overlay and _has_whiteouts(folder):
        return _make_overlay(snapshot, lane)
    return _make_copy(snapshot, lane, None)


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


def _make_copy(snapshot: Snapshot, lane: Lane, overlay: Lane | None) -> Lane:
    """With `overlay`, the copy carries on from that lane."""
    origin, copier = lane.origin(snapshot), Copier()
    lowers = {path: lane.lower(snapshot, path) for path in lane.apart}
    with building(lane.place) as draft:
        lane = replace(lane, method="reflink" if can_reflink(draft) else "copy")
        require_room(draft, _weight([origin.lower, *lowers.values()], draft), "A copy for each lane", _FIX)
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


def _weight(folders: Sequence[Path], target: Path) -> int:
    """The disk that copies of the folders would take. A reflink takes only an inode."""
    weight, shares = 0, can_reflink(target)
    for folder in filter(is_real_folder, folders):
        shared = shares and folder.lstat().st_dev == target.stat().st_dev
        with Untrusted(folder, unlock=False) as files:
            weight += sum(BLOCK // 4 if shared else on_disk(found.st_size) for _, found in files.walk())
    return weight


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


def _lay(change: Change, lane: Lane, origin: Layer, blobs: Blobs) -> None:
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


def _mounts(snapshot: Snapshot, lane: Lane) -> tuple[Mount, ...]:
    root, record = snapshot.project.root, record_of(snapshot)
    if lane.method == "direct":
        # Each nested repository's folder is a mount too, or it could be renamed and another put in its place.
        writable = sorted({root / path for top in record.tops for path in (top, *ancestors(top))})
        borrowed = [source for place, source in record.history.items() if place == source]
        guarded = [Path(folder) for folder in (*record.git_folders, *borrowed) if os.path.exists(folder)]
        outermost = [folder for folder in guarded if not any(above in guarded for above in folder.parents)]
        return (
            *(Bind(folder, folder, writable=True) for folder in writable if is_real_folder(folder)),
            *(Bind(folder, folder) for folder in outermost),
        )
    history = [Bind(Path(source), Path(place)) for place, source in record.history.items() if os.path.isdir(source)]
    if lane.method != "overlay":
        return (Bind(lane.files, root, writable=True), *history)
    overlays = [Overlay(lane.origin(snapshot).lower, root, lane.files, lane.work(0))]
    for number, path in enumerate(lane.apart, 1):
        # The lane may have put a link in the mount's place, and the user may have removed their folder.
        if is_real_folder(lane.files / path):
            lower = lane.lower(snapshot, path)
            if not is_real_folder(lower):
                lower = lane.upper(number).with_name("empty")
                lower.mkdir(exist_ok=True)
            overlays.append(Overlay(lower, root / path, lane.upper(number), lane.work(number)))
    return (*overlays, *history)


def _workdir(snapshot: Snapshot, lane: Lane) -> Path:
    """The root, if the lane has removed the folder that it started in."""
    root, folder = snapshot.project.root, snapshot.project.folder
    for path in sorted(filter(None, (folder, *ancestors(folder)))):
        place = lane.files / path
        if lane.method == "overlay" and not os.path.lexists(place):
            return root / folder if is_real_folder(lane.origin(snapshot).lower / folder) else root
        if not is_real_folder(place):
            return root
    return root / folder
