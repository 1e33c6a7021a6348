"""The project as it is now, and as it would be after some changes that are not written yet."""

from collections.abc import Iterator, Mapping
from typing import BinaryIO, Protocol

from fanlane.model.files import Blobs, Change, Entry, Mode, blob_id
from fanlane.review.lines import TEXT_LIMIT


class Files(Protocol):
    def entry(self, path: str) -> Entry | None: ...

    def read(self, path: str) -> bytes | None: ...


class Draft:
    """Changes laid over `files`. It serves the contents that it made, and those of `blobs`, by id."""

    def __init__(self, files: Files, blobs: Blobs, buffers: Mapping[str, bytes] | None = None) -> None:
        """`buffers` are those of `files` that are in memory, by path. They cannot change, so reading needs no hash."""
        self._files, self._blobs, self._buffers = files, blobs, buffers or {}
        self._before: dict[str, Entry | None] = {}
        self._after: dict[str, Entry | None] = {}
        self._made: dict[str, bytes] = {}
        self._moved_from: dict[str, str] = {}
        self.revision = 0
        """Counts the changes."""
        self._changed_at: dict[str, int] = {}

    def entry(self, path: str) -> Entry | None:
        if path in self._after:
            return self._after[path]
        if path not in self._before:
            entry = self._before[path] = self._files.entry(path)
            if entry and path in self._buffers:
                self._made[entry.oid] = self._buffers[path]
        return self._before[path]

    def text(self, path: str) -> bytes | None:
        """The content of a regular file that is small enough to hold."""
        if path in self._buffers and path not in self._after:
            return self._buffers[path] if len(self._buffers[path]) <= TEXT_LIMIT else None
        entry = self.entry(path)
        if entry is None or entry.mode == Mode.SYMLINK or entry.size > TEXT_LIMIT:
            return None
        if path in self._after:
            return self.read(entry.oid)
        content = self._made.get(entry.oid)
        if content is None and (content := self._files.read(path)) is not None:
            # The file may have been saved since its entry was taken. What counts is the content that is edited.
            self._before[path] = Entry(entry.mode, self.put(content), len(content))
        return content

    def original(self, path: str) -> bytes | None:
        """The content that the changes start from."""
        entry = self._before.get(path)
        if entry and entry.oid in self._made:
            return self._made[entry.oid]
        content = self._files.read(path)
        if content is not None:
            self.put(content)
        return content

    def set(self, path: str, entry: Entry | None) -> None:
        self.entry(path)
        self._after[path] = entry
        self._changed_at[path] = self.revision = self.revision + 1

    def is_changed_since(self, revision: int, path: str) -> bool:
        return self._changed_at.get(path, 0) > revision

    def write(self, path: str, content: bytes, mode: Mode) -> None:
        self.set(path, Entry(mode, self.put(content), len(content)))

    def hold(self, path: str) -> Entry | None:
        """The entry of a file whose content will be needed by id, because it moves or changes mode."""
        self.text(path)
        entry = self.entry(path)
        if entry and path not in self._after:
            self._moved_from[entry.oid] = path
        return entry

    def changes(self) -> list[Change]:
        return [
            Change(path, self._before[path], entry)
            for path, entry in sorted(self._after.items())
            if entry != self._before[path]
        ]

    def put(self, content: bytes) -> str:
        oid = blob_id(content)
        self._made[oid] = content
        return oid

    def put_file(self, file: BinaryIO, size: int) -> str:
        return self._blobs.put_file(file, size)

    def read(self, oid: str) -> bytes:
        return b"".join(self.chunks(oid))

    def chunks(self, oid: str) -> Iterator[bytes]:
        if oid not in self._made and oid in self._moved_from:
            self.put(self._files.read(self._moved_from.pop(oid)) or b"")
        return iter([self._made[oid]]) if oid in self._made else self._blobs.chunks(oid)
