"""Turns a file or link on the disk into an `Entry`, and back."""

import os
import stat
from collections.abc import Iterator

from fanlane.fs.folder import CHUNK, Folder, is_content
from fanlane.model.errors import FanlaneError
from fanlane.model.files import Blobs, Entry, Mode, blob_hash, blob_id


def mode_of(bits: int) -> Mode:
    return Mode.SYMLINK if stat.S_ISLNK(bits) else Mode.EXECUTABLE if bits & stat.S_IXUSR else Mode.FILE


def with_mode(permissions: int, mode: Mode) -> int:
    """Whoever may read a file that becomes executable may run it."""
    if mode_of(permissions) is mode:
        return permissions
    return permissions | 0o100 | (permissions & 0o044) >> 2 if mode is Mode.EXECUTABLE else permissions & ~0o111


def read_entry(folder: Folder, name: str) -> Entry | None:
    """`None` unless a file or a link has that name."""
    found = folder.status(name)
    if not found or not is_content(found):
        return None
    if stat.S_ISLNK(found.st_mode):
        target = folder.readlink(name)
        return Entry(Mode.SYMLINK, blob_id(target), len(target))
    with folder.open(name) as file:
        found = os.fstat(file.fileno())
        digest = blob_hash(found.st_size)
        while chunk := file.read(min(found.st_size + 1, CHUNK)):
            digest.update(chunk)
    return Entry(mode_of(found.st_mode), digest.hexdigest(), found.st_size)


def checked_chunks(entry: Entry, blobs: Blobs) -> Iterator[bytes]:
    """An entry's content in pieces. It raises after the last if they do not match the id."""
    digest = blob_hash(entry.size)
    for chunk in blobs.chunks(entry.oid):
        digest.update(chunk)
        yield chunk
    if digest.hexdigest() != entry.oid:
        raise FanlaneError(f"The stored content {entry.oid} is damaged.")


def create_entry(folder: Folder, name: str, entry: Entry, blobs: Blobs, permissions: int = 0o666) -> None:
    """Makes a file or link where nothing is. The umask applies."""
    if entry.mode is Mode.SYMLINK:
        folder.symlink(name, b"".join(checked_chunks(entry, blobs)))
        return
    with folder.create(name, with_mode(permissions, entry.mode)) as file:
        file.writelines(checked_chunks(entry, blobs))
