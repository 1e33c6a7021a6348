"""The project as the user sees it: unsaved buffers over the files on disk."""

from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType

from fanlane.keep.worktree import Worktree
from fanlane.model.files import Blobs, Entry, Mode, blob_id
from fanlane.review.draft import Draft

type Buffers = Mapping[Path, bytes]
"""What each unsaved file would hold if it were saved, by absolute path."""

NO_BUFFERS: Buffers = MappingProxyType({})


def within(root: Path, buffers: Buffers) -> dict[str, bytes]:
    return {str(path.relative_to(root)): content for path, content in buffers.items() if path.is_relative_to(root)}


class WorkingCopy:
    def __init__(self, root: Path, buffers: Buffers) -> None:
        self.disk = Worktree(root)
        self.buffers = within(root, buffers)

    def draft(self, blobs: Blobs) -> Draft:
        return Draft(self, blobs, self.buffers)

    def entry(self, path: str) -> Entry | None:
        if (content := self.buffers.get(path)) is None:
            return self.disk.entry(path)
        status = self.disk.status(path)
        mode = Mode.EXECUTABLE if status and status.st_mode & 0o100 else Mode.FILE
        return Entry(mode, blob_id(content), len(content))

    def read(self, path: str) -> bytes | None:
        return self.buffers[path] if path in self.buffers else self.disk.read(path)
