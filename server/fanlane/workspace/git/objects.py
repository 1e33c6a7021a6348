"""Reads the commits and trees that a lane made, as untrusted data. Git is asked only about the snapshot's history."""

import os
import re
import stat
import zlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from fanlane.fs.paths import basename, joined
from fanlane.fs.tree_reader import LONGEST_PATH, TreeReader
from fanlane.git import terminated
from fanlane.workspace.git.repository import Reader

type Version = tuple[int, str]
"""A mode and an object's id."""

_LARGEST, _MOST_BYTES, _MOST_ENTRIES = 16 << 20, 256 << 20, 1_000_000
_LOOSE = re.compile(r"(?:^|/)([0-9a-f]{2})/([0-9a-f]{38}|[0-9a-f]{62})\Z")


class Unreadable(Exception):
    """An object is packed or damaged, or there is too much to read."""


@dataclass(frozen=True, slots=True)
class Commit:
    tree: str
    parents: tuple[str, ...]


class GitObjects:
    def __init__(self, files: TreeReader, git: str, id_size: int, history: Reader) -> None:
        """`git` is the lane's `.git` among `files`. `history` is our own, with what the lane started with."""
        self._files, self._folder, self._history, self._id_size = files, joined(git, "objects"), history, id_size
        self._kinds: dict[str, str] = {}
        self._contents: dict[tuple[str, str], bytes] = {}
        self._bytes = self._entries = 0

    @cached_property
    def loose(self) -> set[str]:
        """The ids of the lane's loose objects. Some may be old: git rewrites an object whose time it cannot set."""
        found = (_LOOSE.search(path) for path, _ in self._files.walk(start=self._folder))
        return {match[1] + match[2] for match in found if match}

    def old(self, ids: Iterable[str]) -> set[str]:
        """Those that the history has."""
        ids = set(ids)
        if new := sorted(ids - self._kinds.keys()):
            feed = terminated(new, b"\n")
            answers = self._history.read("cat-file", "--batch-check=%(objecttype)", feed=feed).splitlines()
            self._kinds |= zip(new, answers, strict=True)
        return {oid for oid in ids if " " not in self._kinds[oid]}

    def is_commit(self, oid: str) -> bool:
        try:
            return self._inflated(oid, 1 << 10).startswith(b"commit ")
        except (OSError, zlib.error):
            return False

    def tagged(self, oid: str) -> str:
        """What a new tag names, or else `oid`."""
        try:
            found = re.match(rb"tag \d+\0object ([0-9a-f]{40,64})\n", self._inflated(oid, 1 << 10))
        except (OSError, zlib.error):
            return oid
        return found[1].decode() if found else oid

    def commit(self, oid: str) -> Commit:
        self._load([oid], "commit")
        head = self._contents[oid, "commit"].partition(b"\n\n")[0]
        ids = [each.decode() for each in re.findall(rb"(?m)^(?:tree|parent) ([0-9a-f]{40,64})$", head)]
        if not ids:
            raise Unreadable
        return Commit(ids[0], tuple(ids[1:]))

    def changes(self, base: str | None, commit: str) -> Iterator[tuple[str, Version | None]]:
        """Each file that differs between two commits, with what the second has there."""
        level = {"": (base and self.commit(base).tree, self.commit(commit).tree or None)}
        while level:
            self._load({oid for pair in level.values() for oid in pair if oid}, "tree")
            folders, level = level, {}
            for folder, (before, after) in folders.items():
                olds, news = self._tree(before), self._tree(after)
                for name in sorted({name for name, _ in olds.items() ^ news.items()}):
                    path, old, new = joined(folder, name), olds.get(name), news.get(name)
                    if len(path) > LONGEST_PATH or basename(path) != name:
                        raise Unreadable
                    if any(trees := (_id_if(old, stat.S_IFDIR), _id_if(new, stat.S_IFDIR))):
                        level[path] = trees
                    if _is_file(old) or _is_file(new):
                        yield path, new if _is_file(new) else None

    def _tree(self, oid: str | None) -> dict[str, Version]:
        entry = re.compile(rb"([0-7]{5,6}) ([^\0]{1,4096})\0(.{%d})" % self._id_size, re.DOTALL)
        data, at, found = self._contents[oid, "tree"] if oid else b"", 0, {}
        while at < len(data):
            self._entries += 1
            if not (match := entry.match(data, at)) or self._entries > _MOST_ENTRIES:
                raise Unreadable
            found[os.fsdecode(match[2])], at = (int(match[1], 8), match[3].hex()), match.end()
        return found

    def _load(self, ids: Collection[str], kind: str) -> None:
        wanted = {oid for oid in ids if (oid, kind) not in self._contents}
        for oid in wanted & self.loose:
            try:
                header, _, content = self._inflated(oid, _LARGEST).partition(b"\0")
            except (OSError, zlib.error):
                raise Unreadable from None
            self._bytes += len(content) + 4096
            if header != b"%b %d" % (kind.encode(), len(content)) or self._bytes > _MOST_BYTES:
                raise Unreadable
            self._contents[oid, kind] = content
        if rest := sorted(wanted - self.loose):
            self.old(rest)
            if any(self._kinds[oid] != kind for oid in rest):
                raise Unreadable
            feed = terminated(rest, b"\n")
            data, at = os.fsencode(self._history.read("cat-file", "--batch=%(objectsize)", feed=feed)), 0
            for oid in rest:
                start = data.index(b"\n", at) + 1
                at = start + int(data[at:start]) + 1
                self._contents[oid, kind] = data[start : at - 1]

    def _inflated(self, oid: str, most: int) -> bytes:
        with self._files.open(f"{self._folder}/{oid[:2]}/{oid[2:]}") as file:
            return zlib.decompressobj().decompress(file.read(most), most)


def _id_if(version: Version | None, kind: int) -> str | None:
    return version[1] if version and stat.S_IFMT(version[0]) == kind else None


def _is_file(version: Version | None) -> bool:
    return bool(_id_if(version, stat.S_IFREG) or _id_if(version, stat.S_IFLNK))
