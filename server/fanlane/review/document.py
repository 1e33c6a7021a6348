"""One text file under review: the snapshot's text, plus the accepts that stand, plus the user's own typing.

With a word for each line: the base is `a b c`, the accept `a` to `A` stands, and the buffer is `new A b c`. The
expected text is `A b c`, so `new` is typing, and a lane's edit of `c` moves from line 2 to line 3.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from math import inf
from typing import NamedTuple, Self

from fanlane.review.alignment import line_by_line
from fanlane.review.lines import (
    BOM,
    Edit,
    Lines,
    apply,
    bounded,
    line_ending,
    narrow_diff,
    reach,
    shared_lines,
    split,
    split_like,
    with_ending,
)
from fanlane.review.still_applied import may_undo, standing

LITTLE_ROOM = 200
"""For landing many edits: thousands can meet one rewrite of their file, and then each restores the whole file."""
_MARGIN = 3
"""A diff can put the undoing of an accept a few lines beside it."""


class Reading(NamedTuple):
    """What an accept's lines may read, as after an editor's undo, and the accept that then stands there."""

    lines: Lines
    stands: Edit | None
    passage: bytes = b""
    """If the text has this, there is no doubt. Typing beside the lines makes a diff ambiguous."""


type Readings = Mapping[Edit, Sequence[Reading]]


class EditPosition(NamedTuple):
    """Where a lane's edit falls in the current text, and what is in its way."""

    edit: Edit
    """An edit of the current text. With something in the way, it is the one that takes the lane's side."""
    displaces: tuple[Edit, ...]
    """The accepted edits in its way."""
    meets_typing: bool
    restored: int = 0
    """How many lines around the lane's own it puts back, because what is in its way goes as a whole."""
    is_whole: bool = True
    """If not, `edit` lacks those lines, and is not to be applied."""
    restored_above: int = 0


class _Shifts:
    """Edits that do not collide, indexed to find those near a place."""

    def __init__(self, edits: Iterable[Edit]) -> None:
        self.edits = sorted(edits, key=lambda edit: edit.span)
        self._spans = [edit.span for edit in self.edits]
        self._ends = [edit.end for edit in self.edits]
        self.growth = [0, *accumulate(edit.growth for edit in self.edits)]

    def before(self, edit: Edit) -> int:
        return bisect_left(self._spans, edit.span)

    def near(self, start: int, end: int) -> range:
        return range(bisect_left(self._ends, start), bisect_right(self._spans, (end, 1 << 62)))

    def colliding(self, edit: Edit) -> list[int]:
        return [index for index in self.near(edit.start, edit.end) if self.edits[index].collides(edit)]

    def carry(self, edit: Edit, displaced: Sequence[int]) -> "_Carried":
        """Where an edit of a text falls in that text with these edits, if it undoes the displaced ones."""
        if not displaced:
            shift = self.growth[self.before(edit)]
            return _Carried(edit.start, edit.end, shift, shift)
        first, last = min(displaced), max(displaced)
        start, end = min(edit.start, self.edits[first].start), max(edit.end, self.edits[last].end)
        return _Carried(start, end, self.growth[first], self.growth[last + 1])


class _Carried(NamedTuple):
    """The lines of a text that an edit has been widened to, and how far each end moves."""

    start: int
    end: int
    start_shift: int
    end_shift: int

    def around(self, edit: Edit) -> int:
        return (edit.start - self.start) + (self.end - edit.end)

    def restate(self, edit: Edit, source: Lines, room: float) -> Edit:
        new = edit.new
        if 0 < self.around(edit) <= room:
            new = (*source[self.start : edit.start], *new, *source[edit.end : self.end])
        return Edit(self.start + self.start_shift, self.end + self.end_shift, new)


class ReviewedText:
    def __init__(
        self,
        base: bytes,
        accepted: Sequence[Edit],
        current: bytes,
        earlier: Self | None = None,
        readings: Readings | None = None,
    ) -> None:
        """`accepted` are edits of `base`, newest first. Of two that collide, the newer counts.

        `earlier` is of the same base, and lends its lines.
        """
        self.source = accepted, current, readings
        self._style = _Restyling(base, accepted, current)
        self.base: Lines = earlier.base if earlier else split(base)
        self._content: bytes = self._style.as_base(current)
        like = (earlier._content, earlier.current) if earlier else (base, self.base)
        self.current: Lines = split_like(self._content, *like)
        newest = _without_collisions(accepted)
        self._assume(newest)
        certain = set[Edit]()
        if readings and self._typing.edits:
            newest, certain = self._read(newest, readings)
        if may_undo(self.base, newest, self._expected, self._typing.edits):
            self._assume(certain.union(standing(self.base, newest, self.current)))
        self._index_typing()
        self._finer: dict[int, _Shifts] = {}
        self.standing = frozenset(self._accepted.edits)

    def _assume(self, accepts: Iterable[Edit]) -> None:
        self._accepted = _Shifts(accepts)
        self._expected = apply(self.base, self._accepted.edits)
        self._typing = _Shifts(narrow_diff(self._expected, self.current))

    def _index_typing(self) -> None:
        self._reach = [reach(self._expected, edit) for edit in self._typing.edits]
        # Both rise, so that the typing within reach of a line is found by bisecting.
        self._reach_down = list(accumulate((end for _, end in self._reach), max))
        self._reach_up = list(accumulate((start for start, _ in reversed(self._reach)), min))[::-1]

    def _typing_near(self, start: int, end: int) -> range:
        return range(bisect_left(self._reach_down, start), bisect_right(self._reach_up, end))

    def _read(self, accepts: list[Edit], readings: Readings) -> tuple[list[Edit], set[Edit]]:
        """Settles which form of each adjusted accept the text has. Also returns those of which that is certain."""
        self._index_typing()
        text = bounded(self._content)
        found = {edit: self._closest(edit, readings[edit], text) for edit in accepts if edit in readings}
        if any(reading.stands != edit for edit, reading in found.items()):
            forms = (found[edit].stands if edit in found else edit for edit in accepts)
            self._assume(accepts := _without_collisions([edit for edit in forms if edit is not None]))
        certain = {each.stands for each in found.values() if each.passage}
        return accepts, {edit for edit in accepts if edit in certain}

    def _closest(self, edit: Edit, readings: Sequence[Reading], text: bytes) -> Reading:
        """It has a passage only if the text has that. Of readings that are as close as each other, the first counts."""
        start = edit.start + self._accepted.growth[self._accepted.before(edit)]
        end, typing = start + len(edit.new), self._typing
        if not (near := self._typing_near(start - _MARGIN, end + _MARGIN)):
            return Reading(edit.new, edit)
        if proven := next((each for each in readings if each.passage and each.passage in text), None):
            return proven
        first, last = min(start, typing.edits[near[0]].start), max(end, typing.edits[near[-1]].end)
        now = self.current[first + typing.growth[near[0]] : last + typing.growth[near[-1] + 1]]
        above, below = self._expected[first:start], self._expected[end:last]

        def misfit(reading: Reading) -> tuple[int, int]:
            """How many lines differ, and how many of the present ones it does not account for."""
            edits = narrow_diff([*above, *reading.lines, *below], now)
            return sum(max(it.end - it.start, len(it.new)) for it in edits), sum(len(it.new) for it in edits)

        return min(readings, key=misfit)._replace(passage=b"")

    def land(self, edit: Edit, room: float = inf, part: Edit | None = None) -> EditPosition:
        """A landing that restores more than `room` lines is not whole, and so costs no more than a small one.

        `part` is a standing accept of some of the edit's lines. The landing then leaves out the ends that they share.
        """
        if (shift := self.shift_if_clear(edit)) is not None:
            return EditPosition(Edit(edit.start + shift, edit.end + shift, edit.new), (), False)
        rivals = self._accepted.colliding(edit)
        first = self._accepted.carry(edit, rivals)
        expected = first.restate(edit, self.base, room)
        if part and [self._accepted.edits[index] for index in rivals] == [part]:
            head, tail = shared_lines(part.new, edit.new)
            expected = Edit(expected.start + head, expected.end - tail, edit.new[head : len(edit.new) - tail])
        typed = [index for index in self._typing_near(*expected.span) if self._meets(index, expected)]
        if any((each := self._typing.edits[index]).new and each.start < each.end for index in typed):
            second = self._carry_through_rewrites(expected, typed)
        else:
            second = self._typing.carry(expected, typed)
        restored = first.around(edit) + second.around(expected)
        return EditPosition(
            second.restate(expected, self._expected, room),
            tuple(self._accepted.edits[index] for index in rivals),
            bool(typed),
            restored,
            restored <= room,
            (edit.start - first.start) + (expected.start - second.start),
        )

    def shift_if_clear(self, edit: Edit) -> int | None:
        """How far an edit moves, if no accept and no typing is near it. That holds for nearly all."""
        near = self._accepted.near(edit.start, edit.end)
        if near.start != near.stop:
            return None
        shift = self._accepted.growth[near.start]
        typed = bisect_left(self._reach_down, edit.start + shift)
        return shift + self._typing.growth[typed] if typed == bisect_right(self._reach_up, edit.end + shift) else None

    def _carry_through_rewrites(self, edit: Edit, typed: Sequence[int]) -> _Carried:
        """Of a block that the user rewrote, only the lines in the way give way."""
        found, shift = [], self._typing.growth[self._typing.before(edit)]
        for index in typed:
            if index not in self._finer:
                self._finer[index] = _Shifts(line_by_line(self._expected, self._typing.edits[index]))
            parts, before = self._finer[index], self._typing.growth[index]
            if displaced := parts.colliding(edit):
                start, end, start_shift, end_shift = parts.carry(edit, displaced)
                found.append(_Carried(start, end, before + start_shift, before + end_shift))
            elif self._typing.edits[index].collides(edit):
                shift = before + parts.growth[parts.before(edit)]
        if not found:
            return _Carried(edit.start, edit.end, shift, shift)
        return _Carried(found[0].start, found[-1].end, found[0].start_shift, found[-1].end_shift)

    def _meets(self, index: int, edit: Edit) -> bool:
        typed, (start, end) = self._typing.edits[index], self._reach[index]
        if typed.collides(edit):
            return True
        if (start, end) == typed.span:
            return False
        # Among repeated lines nobody can tell where the user typed, so all of those places count.
        return start <= edit.start <= end if edit.start == edit.end else start < edit.end and edit.start < end

    def holds(self, landing: EditPosition) -> bool:
        """Whether the text already reads as the lane wants it there, whoever typed it."""
        edit = landing.edit
        return landing.is_whole and not edit.growth and tuple(self.current[edit.start : edit.end]) == edit.new

    def row_of_standing(self, edit: Edit) -> int:
        """About where an accepted edit is now."""
        row = edit.start + self._accepted.growth[self._accepted.before(edit)]
        row += self._typing.growth[self._typing.before(Edit(row, row, ()))]
        return max(0, min(row, len(self.current)))

    def is_among(self, edit: Edit, others: Sequence[Edit]) -> bool:
        """Whether any of some edits of the current text changes what an accept has become."""
        row = self.row_of_standing(edit)
        return _reaches_into(others, row, row + len(edit.new))

    def is_intact(self, edit: Edit) -> bool:
        """Whether an accept is in the text with nothing typed into it."""
        row = edit.start + self._accepted.growth[self._accepted.before(edit)]
        return edit in self.standing and not _reaches_into(self._typing.edits, row, row + len(edit.new))

    def with_edits(self, edits: Iterable[Edit]) -> bytes:
        return self._style.as_current(b"".join(apply(self.current, edits)))


def _reaches_into(edits: Sequence[Edit], start: int, end: int) -> bool:
    """Where lines were removed, an edit that only borders on the place may have put them back."""
    if start == end:
        return any(each.start <= start <= each.end for each in edits)
    return any(each.start < end and start < each.end for each in edits)


class _Restyling:
    """Looks past a change of line ending or byte order mark that was made to the whole file."""

    def __init__(self, base: bytes, accepted: Sequence[Edit], current: bytes) -> None:
        self._base_has_bom = base.startswith(BOM)
        self._bom_differs = bool(base and current) and self._base_has_bom != current.startswith(BOM)
        self._base_is_crlf = line_ending(base) == "crlf"
        self._ending_differs = {line_ending(base), line_ending(current)} == {"lf", "crlf"} and b"\r\r\n" not in current
        if self._ending_differs and line_ending(current) in {line_ending(b"".join(edit.new)) for edit in accepted}:
            # The accepted edits may have replaced every line of the other ending, and then nothing was converted.
            expected = b"".join(apply(split(base), _without_collisions(accepted)))
            self._ending_differs = line_ending(expected) != line_ending(current)

    def as_base(self, content: bytes) -> bytes:
        return self._convert(content, bom=self._base_has_bom, crlf=self._base_is_crlf)

    def as_current(self, content: bytes) -> bytes:
        return self._convert(content, bom=not self._base_has_bom, crlf=not self._base_is_crlf)

    def _convert(self, content: bytes, *, bom: bool, crlf: bool) -> bytes:
        if self._bom_differs:
            content = (BOM if bom else b"") + content.removeprefix(BOM)
        return with_ending(content, "crlf" if crlf else "lf") if self._ending_differs else content


def _without_collisions(edits: Sequence[Edit]) -> list[Edit]:
    kept: list[Edit] = []
    ordered: list[Edit] = []
    for edit in edits:
        index = bisect_left(ordered, edit.span, key=lambda other: other.span)
        if not any(edit.collides(other) for other in ordered[max(index - 1, 0) : index + 1]):
            ordered.insert(index, edit)
            kept.append(edit)
    return kept
