"""Which accepts still stand in a text.

An accept counts unless dropping it brings the expected text closer to the real one. That covers an editor's undo,
closing without saving, and a checkout.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence

from fanlane.review.lines import Edit, Lines, apply, distance


def may_undo(base: Lines, accepted: Sequence[Edit], expected: Lines, typing: Sequence[Edit]) -> bool:
    """Whether `typing`, as edits of `expected`, takes out a line that an accept brought, or brings one back."""
    removed = {line for edit in typing for line in expected[edit.start : edit.end]}
    added = {line for edit in typing for line in edit.new}
    return not all(removed.isdisjoint(edit.new) and added.isdisjoint(base[edit.start : edit.end]) for edit in accepted)


def standing(base: Lines, accepted: Sequence[Edit], current: Lines) -> list[Edit]:
    """`accepted` are edits of `base` that do not collide, newest first."""
    # Each stretch between two landmarks is judged alone, so that the cost follows the edits and not the file.
    marks = [(-1, -1), *_landmarks(base, accepted, current), (len(base), len(current))]
    places = [in_base for in_base, _ in marks]
    stretches: dict[int, list[Edit]] = defaultdict(list)
    for edit in accepted:
        stretches[bisect_left(places, edit.start)].append(edit)
    kept = []
    for index, edits in stretches.items():
        (base_from, current_from), (base_to, current_to) = marks[index - 1], marks[index]
        offset = base_from + 1
        local = {Edit(edit.start - offset, edit.end - offset, edit.new): edit for edit in edits}
        closest = _closest(base[offset:base_to], list(local), current[current_from + 1 : current_to])
        kept += [local[edit] for edit in closest]
    return kept


def _closest(base: Lines, edits: list[Edit], current: Lines) -> list[Edit]:
    best = distance(apply(base, edits), current)
    if best and base == current:
        return []
    improved = True
    while best and improved:
        improved = False
        for edit in list(edits):
            others = [other for other in edits if other is not edit]
            if (without := distance(apply(base, others), current)) < best:
                edits, best, improved = others, without, True
    return edits


def _landmarks(base: Lines, accepted: Sequence[Edit], current: Lines) -> list[tuple[int, int]]:
    """Pairs of line numbers, in order, of lines that are unique on both sides and that no accept involves."""
    in_base, in_current = Counter(base), Counter(current)
    for edit in accepted:
        in_base.update(edit.new)
        in_base.update(base[edit.start : edit.end])
    where = dict(zip(current, range(len(current)), strict=True))
    pairs = [(number, where[line]) for number, line in enumerate(base) if in_base[line] == 1 == in_current[line]]
    return _longest_rising(pairs)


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
