"""Reads what names a commit in a lane's `.git`, as untrusted data."""

import os
import re
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from fanlane.fs.paths import joined
from fanlane.fs.tree_reader import TreeReader

_LARGEST = 32 << 20
_ID = "[0-9a-f]{64}|[0-9a-f]{40}"


@dataclass(frozen=True, slots=True)
class Move:
    """A line of a reflog."""

    old: str
    new: str
    is_checkout: bool


@dataclass(frozen=True)
class GitRefs:
    files: TreeReader
    git: str
    untouched: Callable[[str], bytes]
    """Gives a file as the lane got it. An overlay's upper layer has only those that were written."""

    def text(self, name: str) -> str:
        try:
            with self.files.open(joined(self.git, name)) as file:
                return os.fsdecode(file.read(_LARGEST))
        except OSError:
            return os.fsdecode(self.untouched(name))

    @cached_property
    def refs(self) -> dict[str, str]:
        found = {name: oid for oid, name in re.findall(rf"(?m)^({_ID}) (refs/.+)$", self.text("packed-refs"))}
        for path, facts in self.files.walk(start=joined(self.git, "refs")):
            name = path.removeprefix(joined(self.git, ""))
            if stat.S_ISREG(facts.st_mode) and (match := re.match(_ID, self.text(name))):
                found[name] = match[0]
        return found

    def head(self, name: str = "HEAD") -> str | None:
        text = self.text(name).strip()
        return text if re.fullmatch(_ID, text) else self.refs.get(text.removeprefix("ref: "))

    def moves(self, ref: str) -> list[Move]:
        """The latest first."""
        lines = re.findall(rf"(?m)^({_ID}) ({_ID}) [^\t\n]*(\tcheckout:)?", self.text(f"logs/{ref}"))
        return [Move(old, new, bool(checkout)) for old, new, checkout in reversed(lines)]

    def worktrees(self) -> Iterator[tuple[str, str]]:
        """Of each linked worktree, its own part of this `.git`, and its folder in the sandbox."""
        try:
            entries = self.files.entries(joined(self.git, "worktrees"))
        except OSError:
            return
        for part in sorted(path.removeprefix(joined(self.git, "")) for path in entries):
            if place := self.text(f"{part}/gitdir").removesuffix("\n"):
                yield part, os.path.dirname(place)
