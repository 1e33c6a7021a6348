"""Reads a snapshot's folder, and lays out files in a new folder of our own."""

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fanlane.fs import disk
from fanlane.fs.names import ancestors, basename, enclosing, forbidden, parent
from fanlane.keep.work import LaneWork
from fanlane.model.errors import FanlaneError
from fanlane.model.files import Blobs, Change
from fanlane.model.text import shown_path


def listing(tree: Path) -> dict[str, int]:
    """The `st_mode` of each file, symlink and empty folder of a snapshot, without any `.git`."""
    found, pending = {}, [""]
    while pending:
        folder = pending.pop()
        try:
            with os.scandir(tree / folder) as scan:
                modes = {os.path.join(folder, each.name): each.stat(follow_symlinks=False).st_mode for each in scan}
        except OSError as error:
            raise FanlaneError(
                f"The snapshot at {shown_path(str(tree / folder))} cannot be read ({error.strerror}). "
                "Accept the lane or keep it as a patch instead."
            ) from error
        modes = {path: mode for path, mode in modes.items() if not forbidden(path)}
        if folder and not modes:
            found[folder] = stat.S_IFDIR
        pending += (path for path, mode in modes.items() if stat.S_ISDIR(mode))
        found |= {path: mode for path, mode in modes.items() if stat.S_ISREG(mode) or stat.S_ISLNK(mode)}
    return found


def fill(destination: Path, work: LaneWork) -> None:
    """Lays out the snapshot with the changes made."""
    tree, changed = work.tree, {change.path for change in work.changes}
    modes = listing(tree)
    for path, mode in modes.items():
        if enclosing(path, changed):
            continue
        with _holder(destination, path) as folder:
            if stat.S_ISDIR(mode):
                os.mkdir(basename(path), dir_fd=folder)
            elif stat.S_ISLNK(mode):
                os.symlink(os.readlink(tree / path), basename(path), dir_fd=folder)
            else:
                with (tree / path).open("rb") as source, disk.writer(folder, basename(path), _bits(mode)) as copy:
                    shutil.copyfileobj(source, copy, disk.CHUNK)
    for change in work.changes:
        mode = modes.get(work.sources.get(change.path, change).path, 0)
        lay_out(destination, [change], work.blobs, _bits(mode) if stat.S_ISREG(mode) else 0o666)


def lay_out(destination: Path, changes: Iterable[Change], blobs: Blobs, permissions: int = 0o666) -> None:
    for change in changes:
        if change.new:
            with _holder(destination, change.path) as folder:
                disk.create(folder, basename(change.path), change.new, blobs, permissions)


def _bits(mode: int) -> int:
    # A snapshot may be read-only, but what is private in it stays so.
    return mode & 0o777 | stat.S_IWUSR


@contextmanager
def _holder(root: Path, path: str) -> Iterator[int]:
    """The open folder for a path, made if need be."""
    if not os.path.lexists(root / parent(path)):
        for folder in reversed(list(ancestors(path))):
            with disk.opened(root, parent(folder)) as outer, suppress(FileExistsError):
                os.mkdir(basename(folder), dir_fd=outer)
    with disk.opened(root, parent(path)) as holder:
        yield holder
