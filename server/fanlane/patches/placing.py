"""Finds where a hunk belongs. All of its context must be there, and where that fits twice nothing is guessed."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

from fanlane.model.text import one_line
from fanlane.patches.patch import BadPatch, PatchHunk


@dataclass(frozen=True, slots=True)
class PositionedHunk:
    hunk: PatchHunk
    start: int
    is_exact: bool
    """Whether even the line endings are the file's."""


class Placer:
    def __init__(self, lines: Sequence[bytes]) -> None:
        self._lines = lines
        self._finders = [_Finder(lines, key) for key in (_exactly, _without_ending, _without_trailing_space)]

    def place(self, hunk: PatchHunk, shift: int, earliest: int) -> PositionedHunk:
        """`shift` is how far the hunk before it had moved, and `earliest` where that ended. Raises the reason alone."""
        near = None if hunk.start is None else hunk.start + shift
        if not hunk.side("-"):
            return PositionedHunk(hunk, self._without_context(near), is_exact=True)
        shorter = replace(hunk, lines=hunk.lines[: len(hunk.lines) - hunk.spare], is_counted=False)
        for each in (hunk, shorter) if hunk.spare and shorter.side("-") else (hunk,):
            if placed := self._search(each, near, earliest):
                return placed
        raise BadPatch(self._mismatch(shorter if shorter.side("-") else hunk, near or 0))

    def _without_context(self, near: int | None) -> int:
        if not self._lines:
            return 0
        if near is None:
            raise BadPatch("has neither a line number nor context to say where it goes")
        if not 0 <= near <= len(self._lines):
            raise BadPatch("does not match")
        return near

    def _search(self, hunk: PatchHunk, near: int | None, earliest: int) -> PositionedHunk | None:
        old, exact = hunk.side("-"), self._finders[0]
        for stated in () if near is None or hunk.start is None else (near, hunk.start):
            for finder in self._finders if stated >= earliest else ():
                if finder.is_at(old, stated):
                    return PositionedHunk(hunk, stated, finder is exact)
        # A patch that lost its trailing spaces fits a copy without them no better than the lines that it was made from.
        finders = self._finders if hunk.is_counted else self._finders[-1:]
        for first in dict.fromkeys((earliest, 0)):
            for finder in finders:
                if starts := finder.nearest(old, near or 0, first):
                    start = self._choose(hunk, starts, near, finder)
                    return PositionedHunk(hunk, start, exact.is_at(old, start))
        return None

    def _choose(self, hunk: PatchHunk, starts: list[int], near: int | None, finder: "_Finder") -> int:
        """Line numbers are believed roughly if the counts were right, as a tool's are."""
        if len(starts) == 1:
            return starts[0]
        if hunk.is_counted and near is not None and 2 * abs(starts[0] - near) < abs(starts[1] - near):
            return starts[0]
        named = [
            index for index, line in enumerate(self._lines) if hunk.heading and line.strip().startswith(hunk.heading)
        ]
        if len(named) == 1 and (below := finder.nearest(hunk.side("-"), named[0], named[0])):
            return below[0]
        first, second = sorted(starts[:2])
        raise BadPatch(f"is ambiguous: it fits at line {first + 1} and at line {second + 1}, so it needs more context")

    def _mismatch(self, hunk: PatchHunk, near: int) -> str:
        old, new = hunk.side("-"), hunk.side("+")
        if new and self._finders[-1].nearest(new, near, 0):
            return "is already applied"
        if _Finder(self._lines, _without_space).nearest(old, near, 0):
            return "does not match: its spaces or tabs differ from the file's"
        known = set(map(_without_trailing_space, self._lines))
        for line in old:
            if line.strip() and _without_trailing_space(line) not in known:
                return f"does not match: the file has no line '{one_line(line.decode(errors='replace'), 80)}'"
        return "does not match"


def bare(line: bytes) -> bytes:
    return line.removesuffix(b"\n").removesuffix(b"\r")


def _exactly(line: bytes) -> bytes:
    return line[:-1] + b"$\n" if line.endswith(b"\n") else line + b"!\n"


def _without_ending(line: bytes) -> bytes:
    return bare(line) + b"\n"


def _without_trailing_space(line: bytes) -> bytes:
    return line.rstrip() + b"\n"


def _without_space(line: bytes) -> bytes:
    return b"".join(line.split()) + b"\n"


class _Finder:
    """Searches all lines as one string, which takes linear time however much the file repeats itself."""

    def __init__(self, lines: Sequence[bytes], key: Callable[[bytes], bytes]) -> None:
        self._lines, self._key = lines, key

    @cached_property
    def _text(self) -> tuple[bytes, list[int]]:
        keys = [self._key(line) for line in self._lines]
        return b"\n" + b"".join(keys), [0, *accumulate(map(len, keys))]

    def is_at(self, wanted: Sequence[bytes], start: int) -> bool:
        return list(map(self._key, self._lines[start : start + len(wanted)])) == list(map(self._key, wanted))

    def nearest(self, wanted: Sequence[bytes], near: int, earliest: int) -> list[int]:
        """Up to two lines on each side of `near` at which `wanted` starts, the nearest first."""
        text, offsets = self._text
        needle = b"\n" + b"".join(map(self._key, wanted))
        pivot = offsets[min(max(near, earliest), len(self._lines))]
        after = text.find(needle, pivot)
        before = text.rfind(needle, offsets[earliest], pivot + len(needle) - 1)
        found = {after, before}
        if after >= 0:
            found.add(text.find(needle, after + 1))
        if before >= 0:
            found.add(text.rfind(needle, offsets[earliest], before + len(needle) - 1))
        found.discard(-1)
        return sorted((bisect_left(offsets, offset) for offset in found), key=lambda start: (abs(start - near), start))
