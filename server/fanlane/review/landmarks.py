"""Finds lines of the base that are still in the current text, and that no accept involves.

Each way takes the base, its accepted edits and the current text, and costs about as much as reading them.

With the base `a b c d`, an accept of `b` to `B` and the text `new a B c d`, the marks are (0, 1), (2, 3) and (3, 4).
The accept can then be judged on what lies between `a` and `c` alone.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection
from itertools import islice
from typing import NamedTuple

from fanlane.review.lines import Edit, Lines, apply, distance, narrow_diff, reach

type Mark = tuple[int, int]
"""The number of a line in the base, and in the current text. Both rise from one mark to the next."""

_WALKS, _SLIP = 32, 4


def unique_lines(base: Lines, accepted: Collection[Edit], current: Lines) -> list[Mark]:
    """Those that are unique on both sides."""
    in_base, in_current = Counter(base), Counter(current)
    for edit in accepted:
        in_base.update(edit.new)
        in_base.update(base[edit.start : edit.end])
    where = dict(zip(current, range(len(current)), strict=True))
    pairs = [(number, where[line]) for number, line in enumerate(base) if in_base[line] == 1 == in_current[line]]
    return _longest_rising(pairs)


def untouched_lines(base: Lines, accepted: Collection[Edit], current: Lines) -> list[Mark]:
    """Those that the user has left alone, as far as a diff against the text with all accepts can tell."""
    numbers: list[int | None] = []
    done = 0
    for edit in sorted(accepted, key=lambda edit: edit.span):
        numbers += [*range(done, edit.start), *[None] * len(edit.new)]
        done = edit.end
    numbers += range(done, len(base))
    expected, marks = apply(base, accepted), list[Mark]()
    done = shift = 0
    for typed in (*narrow_diff(expected, current), None):
        # Among repeated lines, nobody can tell which of them went or came.
        start, end = reach(expected, typed) if typed else (len(expected), 0)
        marks += [(number, row + shift) for row in range(done, start) if (number := numbers[row]) is not None]
        done, shift = max(done, end), shift + (typed.growth if typed else 0)
    return marks


class _Walk(NamedTuple):
    """One reading of the current text's start as the base with some of the accepts."""

    unexplained: int
    mark: Mark | None
    earlier: "_Walk | None"


def walked_lines(base: Lines, accepted: Collection[Edit], current: Lines) -> list[Mark]:
    """Reads the text from the top, with each accept either in or out.

    A diff loses its way where lines repeat and many accepts have been undone. This finds nothing if a diff does better.
    """
    edits = sorted(accepted, key=lambda edit: edit.span)
    walks, most = {0: _Walk(0, None, None)}, distance(apply(base, edits), current)
    for edit, stop in zip((Edit(0, 0, ()), *edits), (*(each.start for each in edits), len(base)), strict=True):
        readings = [*edit.new, *base[edit.end : stop]], list(base[edit.start : stop])
        further: dict[int, _Walk] = {}
        for at, walk in walks.items():
            for lines in readings:
                if list(current[at : (end := at + len(lines))]) == lines:
                    mark = (stop - 1, end - 1) if stop > edit.end else None
                    further.setdefault(end, _Walk(walk.unexplained, mark, walk))
        if not further:
            # The user typed here, and may have added or removed a few lines.
            at, walk = next(iter(walks.items()))
            for slip in sorted(range(-_SLIP, _SLIP + 1), key=abs):
                for lines in readings:
                    cost = walk.unexplained + max(map(len, readings)) + abs(slip)
                    if cost < most and at <= (end := min(at + len(lines) + slip, len(current))):
                        further.setdefault(end, _Walk(cost, None, walk))
        if not (walks := dict(islice(further.items(), _WALKS))):
            return []
    cost, end = min((walk.unexplained + len(current) - at, at) for at, walk in walks.items())
    marks, last = [], walks[end] if cost < most else None
    while last:
        marks += [last.mark] if last.mark else []
        last = last.earlier
    return marks[::-1]


def _longest_rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    values = [value for _, value in pairs]
    if values == sorted(values):
        return pairs
    ends: list[int] = []
    lengths = []
    for value in values:
        length = bisect_left(ends, value)
        ends[length : length + 1] = [value]
        lengths.append(length)
    wanted, chain = len(ends) - 1, []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == wanted:
            chain.append(pair)
            wanted -= 1
    return chain[::-1]
