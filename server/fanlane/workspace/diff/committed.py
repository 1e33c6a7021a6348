"""Finds what git would put in place of the user's uncommitted work, for the files that a lane changed."""

import shutil
import tempfile
import threading
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from fanlane.fs.copy import read_content
from fanlane.fs.errors import explained
from fanlane.fs.folder import Folder, unless_gone
from fanlane.fs.paths import basename, enclosing, joined, parent
from fanlane.fs.tree_reader import TreeReader
from fanlane.git import GITLINK, Staged, terminated
from fanlane.keep.entries import read_entry
from fanlane.model.files import Change, Entry
from fanlane.model.hunk import Committed
from fanlane.model.snapshot import Snapshot
from fanlane.workspace.git.index import indexed
from fanlane.workspace.git.private import PrivateGit, private_gits_of
from fanlane.workspace.git.repository import Reader
from fanlane.workspace.lane.layout import find_lane

_MOST_NAMED = 100
_NO_FILTER = ("unspecified", "unset")
_SETTINGS = ("core.attributesFile=/dev/null", "core.sparseCheckout=false", "index.sparse=false")

# The lanes of a run tend to end together and to change the same files, so one asks git for them all.
_asking = threading.Lock()


def find_committed(snapshot: Snapshot, folder: Path, changes: Sequence[Change], largest: int) -> dict[str, Committed]:
    """Only for paths at which the user had uncommitted work. `folder` is the lane's, if it has one.

    Contents of over `largest` bytes are not read into memory.
    """
    found: dict[str, Committed] = {}
    with explained("Your uncommitted work cannot be told from the lane's"):
        gits = private_gits_of(snapshot)
        tops = {git.top for git in gits}
        for git in gits:
            own = [each for each in changes if (enclosing(parent(each.path), tops) or "") == git.top]
            olds = {each.path.removeprefix(joined(git.top, "")): each.old for each in own}
            with _asking:
                clean = _known_clean(git)
                olds = {path: old for path, old in olds.items() if (path, old) not in clean}
                if olds and git.locate("HEAD"):
                    with tempfile.TemporaryDirectory(prefix="fanlane-committed-") as scratch:
                        dirty = _in_repository(git, folder, olds, largest, Path(scratch))
                    clean.update((path, old) for path, old in olds.items() if path not in dirty)
                    found |= {joined(git.top, path): each for path, each in dirty.items()}
    return found


@lru_cache(maxsize=8)
def _known_clean(private: PrivateGit) -> set[tuple[str, Entry | None]]:
    """The files that have been found to hold no uncommitted work. A snapshot never changes, so that stays true."""
    return set()


def _in_repository(
    private: PrivateGit, folder: Path, olds: Mapping[str, Entry | None], largest: int, scratch: Path
) -> dict[str, Committed]:
    (scratch / "files").mkdir()
    variables = private.lay_out(scratch / "git", with_index=True, links_index=True)
    variables["GIT_WORK_TREE"] = str(scratch / "files")
    staging = Reader(scratch / "files", variables, _SETTINGS)
    head = Reader(scratch / "files", variables | {"GIT_INDEX_FILE": str(scratch / "git/head")}, _SETTINGS)
    named = ("--", *olds) if len(olds) <= _MOST_NAMED else ()
    rows = _rows(staging.read("ls-files", "-z", "--stage", *named))
    staged = {path: Staged(mode, oid) for (mode, oid, stage), path in rows if stage in "02"}
    # Before the first commit, and once the project has moved, only the index can tell.
    listing = head.ask("ls-tree", "-r", "-z", "HEAD", *named)
    committed = {path: Staged(mode, oid) for (mode, _, oid), path in _rows(listing or "")}

    targets = (scratch / "staged", scratch / "committed")
    versions = [_checked_out(staging, staged, olds, targets[0])]
    if listing is not None or not private.read("packed-refs"):
        differing = {path: old for path, old in olds.items() if committed.get(path) != staged.get(path)}
        if not differing.keys().isdisjoint(committed):
            head.ask("read-tree", "HEAD")
        versions.append(_checked_out(head, committed, differing, targets[1]))
    dirty = {path: tuple(each[path] for each in versions if path in each) for each in versions for path in each}
    if not dirty:
        return {}
    answers = staging.read("check-attr", "--cached", "-z", "--stdin", "filter", feed=terminated(dirty)).split("\0")
    filtered = {path for path, value in zip(answers[::3], answers[2::3], strict=False) if value not in _NO_FILTER}
    # A file that is staged as it stands matches its entry all along, so that entry's time tells nothing.
    older = {(path, staged[path].oid) for path in versions[0].keys() & staged.keys()}
    older |= {(path, committed[path].oid) for path in dirty.keys() & committed.keys()}
    older = {(path, oid) for path, oid in older if (old := olds[path]) and old.oid != oid}
    reset = _written_by_git(private, folder, scratch, older)
    contents = {
        entry.oid: read_content(target / path).data
        for target, found in zip(targets, versions, strict=False)
        for path, entry in found.items()
        if entry and entry.size <= largest
    }
    return {path: Committed(each, contents, path in filtered, path in reset) for path, each in dirty.items()}


def _rows(listing: str) -> list[tuple[list[str], str]]:
    rows = (row.split("\t", 1) for row in listing.split("\0")[:-1])
    return [(facts.split(), path) for facts, path in rows]


def _checked_out(
    git: Reader, entries: Mapping[str, Staged], olds: Mapping[str, Entry | None], target: Path
) -> dict[str, Entry | None]:
    """The versions that differ from the snapshot's. A checkout gives them the line endings that a lane's would."""
    found: dict[str, Entry | None] = {path: None for path, old in olds.items() if old and path not in entries}
    wanted = [
        path
        for path, old in olds.items()
        if (entry := entries.get(path))
        and entry.mode != GITLINK
        and entry != (old and Staged(f"{old.mode:o}", old.oid))
    ]
    if wanted:
        # What has been pruned from the user's history is passed over.
        git.read("checkout-index", f"--prefix={target}/", "-z", "--stdin", feed=terminated(wanted), fine=(0, 1, 128))
    for path in wanted:
        with unless_gone(), Folder.at(target, parent(path)) as folder:
            if (version := read_entry(folder, basename(path))) and version != olds[path]:
                found[path] = version
    return found


def _written_by_git(private: PrivateGit, folder: Path, scratch: Path, older: Collection[tuple[str, str]]) -> set[str]:
    """An index notes a file's time only while the file matches it, so a new time on an `older` content is a checkout.

    `git stash pop` clears the time again.
    """
    if not older or (lane := find_lane(folder)) is None:
        return set()
    if (link := scratch / "git/index").is_symlink():  # A `TreeReader` follows no link.
        index = link.readlink()
        link.unlink()
        shutil.copyfile(index, link)
    with TreeReader(scratch / "git", unlock=False) as ours:
        before = {each for each in indexed(ours, "", private.id_size) if (each.path, each.oid) in older}
    with TreeReader(lane.files, unlock=True) as files, private.in_lane(lane, files) as (theirs, git):
        now = {each for each in indexed(theirs, git, private.id_size) if (each.path, each.oid) in older}
    return {each.path for each in now - before if each.mtime[0]}
