"""Which accepts still stand in a text.

An accept counts unless dropping it brings the expected text closer to the real one. That covers an editor's undo,
closing without saving, and a checkout.

The lines `a b c` had two accepts, which gave `A b C`. In `A b c typed`, the first stands and the second does not.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from fanlane.review.landmarks import Mark, unique_lines, untouched_lines, walked_lines
from fanlane.review.lines import Edit, Lines, apply, distance

_FEW = 8
"""Trying each accept in turn takes a diff for each, so a stretch with more than these is cut up first."""

type _Way = Callable[[Lines, Collection[Edit], Lines], list[Mark]]


@dataclass(frozen=True, slots=True)
class _Stretch:
    """A part of the file that is judged alone, so that the cost follows the edits and not the file."""

    base: Lines
    edits: dict[Edit, Edit]
    """Each accept as an edit of this part, and as one of the whole file. The newest comes first."""
    current: Lines

    def cut(self, way: _Way) -> Iterator["_Stretch"]:
        """The parts between landmarks that have accepts in them."""
        marks = [(-1, -1), *way(self.base, self.edits, self.current), (len(self.base), len(self.current))]
        places = [in_base for in_base, _ in marks]
        parts: dict[int, dict[Edit, Edit]] = defaultdict(dict)
        for edit, whole in self.edits.items():
            index = bisect_left(places, edit.start)
            offset = places[index - 1] + 1
            parts[index][Edit(edit.start - offset, edit.end - offset, edit.new)] = whole
        for index, edits in parts.items():
            (base_from, current_from), (base_to, current_to) = marks[index - 1], marks[index]
            yield _Stretch(self.base[base_from + 1 : base_to], edits, self.current[current_from + 1 : current_to])


def may_undo(base: Lines, accepted: Sequence[Edit], expected: Lines, typing: Sequence[Edit]) -> bool:
    """Whether `typing`, as edits of `expected`, takes out a line that an accept brought, or brings one back."""
    removed = {line for edit in typing for line in expected[edit.start : edit.end]}
    added = {line for edit in typing for line in edit.new}
    return not all(removed.isdisjoint(edit.new) and added.isdisjoint(base[edit.start : edit.end]) for edit in accepted)


def standing(base: Lines, accepted: Sequence[Edit], current: Lines) -> list[Edit]:
    """`accepted` are edits of `base` that do not collide, newest first."""
    whole = _Stretch(base, {edit: edit for edit in accepted}, current)
    return [edit for stretch in whole.cut(unique_lines) for edit in _judge(stretch, (walked_lines, untouched_lines))]


def _judge(stretch: _Stretch, ways: Sequence[_Way]) -> list[Edit]:
    base, edits, current = stretch.base, list(stretch.edits), stretch.current
    if apply(base, edits) == current:
        kept = edits
    elif base == current:
        kept = []
    elif len(edits) <= _FEW:
        kept = _closest(base, edits, current)
    elif ways:
        return [edit for part in stretch.cut(ways[0]) for edit in _judge(part, ways[1:])]
    else:
        kept = _closest_in_any_order(base, edits, current)
    return [stretch.edits[edit] for edit in kept]


def _closest(base: Lines, edits: list[Edit], current: Lines) -> list[Edit]:
    best = distance(apply(base, edits), current)
    improved = True
    while best and improved:
        improved = False
        for edit in list(edits):
            others = [other for other in edits if other is not edit]
            if (without := distance(apply(base, others), current)) < best:
                edits, best, improved = others, without, True
    return edits


def _closest_in_any_order(base: Lines, edits: list[Edit], current: Lines) -> list[Edit]:
    """For a text so changed that nothing in it lines up. It counts how often each line occurs, wherever that is."""
    surplus = Counter(apply(base, edits))
    surplus.subtract(current)
    apart, growth = sum(map(abs, surplus.values())), surplus.total()
    kept = []
    for edit in edits:
        change = Counter(base[edit.start : edit.end])
        change.subtract(edit.new)
        without = apart + sum(abs(surplus[line] + count) - abs(surplus[line]) for line, count in change.items())
        # This sum is twice the number of lines to add, remove or rewrite.
        if without + abs(growth - edit.growth) < apart + abs(growth):
            surplus.update(change)
            apart, growth = without, growth - edit.growth
        else:
            kept.append(edit)
    return kept
