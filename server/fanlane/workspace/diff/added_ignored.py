"""Finds the files that a lane meant to keep though a rule ignores them: those it added to git, or moved there."""

import os
import stat
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, takewhile
from pathlib import Path

from fanlane.ecosystems.table import PACKAGE_FOLDERS
from fanlane.fs.copying import read_content
from fanlane.fs.names import ancestors, basename, enclosing, forbidden, parent
from fanlane.fs.untrusted import Untrusted, is_content, joined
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


def keep_added(touched: ChangedPaths, snapshot: Snapshot, lane: LaneFolder, files: Untrusted, base: Layer) -> set[str]:
    """Returns what was added inside a dependency folder. That cannot come back, since no snapshot has the folder."""
    dependencies = set(lane.apart) - {".git"} if lane.method != "direct" else set()
    if not (touched.ignored or touched.generated or dependencies):
        return set()
    stranded, added = set(), {}
    for path in _indexed(snapshot, lane, files):
        if path in touched.generated:
            touched.present[path] = touched.generated.pop(path)
        elif path in base.stamps or forbidden(path) or is_tool_cache(path):
            continue
        elif enclosing(parent(path), dependencies):
            stranded.add(path)
        elif enclosing(path, touched.ignored):
            with suppress(OSError):
                if is_content(found := files.lstat(path)):
                    added[path] = found
    _keep(touched, added, files)
    return stranded


def _indexed(snapshot: Snapshot, lane: LaneFolder, files: Untrusted) -> Iterator[str]:
    for private in private_gits_of(snapshot):
        with private.in_lane(lane, files) as (theirs, git):
            yield from (joined(private.top, each.path) for each in indexed(theirs, git, private.id_size) if each.path)


def ignored_checkouts(ignored: Iterable[str], files: Untrusted) -> Iterator[tuple[str, bool]]:
    """The `.git` of each checkout that is a new ignored folder, or is directly in one, and whether it is a clone."""
    for top in (path for path in ignored if basename(path) not in PACKAGE_FOLDERS):
        with suppress(OSError):
            inner = [path for path, found in files.entries(top).items() if stat.S_ISDIR(found.st_mode)]
            for git in (f"{folder}/.git" for folder in (top, *inner)):
                with suppress(OSError):
                    yield git, stat.S_ISDIR(files.lstat(git).st_mode)


def keep_moved(touched: ChangedPaths, files: Untrusted, base: Layer) -> None:
    """Without its new place, a move would come back as a deletion."""
    if not (touched.gone and touched.ignored):
        return
    new = _Places(files, {path: found for path, found in touched.present.items() if path not in base.stamps})
    hidden = _Places(files, dict(islice(_ignored_files(touched, files), _MOST_SEARCHED)))
    moved = {}
    for path in sorted(touched.gone):
        size = os.lstat(base.locate(path)).st_size
        if not hidden.candidates(path, size):
            continue
        old = _start_of(Path(base.locate(path)))
        if not any(new.matches(path, size, old)):
            places = (
                each for each in hidden.matches(path, size, old) if not _is_copy(path, each, touched, hidden, base)
            )
            if place := next((each for each in places if each not in moved), None):
                moved[place] = hidden.found[place]
    _keep(touched, moved, files)


class _Places:
    """New files, one of which may be where a deleted file went."""

    def __init__(self, files: Untrusted, found: dict[str, os.stat_result]) -> None:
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
        # A folder that was moved keeps the ends of its paths, which tells one `index.js` from the others.
        ranked = sorted(self.candidates(path, size), key=lambda each: -_shared_ending(each, path))
        for each in ranked[:_MOST_COMPARED]:
            with suppress(OSError):
                new = self._read(each)
                if new == old or (basename(each) == basename(path) and _is_alike(old, new)):
                    yield each

    def _read(self, path: str) -> bytes:
        if stat.S_ISLNK(self.found[path].st_mode):
            return self._files.readlink(path)
        with self._files.open(path) as file:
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


def _is_copy(gone: str, place: str, touched: ChangedPaths, hidden: _Places, base: Layer) -> bool:
    """Whether a build copied the whole folder there, as its neighbours show: they are still in the old place too."""
    neighbours = (joined(parent(gone), name) for name in hidden.names[parent(place)])
    return any(
        base.holds_file(each) and each not in touched.gone and not basename(each).startswith(("__init__.", "index."))
        for each in neighbours
    )


def _ignored_files(touched: ChangedPaths, files: Untrusted) -> Iterator[tuple[str, os.stat_result]]:
    """The shallowest first."""
    level = {}
    for path in sorted(touched.ignored):
        with suppress(OSError):
            level[path] = files.lstat(path)
    while level:
        yield from ((path, found) for path, found in level.items() if is_content(found))
        folders, level = [path for path, found in level.items() if stat.S_ISDIR(found.st_mode)], {}
        for folder in folders:
            if basename(folder) not in {*PACKAGE_FOLDERS, ".git"} and not is_tool_cache(folder):
                with suppress(OSError):
                    level |= files.entries(folder)


def _keep(touched: ChangedPaths, kept: dict[str, os.stat_result], files: Untrusted) -> None:
    """Of an ignored folder that holds such a file, only the rest is still called ignored."""
    touched.present |= kept
    for folder in sorted({folder for path in kept for folder in ancestors(path)}):
        if folder in touched.ignored:
            touched.ignored.remove(folder)
            with suppress(OSError):
                touched.ignored.update(path for path in files.entries(folder) if not is_tool_cache(path))
    touched.ignored -= kept.keys()
