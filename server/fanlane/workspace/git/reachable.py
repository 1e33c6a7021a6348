"""Chooses the git objects that a lane gets: its checkout, its index and as much recent history as is quick to copy.

A longer history is cut as a shallow clone's is, so the work does not grow with the age of the repository.
"""

import re
from collections.abc import Collection, Generator, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

from fanlane.fs.copy import MemoryFile
from fanlane.git import terminated
from fanlane.workspace.git.repository import Reader, Repository

MOST_COMMITS, MOST_OBJECTS, MOST_BYTES = 10_000, 30_000, 64 << 20
"""Beyond the checkout. To pack more and search it for keys would hold up the start of a run by seconds."""
_HEAD_START = 100
"""So many commits of the current branch come before any other's, since one unrelated branch can fill the bounds."""
_NAMED_COMMIT = re.compile(r"^(?:[a-z]+ )?([0-9a-f]{7,64})\b", re.MULTILINE)

type Objects = dict[str, bytes]
"""The path at which each object was found, by its id."""


@dataclass(frozen=True)
class Tips:
    current: list[str]
    """What HEAD names, and a merge or a rebase that is under way. A lane always gets these."""
    refs: list[str]


@dataclass(frozen=True)
class Reachable:
    objects: Objects
    shallow: list[str]
    """The commits that lack a parent."""
    lost_tips: list[str]
    """Those of the refs' ids whose commits are too old."""
    left_out: list[str]
    """The commits that did not fit."""


def tips_in(files: Mapping[str, MemoryFile]) -> Tips:
    """`files` are those of the lane's `.git`."""
    texts = {
        name: content.data.decode(errors="surrogateescape")
        for name, content in files.items()
        if "index" not in name and name != "shallow" and not name.startswith("info/")
    }
    lines = texts.pop("packed-refs", "").split("\n")[:-1]
    refs = {name: oid for oid, _, name in (line.partition(" ") for line in lines)}
    branch = texts["HEAD"].removeprefix("ref: ").removesuffix("\n")
    texts["HEAD"] = refs.get(branch, texts["HEAD"])
    return Tips(sorted(set(_NAMED_COMMIT.findall("\n".join(texts.values())))), sorted(set(refs.values())))


def find_reachable(repository: Repository, tips: Tips, packed: Collection[str], left_out: Collection[str]) -> Reachable:
    """`packed` are the objects that are copied already, which do not count against the bounds.

    The commits `left_out` last time stay out. If the cut moved with each new commit, no earlier pack could be shared.
    """
    git = repository.git
    commit_of = _commits_named(git, [*tips.current, *tips.refs])
    current = dict.fromkeys(commit_of[tip] for tip in tips.current if tip in commit_of)
    parents = _newest_commits(git, current.keys(), set(commit_of.values()))
    skipped = set(left_out)
    if not skipped.isdisjoint(chain(current, islice(parents, _HEAD_START))):
        skipped.clear()  # The user has gone back to an old commit, whose history now matters most.
    # A commit that lacks one parent shows neither, so the parents of a merge come right after it, and all or none do.
    families = (
        (commit,) if skipped.issuperset(parents[commit]) else (commit, *parents[commit])
        for commit in parents
        if commit not in skipped
    )
    commits = dict.fromkeys(chain(current, *families))

    sparse = repository.sparse_entries()
    others = [tip for tip in tips.refs if tip not in commit_of or commit_of[tip] in commits]
    starts = [*commits, *others, *(sparse or {}).values()]
    with closing(_objects_by_commit(git, starts, with_index=sparse is None)) as groups:
        objects = _within_bounds(git, groups, max(len(current), 1), packed)

    kept = commits.keys() & objects.keys()
    lost_tips = [tip for tip in tips.refs if tip in commit_of and commit_of[tip] not in kept]
    for tag in lost_tips:
        objects.pop(tag, None)
    parents |= _parents(git, "--no-walk", starts=kept - parents.keys())
    shallow = sorted(commit for commit in kept if not kept.issuperset(parents[commit]))
    return Reachable(objects, shallow, lost_tips, sorted((skipped | commits.keys()) - kept))


def disk_sizes(git: Reader, ids: Collection[str]) -> dict[str, int]:
    feed = terminated(ids, b"\n")
    sizes = git.read("cat-file", "--buffer", "--batch-check=%(objectsize:disk)", feed=feed).splitlines() if ids else []
    return {oid: int(size) if size.isdigit() else 0 for oid, size in zip(ids, sizes, strict=True)}


def _commits_named(git: Reader, tips: list[str]) -> dict[str, str]:
    """A tip may be abbreviated, or a tag. One that leads to no commit has no entry."""
    feed = terminated(tips, b"^{}\n")
    answers = git.read("cat-file", "--buffer", "--batch-check=%(objectname) %(objecttype)", feed=feed).splitlines()
    return {tip: answer.split()[0] for tip, answer in zip(tips, answers, strict=True) if answer.endswith(" commit")}


def _newest_commits(git: Reader, current: Collection[str], every_tip: set[str]) -> dict[str, list[str]]:
    """With their parents. The current branch and all the refs take turns, because HEAD may be far behind the rest."""
    limit = f"--max-count={MOST_COMMITS}"
    own = _parents(git, limit, starts=current)
    rest = {} if every_tip <= own.keys() else _parents(git, limit, starts=sorted(every_tip))
    turns = chain.from_iterable(zip_longest(list(own)[_HEAD_START:], rest))
    parents = own | rest
    return {commit: parents[commit] for commit in chain(list(own)[:_HEAD_START], turns) if commit}


def _parents(git: Reader, option: str, *, starts: Collection[str]) -> dict[str, list[str]]:
    listing = git.read("rev-list", "--parents", option, "--stdin", feed=terminated(starts, b"\n")) if starts else ""
    return {commit: parents for commit, *parents in map(str.split, listing.splitlines())}


def _objects_by_commit(git: Reader, starts: list[str], *, with_index: bool) -> Generator[Objects]:
    """Each commit, with the objects that none before it has. The first also brings the tags and the index."""
    order = ("--objects", "--in-commit-order", "--no-walk=unsorted")
    options = ("--missing=allow-any", "--ignore-missing", "--single-worktree", *["--indexed-objects"] * with_index)
    group: Objects = {}
    with git.streaming("rev-list", *order, *options, "--stdin", feed=terminated(starts, b"\n")) as listing:
        for line in listing:
            oid, has_path, path = line[:-1].partition(b" ")
            if group and not has_path:
                yield group
                group = {}
            group[oid.decode()] = path
    yield group


def _within_bounds(git: Reader, groups: Iterable[Objects], required: int, packed: Collection[str]) -> Objects:
    """The first `required` groups, and as many of the next as fit."""
    objects: Objects = {}
    optional, new = list[Objects](), list[str]()
    for number, group in enumerate(groups):
        if number < required:
            objects |= group
            continue
        new += (oid for oid in group if oid not in packed)
        if len(new) > MOST_OBJECTS:
            break
        optional.append(group)
    sizes, room = disk_sizes(git, new[:MOST_OBJECTS]), MOST_BYTES
    for group in optional:
        room -= sum(sizes.get(oid, 0) for oid in group)
        if room < 0:
            break
        objects |= group
    return objects
