"""Takes a rewritten block of lines apart, so that one of its lines can give way without the others.

The user rewrote the lines `x = 1`, `y = 2` as `x = 10`, `z()`, `y = 20`. That is three edits: each of the two lines
with the one most like it, and the new line between them.
"""

from difflib import SequenceMatcher

from fanlane.review.lines import Edit, Lines

_ALIKE = 0.5
_MOST_PAIRS = 2500
_COMPARED = 120


def line_by_line(old: Lines, edit: Edit) -> list[Edit]:
    """Smaller edits of `old` that together do the same. Where lines cannot be paired, they stay one edit."""
    before, found, row, column = old[edit.start : edit.end], list[Edit](), 0, 0
    for next_row, next_column in (*_pairs(before, edit.new), (len(before), len(edit.new))):
        gap = edit.new[column:next_column]
        if len(gap) == next_row - row:
            found += [Edit(edit.start + at, edit.start + at + 1, (line,)) for at, line in enumerate(gap, row)]
        else:
            found.append(Edit(edit.start + row, edit.start + next_row, gap))
        if next_row < len(before):
            found.append(Edit(edit.start + next_row, edit.start + next_row + 1, (edit.new[next_column],)))
        row, column = next_row + 1, next_column + 1
    return found


def _pairs(before: Lines, after: Lines) -> list[tuple[int, int]]:
    """The lines that are most alike, in order on both sides."""
    if len(before) * len(after) > _MOST_PAIRS:
        return []
    best: list[tuple[float, tuple[tuple[int, int], ...]]] = [(0.0, ())] * (len(after) + 1)
    for row, one in enumerate(before):
        above, best = best, [best[0]]
        matcher = SequenceMatcher(None, b"", one.strip()[:_COMPARED], autojunk=False)
        for column, other in enumerate(after):
            matcher.set_seq1(other.strip()[:_COMPARED])
            likeness = matcher.ratio() if matcher.quick_ratio() >= _ALIKE else 0
            choices = [best[column], above[column + 1]]
            if likeness >= _ALIKE:
                choices.append((above[column][0] + likeness, (*above[column][1], (row, column))))
            best.append(max(choices, key=lambda choice: choice[0]))
    return list(best[-1][1])
