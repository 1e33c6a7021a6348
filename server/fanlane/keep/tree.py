"""Reads a snapshot's folder, and lays out files in a new folder of our own."""

import shutil
import stat
from collections.abc import Iterable
from pathlib import Path

from fanlane.fs.folder import CHUNK, Folder, is_content
from fanlane.fs.paths import basename, enclosing, parent
from fanlane.keep.entries import create_entry
from fanlane.keep.path_rules import forbidden
from fanlane.keep.work import LaneWork
from fanlane.model.errors import FanlaneError
from fanlane.model.files import Blobs, Change
from fanlane.model.text import shown_path


def listing(tree: Path) -> dict[str, int]:
    """The `st_mode` of each file, symlink and empty folder of a snapshot, without any `.git`."""
    try:
        with Folder.at(tree) as top:
            found = {path: each for path, each in top.walk(lambda path: not forbidden(path)) if not forbidden(path)}
    except OSError as error:
        raise FanlaneError(
            f"The snapshot at {shown_path(str(tree))} cannot be read ({error.strerror}). "
            "Accept the lane or keep it as a patch instead."
        ) from error
    occupied = set(map(parent, found))
    return {
        path: each.st_mode
        for path, each in found.items()
        if is_content(each) or (stat.S_ISDIR(each.st_mode) and path not in occupied)
    }


def fill(destination: Path, work: LaneWork) -> None:
    """Lays out the snapshot with the changes made."""
    modes, changed = listing(work.tree), {change.path for change in work.changes}
    with Folder.at(work.tree) as snapshot, Folder.at(destination) as top:
        for path, mode in modes.items():
            if not enclosing(path, changed):
                with snapshot.below(parent(path)) as source, top.below(parent(path), make=True) as target:
                    _copy(source, target, basename(path), mode)
    for change in work.changes:
        mode = modes.get(work.sources.get(change.path, change).path, 0)
        lay_out(destination, [change], work.blobs, _permissions(mode) if stat.S_ISREG(mode) else 0o666)


def lay_out(destination: Path, changes: Iterable[Change], blobs: Blobs, permissions: int = 0o666) -> None:
    with Folder.at(destination) as top:
        for change in changes:
            if change.new:
                with top.below(parent(change.path), make=True) as folder:
                    create_entry(folder, basename(change.path), change.new, blobs, permissions)


def _copy(source: Folder, target: Folder, name: str, mode: int) -> None:
    if stat.S_ISDIR(mode):
        target.mkdir(name)
    elif stat.S_ISLNK(mode):
        target.symlink(name, source.readlink(name))
    else:
        with source.open(name) as original, target.create(name, _permissions(mode)) as copy:
            shutil.copyfileobj(original, copy, CHUNK)


def _permissions(mode: int) -> int:
    # A snapshot may be read-only, but what is private in it stays so.
    return mode & 0o777 | stat.S_IWUSR
