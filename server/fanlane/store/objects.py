"""A private store of loose git blobs.

libgit2 holds a whole blob in memory to read it, and a lane can make a file of any size, so both ways stream here.
"""

import contextlib
import hashlib
import io
import os
import tempfile
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO

from fanlane.model.errors import FanlaneError
from fanlane.model.files import blob_id

_CHUNK = 1 << 20


class Objects:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _path(self, oid: str) -> Path:
        return self.folder / oid[:2] / oid[2:]

    def put(self, content: bytes) -> str:
        oid = blob_id(content)
        with contextlib.suppress(FileNotFoundError):
            if self._path(oid).stat().st_size:  # A power cut can leave an empty file.
                return oid
        return self.put_file(io.BytesIO(content), len(content))

    def put_file(self, file: BinaryIO, size: int) -> str:
        self.folder.mkdir(parents=True, exist_ok=True)
        header = b"blob %d\0" % size
        digest, packer = hashlib.sha1(header, usedforsecurity=False), zlib.compressobj(1)
        descriptor, temporary = tempfile.mkstemp(dir=self.folder, prefix="incoming-")
        try:
            with open(descriptor, "wb") as packed:
                packed.write(packer.compress(header))
                while size:
                    chunk = file.read(min(size, _CHUNK))
                    if not chunk:
                        raise EOFError(f"the file ended {size} bytes early")
                    size -= len(chunk)
                    digest.update(chunk)
                    packed.write(packer.compress(chunk))
                packed.write(packer.flush())
            path = self._path(digest.hexdigest())
            path.parent.mkdir(exist_ok=True)
            os.replace(temporary, path)
        except BaseException:
            Path(temporary).unlink(missing_ok=True)
            raise
        return digest.hexdigest()

    def read(self, oid: str) -> bytes:
        return b"".join(self.chunks(oid))

    def chunks(self, oid: str) -> Iterator[bytes]:
        unpacker, in_header = zlib.decompressobj(), True
        try:
            with self._path(oid).open("rb") as packed:
                while not unpacker.eof:
                    data = unpacker.unconsumed_tail or packed.read(_CHUNK)
                    chunk = unpacker.decompress(data, _CHUNK)
                    if not data and not chunk:
                        raise zlib.error("it is cut short")
                    if in_header:
                        chunk, in_header = chunk.partition(b"\0")[2], False
                    yield chunk
        except (FileNotFoundError, zlib.error) as error:
            raise FanlaneError(f"The stored content {oid} cannot be read ({error}). Run the lane again.") from error

    def copy_from(self, other: "Objects", oid: str) -> None:
        """Both stores are in one folder, and a content never changes, so they can share its file."""
        path = self._path(oid)
        path.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(FileExistsError):
            os.link(other._path(oid), path)

    def keep_only(self, wanted: Collection[str]) -> None:
        """Nothing may be stored meanwhile."""
        for path in (*self.folder.glob("??/*"), *self.folder.glob("incoming-*")):
            if path.parent.name + path.name not in wanted:
                path.unlink()
