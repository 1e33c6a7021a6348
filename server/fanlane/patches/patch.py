"""A patch, once read."""

from dataclasses import dataclass
from typing import Literal

from fanlane.model.files import Mode

type Action = Literal["edit", "create", "delete", "rename", "copy"]


class BadPatch(Exception):
    """The cause alone. Whoever catches it knows which patch and file it is about."""


@dataclass(frozen=True, slots=True)
class PatchHunk:
    start: int | None
    """How many lines of the old file come before it, if its header says."""
    lines: tuple[tuple[str, bytes], ...]
    """Each line's sign (space, minus or plus) and its bytes, with its ending if it has one."""
    is_counted: bool = True
    """Whether its header's counts are right."""
    is_short: bool = False
    """Whether the patch ends before the hunk has all the lines that its header counts."""
    spare: int = 0
    """How many of its last lines are empty in the patch. They are context that lost its space, or only a gap."""
    heading: bytes = b""
    """What follows the numbers in its header, such as the start of a function."""

    def side(self, sign: str) -> list[bytes]:
        return [line for mark, line in self.lines if mark in (" ", sign)]


@dataclass(frozen=True, slots=True)
class FilePatch:
    action: Action
    path: str
    source: str | None = None
    """What is renamed or copied."""
    spellings: tuple[str, ...] = ()
    """A plain diff has two names and no rule about prefixes. The first of these that exists is meant."""
    mode: Mode | None = None
    """The new mode, if the patch sets one."""
    old_id: str = ""
    new_id: str = ""
    """The blob ids in its `index` line, which may be abbreviated."""
    hunks: tuple[PatchHunk, ...] = ()
    binary: str | None = None
    """For a binary file, git's encoding of its new content. Empty if the patch only says that the files differ."""


@dataclass(frozen=True, slots=True)
class Patch:
    name: str
    commits: tuple[tuple[FilePatch, ...], ...]
    subject: str = ""
    """Of the first mail, if it is one."""

    @property
    def files(self) -> list[FilePatch]:
        return [file for commit in self.commits for file in commit]
