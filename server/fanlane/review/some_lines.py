"""Works out a hunk's lines when only some of its changes are wanted.

A hunk turns the lines `x = 1`, `y = 2` into `x = 10`, `z()`, `y = 20`. Taking only the first new line gives `x = 10`,
`y = 2`, as does giving up only the first old one.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from fanlane.review.alignment import line_by_line
from fanlane.review.lines import Edit, Lines, diff


class _Block(NamedTuple):
    """Old lines, and the new ones that stand for them. Either can be empty."""

    old: range
    new: range


def some_lines(old: Lines, new: Lines, added: Collection[int] | None, removed: Collection[int] | None) -> list[bytes]:
    """`added` are the new lines that go in, and `removed` the old ones that go. One follows from the other."""
    blocks = list(_blocks(old, new))
    if removed is None:
        removed = _counterparts([(each.new, each.old) for each in blocks], set(added or ()))
    if added is None:
        added = _counterparts(blocks, set(removed))
    result, waiting, added, removed = list[bytes](), list[bytes](), set(added), set(removed)
    for block in blocks:
        for before, after in zip_longest(block.old, block.new):
            stays, comes = before is not None and before not in removed, after in added
            # Where both sides stay, the new lines follow the old ones as a block.
            if after is not None and not (stays and comes):
                result += waiting
                waiting.clear()
            if stays:
                result.append(old[before])
            if comes:
                (waiting if stays else result).append(new[after])
    return result + waiting


def _blocks(old: Lines, new: Lines) -> Iterator[_Block]:
    row = column = 0
    edits = [part for edit in diff(old, new) for part in line_by_line(old, edit)]
    for edit in (*edits, Edit(len(old), len(old), ())):
        for _ in range(edit.start - row):
            yield _Block(range(row, row + 1), range(column, column + 1))
            row, column = row + 1, column + 1
        if edit.new or edit.start < edit.end:
            yield _Block(range(edit.start, edit.end), range(column, column + len(edit.new)))
        row, column = edit.end, column + len(edit.new)


def _counterparts(blocks: Sequence[tuple[range, range]], chosen: set[int]) -> set[int]:
    """The lines of each block's second side that go with those chosen of the first sides."""
    count = sum(len(own) for own, _ in blocks)
    found, is_all = set[int](), 0 < count == len(chosen)
    for own, other in blocks:
        if own:
            found.update(line for at, line in enumerate(other) if own[min(at, len(own) - 1)] in chosen)
        elif is_all or {own.start - 1, own.start} <= chosen:
            found.update(other)  # They stand for nothing, and lie inside the selection.
    return found
