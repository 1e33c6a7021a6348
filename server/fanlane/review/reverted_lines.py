"""Parts a lane's edits to one text into its own, and those that undo the user's uncommitted edits.

With `a c` committed and `a b c` in the snapshot, a lane that resets the file and leaves `a C` has one edit, from `b c`
to `C`. That is two: a revert that removes `b`, and its own from `c` to `C`.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from fanlane.review.lines import Edit, Lines, apply, diff

type Reset = Literal["known", "likely"] | None
"""What is known from outside the text of whether the lane started again from the committed one."""
type _Kind = Literal["own", "reverts", "mixed"]

_WORD = re.compile(rb"[\w\x80-\xff]+")


@dataclass(frozen=True, slots=True)
class Parting:
    """Edits of the snapshot's text that do not collide. Together they give the lane's."""

    own: Sequence[Edit]
    reverts: Sequence[Edit] = ()
    mixed: Sequence[Edit] = ()
    """Where the lane reverted the user's lines, and then rewrote what that brought back."""


@dataclass(frozen=True, slots=True)
class _Yours:
    """One of the user's edits."""

    made: Edit
    """Of the committed text."""
    undone: Edit
    """Of the snapshot's."""


@dataclass(frozen=True, slots=True)
class _Step:
    """An edit of the lane's, or a revert, with its place in the text in which the reverts have been made."""

    start: int
    end: int
    order: int
    edit: Edit
    is_own: bool


def part_lines(committed: Lines, yours: Lines, theirs: Lines, reset: Reset) -> Parting:
    whole = diff(yours, theirs)
    if committed == theirs:
        return Parting((), whole)
    undone = _undone(committed, yours, theirs, whole, reset)
    if not undone:
        return Parting(whole)
    parting = _rebased(yours, undone, diff(apply(yours, undone), theirs))
    # Cut as they would be without the reverts, they are the same hunks as another lane's.
    usual = diff(yours, apply(yours, parting.own))
    return Parting(usual, parting.reverts, parting.mixed) if _gives(yours, theirs, usual, parting) else parting


def _undone(committed: Lines, yours: Lines, theirs: Lines, whole: Sequence[Edit], reset: Reset) -> list[Edit]:
    """The reverse of each edit of the user's that the lane's text has lost."""
    edits = diff(committed, theirs)
    starts = [edit.start for edit in edits]
    growth = Counter(theirs)
    growth.subtract(yours)

    def near(each: _Yours) -> list[Edit]:
        around = edits[max(bisect_left(starts, each.made.start) - 1, 0) : bisect_left(starts, each.made.end + 1)]
        return [edit for edit in around if edit.end >= each.made.start]

    def is_clear(each: _Yours) -> bool:
        return not any(edit.collides(each.made) for edit in near(each))

    pieces = [piece for each in _edits_of(committed, yours) for piece in ([each] if is_clear(each) else _by_line(each))]
    clear = [each for each in pieces if is_clear(each)]
    # A diff may put the same lines in two places. Counting lines does not depend on where.
    if len(clear) == len(pieces) and _gain(clear, growth) >= 0 and size(edits) < size(whole):
        lost = clear
    else:
        lost = [each for each in clear if _gain([each], growth) > 0]
    if reset != "known":
        lost = [each for each in lost if not _is_reworded(each, near(each))]
    # The lane replaced the rest. That is its own work, unless it had reset the file and never saw those lines.
    reverted = set(lost)
    rest = [each for each in pieces if each not in reverted]
    is_reset = reset == "known" or ((reset or lost) and not any(_is_reworded(each, near(each)) for each in rest))
    added = {line for edit in edits for line in edit.new}
    removed = {line for edit in edits for line in committed[edit.start : edit.end]}
    if is_reset and not any(_survives(each, added, removed) for each in rest):
        lost = pieces
    return [each.undone for each in lost]


def _edits_of(committed: Lines, yours: Lines) -> Iterator[_Yours]:
    shift = 0
    for edit in diff(committed, yours):
        start = edit.start + shift
        yield _Yours(edit, Edit(start, start + len(edit.new), tuple(committed[edit.start : edit.end])))
        shift += edit.growth


def _by_line(each: _Yours) -> list[_Yours]:
    """Lines that were changed one for one can be reverted one by one."""
    if each.made.growth:
        return [each]
    return [
        _Yours(Edit(there, there + 1, (new,)), Edit(here, here + 1, (old,)))
        for there, here, new, old in zip(
            range(*each.made.span), range(*each.undone.span), each.made.new, each.undone.new, strict=True
        )
    ]


def _gain(edits: Sequence[_Yours], growth: Counter[bytes]) -> int:
    """By how many lines undoing these brings the snapshot's text closer to the lane's, in any order."""
    change = Counter(line for each in edits for line in each.undone.new)
    change.subtract(line for each in edits for line in each.made.new)
    return sum(abs(growth[line]) - abs(growth[line] - number) for line, number in change.items())


def _survives(each: _Yours, added: Container[bytes], removed: Container[bytes]) -> bool:
    """Whether most of the edit is among the lines that the lane's text adds to the committed one, and removes."""
    kept = [line in added for line in each.made.new if _WORD.search(line)]
    kept = kept or [line in removed for line in each.undone.new] or [line in added for line in each.made.new]
    return 2 * sum(kept) > len(kept)


def _is_reworded(each: _Yours, near: Sequence[Edit]) -> bool:
    """Whether the lane's lines there have most of the words that the user brought."""
    brought = _words(each.made.new) - _words(each.undone.new)
    return bool(brought) and 2 * len(brought & _words([line for edit in near for line in edit.new])) > len(brought)


def _words(lines: Lines) -> set[bytes]:
    return set(_WORD.findall(b"".join(lines)))


def size(edits: Sequence[Edit]) -> int:
    return sum(edit.end - edit.start + len(edit.new) for edit in edits)


def _rebased(yours: Lines, undone: Sequence[Edit], edits: Sequence[Edit]) -> Parting:
    """`edits` are of the text in which `undone` have been made."""
    reverted, shift = apply(yours, undone), 0
    steps = [_Step(edit.start, edit.end, 1, edit, is_own=True) for edit in edits]
    for edit in undone:
        # At one point the user's lines come first, unless they end the file without a newline.
        order = 2 if edit.start < edit.end and not yours[edit.end - 1].endswith(b"\n") else 0
        steps.append(_Step(edit.start + shift, edit.start + shift + len(edit.new), order, edit, is_own=False))
        shift += edit.growth
    groups: list[list[_Step]] = []
    reach = 0
    for step in sorted(steps, key=lambda step: (step.start, step.end, step.order)):
        if step.start < reach:
            groups[-1].append(step)
        else:
            groups.append([step])
        reach = max(reach, step.end)

    found: list[tuple[Edit, _Kind]] = []
    shift = 0
    for group in groups:
        start, end = group[0].start, max(step.end for step in group)
        own = [Edit(step.start - start, step.end - start, step.edit.new) for step in group if step.is_own]
        grown = sum(step.edit.growth for step in group if not step.is_own)
        edit = Edit(start - shift, end - shift - grown, tuple(apply(reverted[start:end], own)))
        shift += grown
        if edit.new != tuple(yours[edit.start : edit.end]):
            _append(found, edit, "mixed" if len(group) > 1 else "own" if own else "reverts", yours)
    return Parting(*([edit for edit, kind in found if kind == wanted] for wanted in ("own", "reverts", "mixed")))


def _append(found: list[tuple[Edit, _Kind]], edit: Edit, kind: _Kind, yours: Lines) -> None:
    """Two insertions at one point have no order, so one takes in a line beside it. Failing that, they are one edit."""
    while found and ((last := found[-1][0]).collides(edit) or _follows_bare_end(edit, yours)):
        last_kind = found.pop()[1]
        before = Edit(last.start - 1, last.end, (*yours[last.start - 1 : last.start], *last.new))
        if last.span == edit.span and last.start > (found[-1][0].end if found else 0) and not before.collides(edit):
            found.append((before, last_kind))
        else:
            edit = Edit(last.start, edit.end, (*last.new, *yours[last.end : edit.start], *edit.new))
            kind = kind if kind == last_kind else "mixed"
    found.append((edit, kind))


def _follows_bare_end(edit: Edit, yours: Lines) -> bool:
    """Without the edit before it, it would be glued to a last line that has no newline."""
    return edit.start == len(yours) > 0 and not yours[-1].endswith(b"\n")


def _gives(yours: Lines, theirs: Lines, own: Sequence[Edit], parting: Parting) -> bool:
    edits = sorted((*own, *parting.reverts, *parting.mixed), key=lambda edit: edit.span)
    return not any(map(Edit.collides, edits, edits[1:])) and apply(yours, edits) == list(theirs)
