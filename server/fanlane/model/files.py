"""Files as values. Contents live in an object store and are named by their git blob id.

A path is relative to the project's root, has `/` between its parts, and comes from `os.fsdecode`: bytes that are not
UTF-8 are lone surrogates.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import BinaryIO, Protocol

from fanlane.model.errors import FanlaneError


class Mode(IntEnum):
    FILE = 0o100644
    EXECUTABLE = 0o100755
    SYMLINK = 0o120000


@dataclass(frozen=True, slots=True)
class Entry:
    """What is at a path. A symlink's content is its target."""

    mode: Mode
    oid: str
    size: int


@dataclass(frozen=True, slots=True)
class Change:
    """A path that differs between two trees. `None` means that nothing is there."""

    path: str
    old: Entry | None
    new: Entry | None


class Damaged(FanlaneError):
    """A stored content is missing, or is not what its id says."""


class Blobs(Protocol):
    """Contents by id."""

    def put(self, content: bytes) -> str: ...

    def put_file(self, file: BinaryIO, size: int) -> str:
        """Stores the next `size` bytes of a file in bounded memory. Raises `EOFError` if it has fewer."""

    def read(self, oid: str) -> bytes: ...

    def chunks(self, oid: str) -> Iterator[bytes]:
        """The content in pieces of bounded size."""


def blob_hash(size: int) -> "hashlib._Hash":
    """Gives the id of a content that is fed to it piece by piece."""
    return hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False)


def blob_id(content: bytes) -> str:
    digest = hashlib.sha1(b"blob %d\0" % len(content), usedforsecurity=False)
    digest.update(content)
    return digest.hexdigest()
