"""Reads the entries of a git index as untrusted data, because the host runs no git on a lane's `.git`."""

import os
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from fanlane.fs.paths import basename, joined
from fanlane.fs.tree_reader import LONGEST_PATH, TreeReader

_LARGEST = 128 << 20
_MOST_FILES = 8
_HEADER = struct.Struct(">4sII")
_FILE_FACTS = struct.Struct(">8xII8xI8xI")
_EXTENDED, _LENGTH = 0x4000, 0xFFF


@dataclass(frozen=True, slots=True)
class Indexed:
    path: str
    """Empty in a split index, for an entry that replaces a shared one."""
    mode: int
    oid: str
    mtime: tuple[int, int]
    """Seconds and nanoseconds. With `size`, of the file when git last found it to hold this content, or else 0."""
    size: int


def indexed(files: TreeReader, git: str, id_size: int) -> Iterator[Indexed]:
    """What is staged or committed in the `.git` at `git`, unchecked. Reading stops at any damage.

    `id_size` is the bytes of an object's id.
    """
    try:
        shared = sorted(path for path in files.entries(git) if basename(path).startswith("sharedindex."))
    except OSError:
        return
    for path in (joined(git, "index"), *shared[:_MOST_FILES]):
        with suppress(OSError, ValueError, IndexError, struct.error), files.open(path) as file:
            size = min(os.fstat(file.fileno()).st_size, _LARGEST)
            yield from _entries(file.read(size), id_size)


def _entries(data: bytes, id_size: int) -> Iterator[Indexed]:
    signature, version, count = _HEADER.unpack_from(data)
    if signature != b"DIRC" or version not in (2, 3, 4):
        return
    start, name, total = _HEADER.size, b"", 0
    for _ in range(count):
        seconds, nanoseconds, mode, size = _FILE_FACTS.unpack_from(data, start)
        at = start + _FILE_FACTS.size + id_size
        oid = data[at - id_size : at].hex()
        (flags,) = struct.unpack_from(">H", data, at)
        at += 4 if flags & _EXTENDED else 2
        prefix = b""
        if version == 4:
            # A name is the one before it, less a number of bytes, and a new ending.
            dropped = data[at] & 0x7F
            while data[at] & 0x80 and dropped <= len(name):
                at += 1
                dropped = (dropped + 1) << 7 | data[at] & 0x7F
            at, prefix = at + 1, name[: max(len(name) - dropped, 0)]
        end = data.index(b"\0", at)
        name = prefix + data[at:end]
        total += len(name)
        if min(len(name), _LENGTH) != flags & _LENGTH or total > _LARGEST:
            return
        start = end + 1 if version == 4 else start + (end - start + 8) // 8 * 8
        if len(name) <= LONGEST_PATH:
            yield Indexed(os.fsdecode(name), mode, oid, (seconds, nanoseconds), size)
