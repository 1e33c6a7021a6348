"""A snapshot as the target of a merge. Each file that is looked at is stored, so that it can be read by its id."""

import os
from collections.abc import Collection, Mapping, Sequence

from fanlane.fs.errors import explained
from fanlane.fs.paths import basename
from fanlane.model.files import Blobs, Change, Entry
from fanlane.model.snapshot import Snapshot
from fanlane.workspace.diff.changes import store_file
from fanlane.workspace.snapshot.store import layer_of

_MOST_CANDIDATES = 100


class StoredTree:
    def __init__(self, snapshot: Snapshot, blobs: Blobs, over: Mapping[str, Entry | None] | None = None) -> None:
        """`over` has files that take the place of the snapshot's."""
        self._layer, self._blobs, self._entries = layer_of(snapshot), blobs, dict(over or {})

    def entry(self, path: str) -> Entry | None:
        if path not in self._entries:
            with explained("The snapshot cannot be read"):
                self._entries[path] = (
                    store_file(self._layer, path, self._blobs) if self._layer.holds_file(path) else None
                )
        return self._entries[path]

    def files_below(self, folder: str) -> Sequence[str]:
        return [path for path in self._layer.below(folder) if "/.git/" not in path and self.entry(path)]

    def renames(self, gone: Sequence[Change], taken: Collection[str]) -> Mapping[str, str]:
        return {}

    def new_since(self, earlier: Snapshot, like: Mapping[str, Entry], taken: Collection[str]) -> list[str]:
        """The files that `earlier` lacks. Of many, only those with the name or the size of one of `like`."""
        had = layer_of(earlier)
        new = sorted(path for path in self._layer.file_paths if not had.holds_file(path) and path not in taken)
        if len(new) <= _MOST_CANDIDATES:
            return new
        names, sizes = set(map(basename, like)), {each.size for each in like.values()}
        return [path for path in new if basename(path) in names or os.lstat(self._layer.locate(path)).st_size in sizes]
