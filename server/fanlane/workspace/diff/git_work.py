"""Finds the work that a lane holds outside its diff: on a branch, in a stash, in its index, in another worktree.

A version of a file is such work unless the user had it already, or the diff has it. A lane that commits `f` and then
edits it again has not left work behind, so in its own line of history only the files that it no longer changes count.
"""

import hashlib
import os
import stat
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import nullcontext, suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

from fanlane.ecosystems.table import PACKAGE_FOLDERS
from fanlane.fs.copy import read_content
from fanlane.fs.errors import explained
from fanlane.fs.folder import is_content
from fanlane.fs.locks import locked
from fanlane.fs.paths import basename, enclosing, joined, parent
from fanlane.fs.tree_reader import TreeReader
from fanlane.keep.entries import mode_of
from fanlane.model.files import Blobs, Change
from fanlane.model.snapshot import Collected, Snapshot
from fanlane.model.text import one_line, shown_path
from fanlane.workspace.git.ignore import is_tool_cache
from fanlane.workspace.git.index import Indexed, indexed
from fanlane.workspace.git.objects import GitObjects, Unreadable, Version
from fanlane.workspace.git.private import PrivateGit, private_gits_of
from fanlane.workspace.git.refs import GitRefs
from fanlane.workspace.git.repository import Reader
from fanlane.workspace.lane.layout import LaneFolder, find_lane
from fanlane.workspace.snapshot.store import layer_of

type _Files = Iterable[tuple[str, Version | None]]

NOT_OFFERED = "files that could not be offered"

_MOST_PLACES, _MOST_NAMED, _MOST_COMMITS = 8, 3, 200
_LARGEST_READ = 32 << 20
_KINDS = {"heads": "the branch", "tags": "the tag"}


def find_git_work(
    snapshot: Snapshot, folder: Path, collected: Collected, offered: Collection[Change], blobs: Blobs
) -> tuple[str, ...]:
    """Names each place, with some of its files. `offered` are the changes that are the lane's own."""
    with explained("The lane's git cannot be examined"):
        if find_lane(folder) is None:
            return ()
        with locked(folder):
            if (lane := find_lane(folder)) is None or lane.method == "direct":
                return ()
            with TreeReader(lane.files, unlock=True) as files:
                surviving = _Surviving(snapshot, lane, collected.changes, {each.path for each in offered}, blobs)
                places = list(islice(_places(snapshot, lane, files, collected, surviving), _MOST_PLACES))
    return (*_named(NOT_OFFERED, sorted(collected.left_behind)), *places)


class _Surviving:
    """What outlives the lane: the user's files, and the lane's diff."""

    def __init__(
        self, snapshot: Snapshot, lane: LaneFolder, changes: Iterable[Change], edited: Collection[str], blobs: Blobs
    ) -> None:
        self.edited, self._blobs = edited, blobs
        self.final = {each.path: each.new for each in changes}
        self._versions = {(each.mode.value, each.oid) for each in self.final.values() if each}
        self._layers = {layer_of(snapshot), lane.origin(snapshot)}

    def has(self, path: str, version: Version | None) -> bool:
        layers = [layer for layer in self._layers if layer.holds_file(path)]
        if version is None:
            return not layers or self.final.get(path, True) is None
        if version in self._versions or is_tool_cache(path):
            return True
        for place in (Path(layer.locate(path)) for layer in layers):
            if place.lstat().st_size <= _LARGEST_READ:
                content = read_content(place)
                if mode_of(content.mode) == version[0] and _is_blob(version[1], content.data):
                    return True
        new = self.final.get(path)
        is_alike = new is not None and new.mode == version[0] and new.size <= _LARGEST_READ
        return bool(new and is_alike and _is_blob(version[1], self._blobs.read(new.oid)))


def _is_blob(oid: str, content: bytes) -> bool:
    """Whether `oid` names this content, with its own line endings or with those that git would store."""
    forms = (b"blob %d\0%b" % (len(each), each) for each in (content, content.replace(b"\r\n", b"\n")))
    algorithm = "sha1" if len(oid) == 40 else "sha256"
    return any(hashlib.new(algorithm, each, usedforsecurity=False).hexdigest() == oid for each in forms)


def _places(
    snapshot: Snapshot, lane: LaneFolder, files: TreeReader, collected: Collected, surviving: _Surviving
) -> Iterator[str]:
    privates = private_gits_of(snapshot)
    for private in privates:
        with private.in_lane(lane, files) as (theirs, git):
            if any(_leads_away(theirs, each) for each in (git, joined(git, "objects"), joined(git, "refs"))):
                yield f"{_shown(joined(private.top, '.git'))} (could not be read)"
            yield from _Search(
                private, private.top, GitRefs(theirs, git, private.read), lane, files, surviving
            ).places()
    for git in sorted(set(collected.repositories) - {".git"}):
        # It may be a clone of the project, and borrow the same history.
        search = _Search(privates[0], parent(git), GitRefs(files, git, lambda _: b""), lane, files, surviving)
        yield from search.places()
        if search.refs.text("HEAD"):
            yield from _named(f"the repository in {_shown(parent(git))}", search.uncommitted("", parent(git)))


def _leads_away(files: TreeReader, folder: str) -> bool:
    """Whether a link, or a file that names another folder, is in its place."""
    try:
        return bool(folder) and is_content(files.lstat(folder))
    except OSError:
        return False


class _Search:
    """Looks for work in the one repository whose files are in `top`."""

    def __init__(
        self, private: PrivateGit, top: str, refs: GitRefs, lane: LaneFolder, files: TreeReader, surviving: _Surviving
    ) -> None:
        self._private, self._top, self.refs, self._lane, self._files, self._surviving = (
            private,
            top,
            refs,
            lane,
            files,
            surviving,
        )
        self._of = f" of {_shown(top)}" if top else ""
        self._seen: set[str] = set()
        """The commits that have been examined, with their ancestors."""

    def places(self) -> Iterator[str]:
        stored = (
            path for path, facts in self.refs.files.walk(start=joined(self.refs.git, "objects")) if is_content(facts)
        )
        if any(basename(parent(path)) != "info" for path in stored):
            with tempfile.TemporaryDirectory(prefix="fanlane-history-") as scratch:
                self._ours = Path(scratch)
                history = Reader(self._ours, self._private.lay_out(self._ours, with_index=True))
                self._objects = GitObjects(self.refs.files, self.refs.git, self._private.id_size, history)
                yield from self._in_git()
        for part, place in self.refs.worktrees():
            folder = os.path.relpath(os.path.join(self._lane.root, self._top, ".git", part, place), self._lane.root)
            if folder.split("/")[0] == ".." or enclosing(folder, self._lane.apart):
                yield f"the worktree {_shown(place)} (not examined)"
            else:
                yield from _named(f"the worktree {_shown(folder)}", self.uncommitted(part, folder))

    def _in_git(self) -> Iterator[str]:
        self._objects.old(self._objects.loose)  # Asks git about them all at once, not for each commit.
        found = [place for title, files in self._named_places() for place in self._at(title + self._of, files)]
        # A branch or stash leaves drafts in the index and reflog, so a draft is named only if nothing else is.
        drafts = (place for title, files in self._drafts() for place in self._at(title + self._of, files))
        yield from found or islice(drafts, 1)

    def _named_places(self) -> Iterator[tuple[str, _Files]]:
        refs = self.refs
        yield "its last commit", self._off_diff(self._since_history(refs.head()))
        current = set(self._seen)  # Filled as the caller reads that.
        for title, oid in islice(self._tips(), _MOST_COMMITS):
            if oid not in self._seen:
                yield title, self._since_history(oid, current)
        stashes = [each.new for each in refs.moves("refs/stash")] or filter(None, [refs.refs.get("refs/stash")])
        for number, oid in enumerate(islice(stashes, _MOST_COMMITS)):
            yield f"stash@{{{number}}}", self._stashed(oid)

    def _tips(self) -> Iterator[tuple[str, str]]:
        refs, objects = self.refs, self._objects
        tips = [
            (_ref_title(name), objects.tagged(oid))
            for name, oid in sorted(refs.refs.items())
            if name.startswith("refs/heads/") or (name != "refs/stash" and oid in objects.loose)
        ]
        left = [refs.head(f"{part}/HEAD") for part, _ in refs.worktrees()]
        left += (each.old for each in refs.moves("HEAD") if each.is_checkout)
        tips += ((f"the commit {oid[:8]}", oid) for oid in left if oid)
        return ((title, oid) for title, oid in tips if not self._is_old(oid))

    def _drafts(self) -> Iterator[tuple[str, _Files]]:
        yield "its index", self._off_diff(self._staged(""))
        for part, place in self.refs.worktrees():
            yield f"the index of the worktree {_shown(basename(place))}", self._staged(part)
        commits = [each.new for each in self.refs.moves("HEAD") if each.new not in self._seen]
        if not self._surviving.edited:  # Then whatever it once committed is all that it did.
            commits += sorted(filter(self._objects.is_commit, self._objects.loose))
        for oid in islice(dict.fromkeys(commits), _MOST_COMMITS):
            yield f"the commit {oid[:8]}", self._off_diff(self._since_history(oid))

    @cached_property
    def _given(self) -> set[str]:
        """The commits that it started with or fetched. They are known even if the user's repository is gone."""
        fetched = {oid for name, oid in self.refs.refs.items() if name.startswith("refs/remotes/")}
        first = os.fsdecode(self._private.read("packed-refs") + self._private.read("HEAD")).split()
        return {*first, *(fetched - self._objects.loose)}

    def _is_old(self, oid: str) -> bool:
        return not oid.strip("0") or oid in self._given or bool(self._objects.old([oid]))

    def _since_history(self, tip: str | None, current: Collection[str] = ()) -> _Files:
        """What a commit changes of the last ancestor that the user has, or that is among `current`."""
        base, line = tip, set[str]()
        while base and base not in current and not self._is_old(base):
            if base in line:
                raise Unreadable
            line.add(base)
            self._seen.add(base)
            base, *merged = self._objects.commit(base).parents or (None,)
            self._seen.update(filter(None, merged))
        if tip and line:
            yield from self._objects.changes(base, tip)

    def _stashed(self, oid: str) -> _Files:
        """A stash's parents are the commit that it was made on, the index, and the untracked files."""
        if not self._is_old(oid):
            base, *parts = self._objects.commit(oid).parents or (None,)
            for start, end in zip((base, base, None), (oid, *parts), strict=False):
                yield from self._objects.changes(start, end) if end else ()

    def _staged(self, part: str) -> _Files:
        first = set(self._first_index.values())
        entries = [each for each in self._index(part) if (each.mode, each.oid) not in first]
        old = self._objects.old(each.oid for each in entries)
        files = (each for each in entries if each.oid not in old and stat.S_IFMT(each.mode) != 0o160000)
        return [(each.path, (each.mode, each.oid)) for each in files]

    def _index(self, part: str) -> Iterator[Indexed]:
        return indexed(self.refs.files, joined(self.refs.git, part).removesuffix("/"), self._private.id_size)

    @cached_property
    def _first_index(self) -> dict[str, Version]:
        with TreeReader(self._ours, unlock=False) as ours:
            return {each.path: (each.mode, each.oid) for each in indexed(ours, "", self._private.id_size)}

    def _off_diff(self, files: _Files) -> _Files:
        """The files that the diff does not change, less empty ones, which an agent's own sandbox leaves."""
        # A lane that commits its diff and runs `git gc` has hidden nothing.
        with suppress(Unreadable) if self._surviving.edited else nullcontext():
            for path, version in files:
                if joined(self._top, path) not in self._surviving.edited and not (
                    version and _is_blob(version[1], b"")
                ):
                    yield path, version

    def _at(self, title: str, files: _Files) -> Iterator[str]:
        differing = (each for each in files if self._first_index.get(each[0]) != each[1])
        paths = (path for path, version in differing if not self._surviving.has(joined(self._top, path), version))
        try:
            yield from _named(title, paths)
        except Unreadable:
            yield f"{title} (could not be read)"

    def uncommitted(self, part: str, folder: str) -> Iterator[str]:
        """The files of another checkout that differ from its index, and are not in the diff."""
        entries = {joined(folder, each.path): each for each in self._index(part)}
        walk = self._files.walk(lambda path: basename(path) not in {".git", *PACKAGE_FOLDERS}, folder)
        for path, facts in walk:
            if not is_content(facts) or path in self._surviving.final or basename(path) == ".git":
                continue
            if not is_tool_cache(path) and not self._matches(path, facts, entries.get(path)):
                yield path.removeprefix(f"{folder}/")

    def _matches(self, path: str, facts: os.stat_result, entry: Indexed | None) -> bool:
        if entry and (entry.size, entry.mtime) == (facts.st_size, divmod(facts.st_mtime_ns, 10**9)):
            return True
        with suppress(OSError), self._files.content(path, facts.st_mode) as file:
            return bool(entry and _is_blob(entry.oid, file.read(_LARGEST_READ)))
        return False


def _ref_title(name: str) -> str:
    _, kind, rest = f"{name}/".split("/", 2)
    return f"{_KINDS[kind]} {_shown(rest[:-1])}" if kind in _KINDS else f"the ref {_shown(name)}"


def _named(title: str, paths: Iterable[str]) -> list[str]:
    """A title with its first few paths, or nothing if there are none. The rest of `paths` is never computed."""
    first: dict[str, None] = {}
    for path in paths:
        first[path] = None
        if len(first) > _MOST_NAMED:
            break
    names = ", ".join(_shown(path or "a file") for path in sorted(first)[:_MOST_NAMED])
    return [f"{title} ({names}{' and more' * (len(first) > _MOST_NAMED)})"] if first else []


def _shown(name: str) -> str:
    return one_line(shown_path(name), 120)
