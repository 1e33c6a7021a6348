"""Finds the files that belong in a lane's diff though a rule ignores them: those it added to git, or moved there."""

import os
import stat
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, takewhile
from pathlib import Path

from fanlane.ecosystems.table import PACKAGE_FOLDERS
from fanlane.fs.copy import read_content
from fanlane.fs.folder import is_content
from fanlane.fs.paths import ancestors, basename, enclosing, joined, parent
from fanlane.fs.tree_reader import TreeReader
from fanlane.keep.path_rules import forbidden
from fanlane.model.snapshot import Snapshot
from fanlane.workspace.diff.changed_paths import ChangedPaths
from fanlane.workspace.git.ignore import is_tool_cache
from fanlane.workspace.git.index import indexed
from fanlane.workspace.git.private import private_gits_of
from fanlane.workspace.lane.layout import LaneFolder
from fanlane.workspace.snapshot.layer import Layer

_MOST_SEARCHED = 20_000
_MOST_COMPARED = 8
_READ = 1 << 20


def include_added(
    changed: ChangedPaths, snapshot: Snapshot, lane: LaneFolder, files: TreeReader, base: Layer
) -> set[str]:
    """Includes the ignored files that the lane added to git.

    Returns those inside a dependency folder. They cannot come back, since no snapshot has the folder.
    """
    dependencies = set(lane.apart) - {".git"} if lane.method != "direct" else set()
    if not (changed.ignored or changed.generated or dependencies):
        return set()
    stranded, added = set(), {}
    for path in chain(_indexed(snapshot, lane, files), lane.carried):
        if path in changed.generated:
            changed.present[path] = changed.generated.pop(path)
        elif path in base.stamps or forbidden(path) or is_tool_cache(path):
            continue
        elif enclosing(parent(path), dependencies):
            stranded.add(path)
        elif enclosing(path, changed.ignored):
            with suppress(OSError):
                if is_content(found := files.lstat(path)):
                    added[path] = found
    _include(changed, added, files)
    return stranded


def _indexed(snapshot: Snapshot, lane: LaneFolder, files: TreeReader) -> Iterator[str]:
    for private in private_gits_of(snapshot):
        with private.in_lane(lane, files) as (theirs, git):
            yield from (joined(private.top, each.path) for each in indexed(theirs, git, private.id_size) if each.path)


def ignored_checkouts(ignored: Iterable[str], files: TreeReader) -> Iterator[tuple[str, bool]]:
    """The `.git` of each checkout that is a new ignored folder, or is directly in one, and whether it is a clone."""
    for top in (path for path in ignored if basename(path) not in PACKAGE_FOLDERS):
        with suppress(OSError):
            inner = [path for path, found in files.entries(top).items() if stat.S_ISDIR(found.st_mode)]
            for git in (f"{folder}/.git" for folder in (top, *inner)):
                with suppress(OSError):
                    yield git, stat.S_ISDIR(files.lstat(git).st_mode)


def include_moved(changed: ChangedPaths, files: TreeReader, base: Layer) -> None:
    """Includes each file that was moved to an ignored path. Otherwise the move would come back as a deletion."""
    if not (changed.gone and changed.ignored):
        return
    new = _Places(files, {path: found for path, found in changed.present.items() if path not in base.stamps})
    hidden = _Places(files, dict(islice(_ignored_files(changed, files), _MOST_SEARCHED)))
    moved = {}
    for path in sorted(changed.gone):
        size = os.lstat(base.locate(path)).st_size
        if not hidden.candidates(path, size):
            continue
        old = _start_of(Path(base.locate(path)))
        if not any(new.matches(path, size, old)):
            places = (
                each for each in hidden.matches(path, size, old) if not _is_copy(path, each, changed, hidden, base)
            )
            if place := next((each for each in places if each not in moved), None):
                moved[place] = hidden.found[place]
    _include(changed, moved, files)


class _Places:
    """New files, one of which may be where a deleted file went."""

    def __init__(self, files: TreeReader, found: dict[str, os.stat_result]) -> None:
        self._files, self.found = files, found
        self._by: defaultdict[tuple[str | None, int | None], list[str]] = defaultdict(list)
        self.names: defaultdict[str, list[str]] = defaultdict(list)
        for path, entry in sorted(found.items()):
            name = basename(path)
            self.names[parent(path)].append(name)
            for key in ((name, entry.st_size), (None, entry.st_size), (name, None)):
                self._by[key].append(path)

    def candidates(self, path: str, size: int) -> list[str]:
        """Likeliest first. All empty files are alike, so only its name can tell where one went."""
        name = basename(path)
        keys = ((name, size), (None, size), (name, None)) if size else ((name, size),)
        return list(
            dict.fromkeys(each for key in keys for each in self._by.get(key, [])[: None if key[0] else _MOST_COMPARED])
        )

    def matches(self, path: str, size: int, old: bytes) -> Iterator[str]:
        # A folder that was moved still has the ends of its paths, which tells one `index.js` from the others.
        ranked = sorted(self.candidates(path, size), key=lambda each: -_shared_ending(each, path))
        for each in ranked[:_MOST_COMPARED]:
            with suppress(OSError):
                new = self._read(each)
                if new == old or (basename(each) == basename(path) and _is_alike(old, new)):
                    yield each

    def _read(self, path: str) -> bytes:
        with self._files.content(path, self.found[path].st_mode) as file:
            return file.read(_READ)


def _shared_ending(one: str, other: str) -> int:
    pairs = zip(reversed(one.split("/")), reversed(other.split("/")), strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _start_of(place: Path) -> bytes:
    if place.is_symlink():
        return read_content(place).data
    with place.open("rb") as file:
        return file.read(_READ)


def _is_alike(old: bytes, new: bytes) -> bool:
    before, after = Counter(old.splitlines()), Counter(new.splitlines())
    return 2 * (before & after).total() >= max(before.total(), after.total())


def _is_copy(gone: str, place: str, changed: ChangedPaths, hidden: _Places, base: Layer) -> bool:
    """Whether a build copied the whole folder there, as its neighbours show: they are still in the old place too."""
    neighbours = (joined(parent(gone), name) for name in hidden.names[parent(place)])
    return any(
        base.holds_file(each) and each not in changed.gone and not basename(each).startswith(("__init__.", "index."))
        for each in neighbours
    )


def _ignored_files(changed: ChangedPaths, files: TreeReader) -> Iterator[tuple[str, os.stat_result]]:
    """The shallowest first."""
    level = {}
    for path in sorted(changed.ignored):
        with suppress(OSError):
            level[path] = files.lstat(path)
    while level:
        yield from ((path, found) for path, found in level.items() if is_content(found))
        folders, level = [path for path, found in level.items() if stat.S_ISDIR(found.st_mode)], {}
        for folder in folders:
            if basename(folder) not in {*PACKAGE_FOLDERS, ".git"} and not is_tool_cache(folder):
                with suppress(OSError):
                    level |= files.entries(folder)


def _include(changed: ChangedPaths, included: dict[str, os.stat_result], files: TreeReader) -> None:
    """Moves files from the ignored to the present. An ignored folder above one is replaced by its other contents."""
    changed.present |= included
    for folder in sorted({folder for path in included for folder in ancestors(path)}):
        if folder in changed.ignored:
            changed.ignored.remove(folder)
            with suppress(OSError):
                changed.ignored.update(path for path in files.entries(folder) if not is_tool_cache(path))
    changed.ignored -= included.keys()
