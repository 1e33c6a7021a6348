"""What a direct lane has of the project's own folder. It can write only what the snapshot can bring back.

It sees what any lane sees. What the snapshot left out is covered with an empty file or folder, and each `.git` with
the snapshot's stand-in.
"""

import os
import stat
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fanlane.fs.folder import Folder, is_real_folder
from fanlane.fs.paths import ancestors, basename, enclosing, joined, parent
from fanlane.keep.attributes import Attributes, attributes_of
from fanlane.keep.steps import Receipt, WriteStep
from fanlane.model.errors import FanlaneError, UsageError, again
from fanlane.model.files import Change, Mode
from fanlane.model.snapshot import Snapshot
from fanlane.model.text import shown_path
from fanlane.workspace.diff.changes import LARGEST_FILE
from fanlane.workspace.git.ignore import is_tool_cache
from fanlane.workspace.snapshot.layer import FOLDER, UNSURE
from fanlane.workspace.snapshot.scan import Scan
from fanlane.workspace.snapshot.store import layer_of, record_of, snapshot_tree
from fanlane_providers.api import Bind, Mount, Overlay

MOST_MOUNTS = 2000
"""Bubblewrap takes 9,000 arguments, three for each mount."""
_GIT_FOLDERS = Path("/run/git-folders")
_ON_COPIES = again("Work on copies", direct=None)


def take_ignored_links(scan: Scan) -> None:
    """Adds ignored links to the snapshot. No mount can guard a link, so undo must be able to bring it back."""
    generated = {path.rstrip("/") for path in scan.generated}
    links = {path for path in (*scan.ignored, *scan.generated) if os.path.islink(scan.source / path)}
    links = {path for path in links if not any(folder in generated for folder in ancestors(path))}
    scan.ignored = [path for path in scan.ignored if path not in links]
    scan.generated = [path for path in scan.generated if path not in links]
    scan.ignored_links += links
    for path in links:
        scan.add_folder(parent(path))
        scan.stamps[path] = UNSURE


def check_direct(snapshot: Snapshot) -> None:
    record, root = record_of(snapshot), snapshot.project.root
    if snapshot.unsaved:
        raise UsageError("A direct lane works on the files as they are on disk. Save them first.", _ON_COPIES)
    if link := next((git for top in record.tops if (git := root / top / ".git").is_symlink()), None):
        raise FanlaneError(f"{shown_path(str(link))} is a link, which a direct lane could replace.", _ON_COPIES)
    guarded = {*_guarded(snapshot), *_beyond_undo(snapshot)}
    if len(guarded | {folder for path in guarded for folder in ancestors(path)}) > MOST_MOUNTS:
        raise FanlaneError(
            f"This project has {len(guarded):,} ignored or hard-linked files and folders, which undo could not bring "
            "back. That is too many to keep a direct lane from. Clear some away, or gather them in an ignored folder.",
            _ON_COPIES,
        )


def _guarded(snapshot: Snapshot) -> set[str]:
    record = record_of(snapshot)
    left_out = (path for path in record.left_out if not is_left_writable(snapshot, path))
    return {*left_out, *record.dependencies, *record.unusable_gits}


def is_left_writable(snapshot: Snapshot, path: str) -> bool:
    """Whether an ignored path goes unguarded. Bytecode does, as a mount in every folder would stop the lane from
    moving any. So does a tool's cache file, which cannot be replaced while it is a mount.

    Nothing does if the project holds a key, since the bytecode of that file would hold it too.
    """
    is_cache = is_tool_cache(path) and ("__pycache__" in path or not (snapshot.project.root / path).is_dir())
    return is_cache and not snapshot.keyed


def direct_mounts(snapshot: Snapshot, place: Path, private: Collection[str]) -> tuple[Mount, ...]:
    """`place` is the lane's own folder. `private` are the files of dependency folders that no lane gets."""
    root, record = snapshot.project.root, record_of(snapshot)
    (place / "empty").mkdir(exist_ok=True)
    (place / "blank").touch()
    gits = {joined(top, ".git") for top in record.tops if top or record.has_git}
    elsewhere = {str(path.relative_to(root)) for path in map(Path, record.git_folders) if root in path.parents}
    shown, read_only = {*record.dependencies, *record.generated}, _beyond_undo(snapshot)
    names = {*_guarded(snapshot), *private, *read_only, *(name for name in elsewhere if not enclosing(name, gits))}
    guards: dict[str, Mount] = {}
    for number, name in enumerate(sorted(names)):
        path = root / name
        if not os.path.exists(path) or os.path.realpath(path) != str(path):
            continue
        if name in shown and path.is_dir():
            # Tools fail where they cannot write to these. What they write is thrown away with the lane.
            upper, work = place / f"{number}/files", place / f"{number}/work"
            for folder in (upper, work):
                folder.mkdir(parents=True, exist_ok=True)
            guards[name] = Overlay(path, path, upper, work)
        elif name in shown or name in read_only:
            guards[name] = Bind(path, path)
        elif is_tool_cache(name) and path.is_dir():
            (cache := place / f"{number}/files").mkdir(parents=True, exist_ok=True)
            guards[name] = Bind(cache, path, writable=True)
        else:
            guards[name] = Bind(place / ("empty" if path.is_dir() else "blank"), path)
    # A folder that is a mount cannot be renamed, which would carry off what is guarded in it.
    inside = {*guards, *gits}
    above = {folder for path in inside for folder in ancestors(path) if not enclosing(folder, inside)}
    writable = (Bind(root / name, root / name, writable=True) for name in sorted({"", *above}))
    return (*writable, *guards.values(), *_stand_ins(snapshot, gits, place))


def without_overlays(mounts: tuple[Mount, ...]) -> tuple[Mount, ...]:
    """A direct lane's mounts, for a provider that has no overlays."""
    return tuple(Bind(each.lower, each.target) if isinstance(each, Overlay) else each for each in mounts)


def _stand_ins(snapshot: Snapshot, gits: Collection[str], place: Path) -> Iterator[Bind]:
    """Covers each `.git` with the snapshot's, since the user's own holds their stashes and their remotes' logins."""
    for number, name in enumerate(sorted(gits)):
        target = snapshot.project.root / name
        if target.is_file():
            pointer = place / f"git-{number}"
            pointer.write_text(f"gitdir: {_GIT_FOLDERS / str(number)}\n")
            yield Bind(pointer, target)
            target = _GIT_FOLDERS / str(number)
        yield Bind(snapshot.location / "git" if name == ".git" else snapshot_tree(snapshot) / name, target)


def restore_access(snapshot: Snapshot) -> None:
    """Makes readable again what a direct lane locked, or its changes could be neither collected nor undone."""
    layer = layer_of(snapshot)
    for path in sorted(filter(None, layer.stamps)):
        with suppress(OSError), Folder.at(snapshot.project.root, parent(path)) as folder:
            mode = folder.lstat(basename(path)).st_mode
            if stat.S_ISDIR(mode) and mode & 0o500 != 0o500 and not layer.holds_file(path):
                folder.chmod(basename(path), mode | stat.S_IRWXU)
            elif stat.S_ISREG(mode) and not mode & stat.S_IRUSR and layer.holds_file(path):
                folder.chmod(basename(path), os.lstat(layer.locate(path)).st_mode)


def direct_receipt(snapshot: Snapshot, changes: Sequence[Change]) -> Receipt:
    """As if an accept had made the changes, so that undo also restores permissions and empty folders."""
    root, layer, steps = snapshot.project.root, layer_of(snapshot), []
    for change in changes:
        had = now = None
        with suppress(OSError), Folder.at(root, parent(change.path)) as folder:
            now = attributes_of(folder, basename(change.path)) if change.new else None
        if change.old and change.old.mode is not Mode.SYMLINK:
            bits = stat.S_IMODE(os.lstat(layer.locate(change.path)).st_mode)
            had = replace(now or Attributes(0, -1, -1, ()), permissions=bits)
        steps.append(WriteStep(change.path, "", change.old, change.new, had, now))
    before = {path for path, stamp in layer.stamps.items() if stamp == FOLDER and "/.git/" not in f"/{path}/"}
    made = {folder for change in changes if change.new for folder in ancestors(change.path)} - before
    steps += (WriteStep(path, "", None, "folder") for path in sorted(made))
    steps += (WriteStep(path, "", "folder", None) for path in sorted(before) if not is_real_folder(root / path))
    return Receipt(tuple(steps))


def _beyond_undo(snapshot: Snapshot) -> set[str]:
    """The snapshot's files that are too large to come back, or that a write would change under other names too."""
    layer, found = layer_of(snapshot), set()
    for path in filter(layer.holds_file, layer.stamps):
        with suppress(OSError):
            status = os.lstat(f"{snapshot.project.root}/{path}")
            if stat.S_ISREG(status.st_mode) and (status.st_size > LARGEST_FILE or status.st_nlink > 1):
                found.add(path)
    return {path for path in found if "/.git/" not in path}
