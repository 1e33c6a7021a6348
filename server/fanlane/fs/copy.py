"""Copies files into folders of our own: as clones where the file system can, and never until the disk is full."""

import errno
import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fanlane.fs import overlay, syscalls
from fanlane.fs.create import make_with_parents
from fanlane.fs.folder import CHUNK, is_content, is_real_folder, open_no_follow
from fanlane.fs.remove import remove_tree
from fanlane.fs.space import BLOCK, on_disk, require_room
from fanlane.fs.tree_reader import TreeReader

_NEW = os.O_WRONLY | os.O_CREAT | os.O_EXCL


@dataclass(frozen=True, slots=True)
class MemoryFile:
    """A file held in memory. A symlink's data is its target."""

    data: bytes
    mode: int = stat.S_IFREG | 0o644
    mtime_ns: int | None = None


def read_content(path: Path) -> MemoryFile:
    found = os.lstat(path)
    if stat.S_ISLNK(found.st_mode):
        return MemoryFile(os.fsencode(os.readlink(path)), found.st_mode, found.st_mtime_ns)
    with open(open_no_follow(path), "rb") as file:
        return MemoryFile(file.read() or b"", found.st_mode, found.st_mtime_ns)


def require_room_to_copy(folders: Iterable[Path], target: Path, what: str, fix: str) -> None:
    needed, reflinks = 0, can_reflink(target)
    for folder in filter(is_real_folder, folders):
        # A reflink takes only an inode.
        shared = reflinks and folder.stat().st_dev == target.stat().st_dev
        with TreeReader(folder, unlock=False) as files:
            needed += sum(BLOCK // 4 if shared else on_disk(found.st_size) for _, found in files.walk())
    require_room(target, needed, what, fix)


def can_reflink(folder: Path) -> bool:
    """Whether files within this file system can share their blocks."""
    source, copy = folder / "reflink-source", folder / "reflink-copy"
    try:
        with source.open("w+b", buffering=0) as original:
            original.write(b"x")
            if (clone := syscalls.clone(original.fileno(), copy)) is None:
                return False
            os.close(clone)
    except OSError:
        return False
    finally:
        source.unlink(missing_ok=True)
        copy.unlink(missing_ok=True)
    return True


class Copier:
    """Preserves modes and times, which build tools go by, and counts the disk that it uses."""

    def __init__(self) -> None:
        self.allocated = 0
        self._no_reflinks: set[int] = set()

    def folder(self, target: str | Path) -> None:
        os.mkdir(target)
        self.allocated += BLOCK

    def write(self, content: MemoryFile, target: Path) -> None:
        make_with_parents(target.parent)
        if stat.S_ISLNK(content.mode):
            os.symlink(content.data, target)
        else:
            with open(os.open(target, _NEW, 0o600), "wb") as file:
                file.write(content.data)
                os.fchmod(file.fileno(), content.mode & 0o777)
            self.allocated += on_disk(len(content.data))
        if content.mtime_ns is not None:
            os.utime(target, ns=(content.mtime_ns, content.mtime_ns), follow_symlinks=False)

    def copy(self, source: str | Path, target: str | Path) -> None:
        """Copies a file or a link. The folders above `source` must be ones that no lane can change."""
        try:
            descriptor = open_no_follow(source)
        except OSError as error:
            if error.errno != errno.ELOOP:
                raise
            self.write(read_content(Path(source)), Path(target))
            return
        try:
            self._copy_open(descriptor, target)
        finally:
            os.close(descriptor)

    def link(self, source: str | Path, target: str | Path) -> None:
        """Shares a file that nothing will ever write to."""
        try:
            os.link(source, target, follow_symlinks=False)
        except OSError:
            self.copy(source, target)

    def copy_folder(self, source: Path, target: Path, *, ours: bool) -> None:
        """If `source` is `ours`, what is locked in it is unlocked to be read. If it is the user's, that is skipped."""
        if is_real_folder(source):
            target.mkdir(exist_ok=True)
            with TreeReader(source, unlock=ours) as files:
                self._merge(files, target, from_upper=False, to_upper=False)

    def copy_upper(self, upper: Path, target: Path) -> None:
        """Lays an overlay's upper layer over another, which then hides what either did."""
        with TreeReader(upper, unlock=True) as files:
            self._merge(files, target, from_upper=True, to_upper=True)

    def apply_upper(self, upper: Path, target: Path, seeded: Iterable[str] = ()) -> None:
        """Makes in `target` the changes that an upper layer holds. `seeded` were in that layer from the start."""
        for path in seeded:
            if is_real_folder((target / path).parent):
                _clear(target / path)
        with TreeReader(upper, unlock=True) as files:
            self._merge(files, target, from_upper=True, to_upper=False)

    def _merge(self, source: TreeReader, target: Path, *, from_upper: bool, to_upper: bool) -> None:
        for path, found in source.walk():
            place = target / path
            if stat.S_ISDIR(found.st_mode):
                opaque = from_upper and overlay.is_opaque(source.folder(path))
                if opaque or place.is_symlink() or not place.is_dir():
                    _clear(place)
                    self.folder(place)
                if opaque and to_upper:
                    overlay.make_opaque(place)
                continue
            _clear(place)
            if is_content(found):
                self.copy_entry(source, path, found, place)
            elif to_upper and overlay.is_whiteout(found):
                overlay.make_whiteout(place)

    def copy_entry(self, source: TreeReader, path: str, found: os.stat_result, target: Path) -> None:
        if stat.S_ISLNK(found.st_mode):
            self.write(MemoryFile(source.readlink(path), found.st_mode, found.st_mtime_ns), target)
        else:
            with suppress(FileNotFoundError, PermissionError), source.open(path) as file:
                self._copy_open(file.fileno(), target)

    def _copy_open(self, source: int, target: str | Path) -> None:
        found = os.fstat(source)
        clone = self._reflink(source, found.st_dev, target) if found.st_size else None
        copy = os.open(target, _NEW, 0o600) if clone is None else clone
        try:
            if clone is None:
                left = found.st_size
                while left > 0 and (chunk := os.read(source, min(left, CHUNK))):
                    left -= len(chunk)
                    while chunk:
                        chunk = chunk[os.write(copy, chunk) :]
                self.allocated += on_disk(found.st_size)
            os.fchmod(copy, found.st_mode & 0o777)
            os.utime(copy, ns=(found.st_atime_ns, found.st_mtime_ns))
        finally:
            os.close(copy)

    def _reflink(self, source: int, device: int, target: str | Path) -> int | None:
        clone = None if device in self._no_reflinks else syscalls.clone(source, target)
        if clone is None:
            self._no_reflinks.add(device)
        return clone


def _clear(place: Path) -> None:
    if os.path.lexists(place):
        remove_tree(place)
