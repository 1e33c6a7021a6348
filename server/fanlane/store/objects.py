"""A private store of loose git blobs. No content is handed out before it has been checked against its id.

libgit2 holds a whole blob in memory to read it, and a lane can make a file of any size, so both ways stream here.
"""

import errno
import hashlib
import io
import os
import tempfile
import zlib
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from fanlane.model.files import Damaged, blob_id
from fanlane.model.text import byte_size
from fanlane.store.space import free_space

_CHUNK = 1 << 20
_ALWAYS_STORED = 4 << 20
"""So that ordinary work can still be reviewed when the disk is nearly full."""


class Objects:
    def __init__(
        self,
        folder: Path,
        *,
        durable: bool = False,
        spare: int = 0,
        restore: Callable[["Objects", str], None] | None = None,
    ) -> None:
        """With `durable`, storing waits for the disk. It fails rather than leave less than `spare` bytes free.

        `restore` is asked to store a damaged content again.
        """
        self.folder, self._durable, self._spare, self._restore = folder, durable, spare, restore
        self._written, self._next_look = 0, _ALWAYS_STORED

    def _path(self, oid: str) -> Path:
        return self.folder / oid[:2] / oid[2:]

    def put(self, content: bytes) -> str:
        oid = blob_id(content)
        if not self._is_sound(oid):
            return self._store(io.BytesIO(content), len(content), oid)
        self._sync(self._path(oid), self._path(oid).parent)
        return oid

    def put_file(self, file: BinaryIO, size: int) -> str:
        return self._store(file, size)

    def _store(self, file: BinaryIO, size: int, oid: str | None = None) -> str:
        self._make_folder()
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
                    if oid is None:
                        digest.update(chunk)
                    self._write(packed, packer.compress(chunk))
                self._write(packed, packer.flush())
            oid = oid or digest.hexdigest()
            path = self._path(oid)
            if path.exists():
                self._sync(Path(temporary))  # It replaces a copy that an earlier undo may need.
            path.parent.mkdir(exist_ok=True)
            os.replace(temporary, path)
        except BaseException:
            Path(temporary).unlink(missing_ok=True)
            raise
        self._sync_stored(path)
        return oid

    def _write(self, file: BinaryIO, data: bytes) -> None:
        self._written += len(data)
        if self._spare and self._written >= self._next_look:
            if free_space(self.folder) < self._spare + 2 * _CHUNK:
                raise OSError(errno.ENOSPC, f"it would leave less than {byte_size(self._spare)} free on the disk")
            self._next_look = self._written + _CHUNK
        file.write(data)

    def _make_folder(self) -> None:
        if not self.folder.is_dir():
            self.folder.mkdir(parents=True, exist_ok=True)
            self._sync(*self.folder.parents[:3])  # The folders that lead to it may be new too.

    def _sync_stored(self, path: Path) -> None:
        self._sync(path, path.parent, self.folder)

    def _sync(self, *paths: Path) -> None:
        for path in paths if self._durable else ():
            descriptor = os.open(path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            except OSError as error:
                if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # Some volumes cannot sync a folder.
                    raise
            finally:
                os.close(descriptor)

    @contextmanager
    def unsynced(self) -> Iterator[None]:
        """For a caller that stores many contents, and then syncs the whole volume."""
        durable, self._durable = self._durable, False
        try:
            yield
        finally:
            self._durable = durable

    def read(self, oid: str) -> bytes:
        return self._restoring(oid, lambda: b"".join(self._unpack(oid)))

    def chunks(self, oid: str) -> Iterator[bytes]:
        yield from self._restoring(oid, lambda: self._checked(oid))

    def _restoring[T](self, oid: str, attempt: Callable[[], T]) -> T:
        try:
            return attempt()
        except Damaged:
            if self._restore is None:
                raise
            self._restore(self, oid)
            return attempt()

    def _is_sound(self, oid: str) -> bool:
        with suppress(Damaged):
            self._checked(oid)
            return True
        return False

    def _checked(self, oid: str) -> Iterator[bytes]:
        """Damage shows only at the end, so a content that is too large to hold is read twice."""
        pieces = self._unpack(oid)
        first = list(islice(pieces, 2))
        if len(first) < 2:
            return iter(first)
        deque(pieces, maxlen=0)
        return self._unpack(oid)

    def _unpack(self, oid: str) -> Iterator[bytes]:
        unpacker, digest, in_header = zlib.decompressobj(), hashlib.sha1(usedforsecurity=False), True
        try:
            with self._path(oid).open("rb") as packed:
                while not unpacker.eof:
                    data = unpacker.unconsumed_tail or packed.read(_CHUNK)
                    chunk = unpacker.decompress(data, _CHUNK)
                    if not data and not chunk:
                        raise zlib.error("it is cut short")
                    digest.update(chunk)
                    if in_header:
                        chunk, in_header = chunk.partition(b"\0")[2], False
                    yield chunk
            if digest.hexdigest() != oid:
                raise zlib.error("it holds something else")
        except (OSError, zlib.error) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise Damaged(f"The stored content {oid} is damaged ({cause}).") from error

    def copy_from(self, other: "Objects", oid: str) -> None:
        """Both stores are in one folder, and a content never changes, so they can share its file."""
        path = self._path(oid)
        if not self._is_sound(oid):
            other._restoring(oid, lambda: other._checked(oid))
            self._make_folder()
            path.parent.mkdir(exist_ok=True)
            path.unlink(missing_ok=True)
            with suppress(FileExistsError):
                os.link(other._path(oid), path)
        self._sync_stored(path)

    def retain(self, wanted: Collection[str]) -> None:
        """Nothing may be stored meanwhile."""
        for path in (*self.folder.glob("??/*"), *self.folder.glob("incoming-*")):
            if path.parent.name + path.name not in wanted:
                path.unlink()
