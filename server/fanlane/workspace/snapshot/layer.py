"""Files that never change: a whole tree, with a few differences laid over it.

Snapshots share a tree until they differ from it by too much, so that one edit costs one file.
"""

import json
import os
import stat
import threading
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from fanlane.fs.copy import Copier
from fanlane.workspace.snapshot.stamping import file_stamp

type Stamps = dict[str, int]
"""For each path, a number that changes when the file does."""

FOLDER = 0
UNSURE = 1
"""Stands for a stamp that might stay the same through a write. Only the content can tell."""

# The lanes of a run end together, and each would load the same stamps.
_loading = threading.Lock()


def stamp(found: os.stat_result) -> int:
    return FOLDER if stat.S_ISDIR(found.st_mode) else file_stamp(found)


def save_stamps(folder: Path, stamps: Mapping[str, int]) -> int:
    """Returns the bytes written."""
    return (folder / "stamps.json").write_text(json.dumps(stamps, separators=(",", ":")))


def load_stamps(folder: Path) -> Stamps:
    stamps: Stamps = json.loads((folder / "stamps.json").read_bytes())
    return stamps


@dataclass(frozen=True)
class Layer:
    tree: Path
    """Holds `files` and their stamps."""
    delta: Path | None = None
    """Holds the files of `written`."""
    written: tuple[tuple[str, int], ...] = ()
    removed: tuple[str, ...] = ()

    @property
    def lower(self) -> Path:
        return self.tree / "files"

    @property
    def stamps(self) -> Stamps:
        with _loading:
            return self._stamps

    @cached_property
    def _stamps(self) -> Stamps:
        if self.delta is None:
            return load_stamps(self.tree)
        stamps = dict(shared(Layer(self.tree))._stamps)
        for path in self.removed:
            del stamps[path]
        stamps.update(self.written)
        return stamps

    @cached_property
    def file_paths(self) -> tuple[str, ...]:
        """Those of its files and links, except what is in a nested repository's `.git`."""
        paths = (path for path, stamp in self.stamps.items() if stamp != FOLDER)
        return tuple(path for path in paths if ".git" not in path or ".git" not in path.split("/"))

    @cached_property
    def _ordered(self) -> list[str]:
        return sorted(self.stamps)

    @cached_property
    def _in_delta(self) -> frozenset[str]:
        return frozenset(path for path, _ in self.written)

    def holds_file(self, path: str) -> bool:
        return self.stamps.get(path, FOLDER) != FOLDER

    def locate(self, path: str) -> str:
        """Where a path of `stamps` is stored."""
        return f"{self.delta}/{path}" if path in self._in_delta else f"{self.tree}/files/{path}"

    def below(self, folder: str) -> Sequence[str]:
        if self.stamps.get(folder) != FOLDER:
            return ()
        # "0" is the character after "/".
        return self._ordered[bisect_left(self._ordered, f"{folder}/") : bisect_left(self._ordered, f"{folder}0")]

    def lay_out(self, target: Path, copier: Copier, add_file: Callable[[str, str], None]) -> None:
        """Makes the whole of it in a new folder. `add_file` is the copier's `copy` or `link`."""
        copier.folder(target)
        for path in self._ordered:
            if self.stamps[path] == FOLDER:
                copier.folder(f"{target}/{path}")
            else:
                add_file(self.locate(path), f"{target}/{path}")


@lru_cache(maxsize=3)
def shared(layer: Layer) -> Layer:
    """An equal layer that may have its stamps loaded already."""
    return layer
