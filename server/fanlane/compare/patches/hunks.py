"""Applies one file's hunks. A hunk may have moved, but all of its context must be there."""

import io
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import accumulate

from fanlane.compare.patches.patch import BadPatch, PatchHunk


def apply_hunks(hunks: Sequence[PatchHunk], content: bytes) -> bytes:
    lines = io.BytesIO(content).readlines()
    exact, loose = _Finder(lines, _exactly), _Finder(lines, _without_ending)
    result: list[bytes] = []
    done = shift = 0
    for number, hunk in enumerate(hunks, 1):
        old, which = hunk.side("-"), f"hunk {number} (line {hunk.start + 1})"
        start = exact.find(old, hunk.start + shift, done)
        is_exact = start is not None
        if start is None:
            start = loose.find(old, hunk.start + shift, done)
        if start is None:
            is_there = hunk.side("+") and loose.find(hunk.side("+"), hunk.start + shift, done) is not None
            raise BadPatch(f"{which} {'is already applied' if is_there else 'does not match'}")
        if _repeats(hunk, lines, start):
            raise BadPatch(f"{which} is already applied")
        result += lines[done:start]
        ending = b"\r\n" if lines and lines[min(start, len(lines) - 1) - (start > 0)].endswith(b"\r\n") else b"\n"
        done, shift = start, start - hunk.start
        for sign, line in hunk.lines:
            if sign == "+":
                _append(result, line if is_exact or not line.endswith(b"\n") else _bare(line) + ending, ending)
                continue
            if sign == " ":
                _append(result, lines[done], ending)
            done += 1
    if done < len(lines) and result and not result[-1].endswith(b"\n"):
        raise BadPatch(f"hunk {len(hunks)} ends the file, but the file goes on")
    return b"".join(result + lines[done:])


def _append(result: list[bytes], line: bytes, ending: bytes) -> None:
    if result and not result[-1].endswith(b"\n"):
        result[-1] += ending
    result.append(line)


def _repeats(hunk: PatchHunk, lines: Sequence[bytes], start: int) -> bool:
    """An addition at either end of a file has context on one side only, so it would match a second time."""
    old, new = hunk.side("-"), hunk.side("+")
    if not old or len(new) <= len(old):
        return False
    if hunk.lines[-1][0] == "+" and lines[start : start + len(new)] == new:
        return True
    end = start + len(old)
    return hunk.lines[0][0] == "+" and end >= len(new) and lines[end - len(new) : end] == new


def _bare(line: bytes) -> bytes:
    return line.removesuffix(b"\n").removesuffix(b"\r")


def _exactly(line: bytes) -> bytes:
    return line[:-1] + b"$\n" if line.endswith(b"\n") else line + b"!\n"


def _without_ending(line: bytes) -> bytes:
    return _bare(line) + b"\n"


class _Finder:
    """Searches all lines as one string, which takes linear time however much the file repeats itself."""

    def __init__(self, lines: Sequence[bytes], key: Callable[[bytes], bytes]) -> None:
        self._lines, self._key = lines, key

    @cached_property
    def _text(self) -> tuple[bytes, list[int]]:
        keys = [self._key(line) for line in self._lines]
        return b"\n" + b"".join(keys), [0, *accumulate(map(len, keys))]

    def find(self, wanted: Sequence[bytes], near: int, earliest: int) -> int | None:
        """The line nearest to `near` at which `wanted` starts."""
        if not wanted:
            return near if earliest <= near <= len(self._lines) else None
        text, offsets = self._text
        needle = b"\n" + b"".join(map(self._key, wanted))
        pivot = offsets[min(max(near, earliest), len(self._lines))]
        if text.startswith(needle, pivot):
            return bisect_left(offsets, pivot)
        found = (text.find(needle, pivot), text.rfind(needle, offsets[earliest], pivot + len(needle)))
        starts = [bisect_left(offsets, offset) for offset in found if offset >= 0]
        return min(starts, key=lambda start: abs(start - near), default=None)
