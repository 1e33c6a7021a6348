"""Finds the paths that a lane may have changed, without reading a file's content or entering an ignored folder."""

import os
import stat
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from fanlane.workspace.copying import read_content
from fanlane.workspace.ignore import FrozenRules
from fanlane.workspace.keep.names import basename, enclosing
from fanlane.workspace.layer import FOLDER, Layer, load_stamps, stamp
from fanlane.workspace.layout import Lane
from fanlane.workspace.untrusted import Untrusted, is_content, is_whiteout

_CACHE_MARKS = ("CACHEDIR.TAG", "pyvenv.cfg")


@dataclass
class Touched:
    present: dict[str, os.stat_result] = field(default_factory=dict)
    gone: set[str] = field(default_factory=set)
    ignored: set[str] = field(default_factory=set)
    special: set[str] = field(default_factory=set)
    unreadable: set[str] = field(default_factory=set)
    repositories: set[str] = field(default_factory=set)


def find_touched(lane: Lane, files: Untrusted, base: Layer, origin: Layer, rules: FrozenRules) -> Touched:
    """`base` is the snapshot. `origin` is what the lane started with, which differs from that after a set-up."""
    start = None if lane.method == "overlay" else base.stamps if lane.method == "direct" else load_stamps(lane.place)
    walk = _Walk(files, base, origin, start, frozenset(lane.apart))
    level = [""]
    while level:
        found = {path: entry for folder in level for path, entry in walk.candidates_in(folder).items()}
        level = walk.sort_out(found, rules)
    return walk.finish()


class _Walk:
    def __init__(
        self, files: Untrusted, base: Layer, origin: Layer, start: Mapping[str, int] | None, apart: frozenset[str]
    ) -> None:
        """`start` has the stamps of a whole copy before the lane ran. Without it, `files` is an upper layer."""
        self._files, self._base, self._origin, self._start, self._apart = files, base, origin, start, apart
        self._touched = Touched()
        # Paths that are gone unless they are met. A file that was only ever in an upper layer leaves no whiteout.
        self._missing = set(start) if start is not None else {path for path, _ in origin.written}

    def candidates_in(self, folder: str) -> dict[str, os.stat_result]:
        try:
            entries = self._files.entries(folder)
            if self._start is None and folder and self._files.is_opaque(folder):
                self._missing.update(self._origin.below(folder))
        except OSError:
            self._touched.unreadable.add(folder)
            return {}
        if folder and folder not in self._base.stamps and _is_cache(self._files, folder, entries, self._origin):
            if folder not in self._origin.stamps:
                self._touched.ignored.add(folder)
            return {}
        return {path: entry for path, entry in entries.items() if self._is_candidate(path, entry)}

    def _is_candidate(self, path: str, entry: os.stat_result) -> bool:
        if self._start is None and not (stat.S_ISDIR(entry.st_mode) and self._origin.stamps.get(path) == FOLDER):
            self._missing.update((path, *self._origin.below(path)))
        if path in self._apart or is_whiteout(entry):
            return False
        if basename(path) == ".git":
            if path not in self._origin.stamps:
                self._touched.repositories.add(path)
            return False
        if not is_content(entry):
            return True
        self._missing.discard(path)
        return self._start is None or self._start.get(path) != stamp(entry)

    def sort_out(self, found: Mapping[str, os.stat_result], rules: FrozenRules) -> list[str]:
        """Returns the folders to go into. No rule can hide what the snapshot has."""
        folders = {path for path, entry in found.items() if stat.S_ISDIR(entry.st_mode)}
        known = self._base.stamps
        new = {path for path in found if path not in known}
        left_out, started_with = rules.ignored(new - folders, new & folders), self._origin.stamps
        self._touched.ignored.update(path for path in left_out if path not in started_with)
        for path in found.keys() - folders - left_out:
            if is_content(found[path]):
                self._touched.present[path] = found[path]
            else:
                self._touched.special.add(path)
        return sorted(folders - left_out)

    def finish(self) -> Touched:
        touched = self._touched
        if "" not in touched.unreadable:
            had = (path for path in self._missing if self._base.holds_file(path) and self._origin.holds_file(path))
            own = (path for path in had if ".git" not in path.split("/"))
            touched.gone = {path for path in own if not enclosing(path, touched.unreadable)}
        return touched


def _is_cache(files: Untrusted, folder: str, entries: Mapping[str, os.stat_result], origin: Layer) -> bool:
    """Whether a folder that the lane or its set-up made is a virtualenv or a cache that has git ignore all of it."""
    if not any(f"{folder}/{mark}" in entries or origin.holds_file(f"{folder}/{mark}") for mark in _CACHE_MARKS):
        return False
    rules = f"{folder}/.gitignore"
    try:
        if rules not in entries and origin.holds_file(rules):
            return b"*" in read_content(Path(origin.locate(rules))).data.splitlines()
        with files.open(rules) as file:
            return b"*" in file.read(4096).splitlines()
    except OSError:
        return False
