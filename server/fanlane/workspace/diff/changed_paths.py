"""Finds the paths that a lane may have changed, without comparing content or entering a new ignored folder."""

import os
import stat
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from fanlane.fs.copy import read_content
from fanlane.fs.folder import is_content
from fanlane.fs.overlay import is_opaque, is_whiteout
from fanlane.fs.paths import basename, enclosing, joined
from fanlane.fs.tree_reader import TreeReader
from fanlane.workspace.git.ignore import LaneRules, is_tool_cache, look_ahead
from fanlane.workspace.lane.layout import LaneFolder
from fanlane.workspace.snapshot.layer import FOLDER, Layer, load_stamps, stamp

_CACHE_MARKS = ("CACHEDIR.TAG", "pyvenv.cfg")
_LARGEST_RULES = 256 << 10


@dataclass
class ChangedPaths:
    present: dict[str, os.stat_result] = field(default_factory=dict)
    gone: set[str] = field(default_factory=set)
    ignored: set[str] = field(default_factory=set)
    generated: dict[str, os.stat_result] = field(default_factory=dict)
    """Ignored files that the snapshot has."""
    special: set[str] = field(default_factory=set)
    unreadable: set[str] = field(default_factory=set)
    repositories: set[str] = field(default_factory=set)


def find_changed_paths(
    lane: LaneFolder, files: TreeReader, base: Layer, origin: Layer, rules: LaneRules, generated: Collection[str]
) -> ChangedPaths:
    """`base` is the snapshot. `origin` is what the lane started with, which differs from that after a set-up."""
    start = None if lane.method == "overlay" else base.stamps if lane.method == "direct" else load_stamps(lane.place)
    walk = _Walk(files, base, origin, start, frozenset(lane.apart), frozenset(generated))
    level, depth = [""], 0
    while level:
        walk.ask_ahead(level, depth := depth + 1, rules)
        found = {path: entry for folder in level for path, entry in walk.candidates_in(folder, rules).items()}
        level = walk.classify(found, rules)
    return walk.finish()


class _Walk:
    def __init__(
        self,
        files: TreeReader,
        base: Layer,
        origin: Layer,
        start: Mapping[str, int] | None,
        apart: frozenset[str],
        generated: frozenset[str],
    ) -> None:
        """`start` has the stamps of a whole copy before the lane ran. Without it, `files` is an upper layer."""
        self._files, self._base, self._origin, self._start, self._apart = files, base, origin, start, apart
        self._generated, self._changed = generated, ChangedPaths()
        # Paths that are gone unless they are met. A file that was only ever in an upper layer leaves no whiteout.
        self._missing = set(start) if start is not None else {path for path, _ in origin.written}

    def candidates_in(self, folder: str, rules: LaneRules) -> dict[str, os.stat_result]:
        try:
            entries = self._files.entries(folder)
            if self._start is None and folder and is_opaque(self._files.folder(folder)):
                self._missing.update(self._origin.below(folder))
        except OSError as error:
            if self._files.is_transient(error):
                raise
            self._changed.unreadable.add(folder)
            return {}
        marks = (f"{folder}/{mark}" for mark in _CACHE_MARKS if folder and folder not in self._base.stamps)
        if any(mark in entries or self._origin.holds_file(mark) for mark in marks):
            self._changed.ignored.add(folder)
            return {}
        self._read_rules(joined(folder, ".gitignore"), entries, rules)
        return {
            path: entry
            for path, entry in entries.items()
            if self._is_candidate(path, entry)
            and (path in self._base.stamps or not _is_bytecode(path, entries, self._base))
        }

    def ask_ahead(self, level: list[str], depth: int, rules: LaneRules) -> None:
        def entries(folder: str) -> Mapping[str, os.stat_result]:
            with suppress(OSError):
                found = self._files.entries(folder)
                self._read_rules(joined(folder, ".gitignore"), found, rules)
                return found
            return {}

        ahead = look_ahead((folder for folder in level if folder not in self._origin.stamps), depth, entries)
        rules.ignored((path for path in ahead if not ahead[path]), {path for path in ahead if ahead[path]})

    def _read_rules(self, path: str, entries: Mapping[str, os.stat_result], rules: LaneRules) -> None:
        with suppress(OSError):
            if path in entries:
                with self._files.open(path) as file:
                    rules.add(path, file.read(_LARGEST_RULES))
            elif self._start is None and self._origin.holds_file(path) and path not in self._missing:
                content = read_content(Path(self._origin.locate(path)))
                rules.add(path, content.data if stat.S_ISREG(content.mode) else b"")

    def _is_candidate(self, path: str, entry: os.stat_result) -> bool:
        if self._start is None and not (stat.S_ISDIR(entry.st_mode) and self._origin.stamps.get(path) == FOLDER):
            self._missing.update((path, *self._origin.below(path)))
        if path in self._apart or is_whiteout(entry):
            return False
        if basename(path) == ".git":
            if path not in self._origin.stamps:
                self._changed.repositories.add(path)
            return False
        if not is_content(entry):
            return True
        self._missing.discard(path)
        return self._start is None or self._start.get(path) != stamp(entry)

    def classify(self, found: Mapping[str, os.stat_result], rules: LaneRules) -> list[str]:
        """Returns the folders to go into. No rule can hide what the snapshot has, unless it came in as ignored."""
        folders = {path for path, entry in found.items() if stat.S_ISDIR(entry.st_mode)}
        known = self._base.stamps
        made = {path for path in found.keys() - folders if path in known and enclosing(path, self._generated)}
        asked = made | {path for path in found if path not in known}
        left_out = rules.ignored(asked - folders, asked & folders)
        self._changed.ignored |= left_out - made
        self._changed.generated |= {path: found[path] for path in left_out & made if is_content(found[path])}
        for path in found.keys() - folders - left_out:
            if is_content(found[path]):
                self._changed.present[path] = found[path]
            else:
                self._changed.special.add(path)
        return sorted(folders - left_out)

    def finish(self) -> ChangedPaths:
        changed = self._changed
        if "" not in changed.unreadable:
            had = (path for path in self._missing if self._base.holds_file(path) and self._origin.holds_file(path))
            own = (path for path in had if ".git" not in path.split("/") and not enclosing(path, self._generated))
            changed.gone = {path for path in own if not enclosing(path, changed.unreadable)}
        return changed


def _is_bytecode(path: str, entries: Collection[str], base: Layer) -> bool:
    """A `.pyc` with no source beside it may be a test's fixture."""
    return is_tool_cache(path) or (path.endswith(".pyc") and (path[:-1] in entries or base.holds_file(path[:-1])))
