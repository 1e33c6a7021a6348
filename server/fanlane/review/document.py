"""One text file under review: the snapshot's text, plus the accepts that stand, plus the user's own typing."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain

from fanlane.review.alignment import line_by_line
from fanlane.review.lines import BOM, Edit, Lines, apply, line_ending, narrow_diff, split_again, with_ending
from fanlane.review.standing import may_undo, standing


@dataclass(frozen=True, slots=True)
class Landing:
    """Where a lane's edit falls in the current text, and what is in its way."""

    edit: Edit
    """An edit of the current text. With something in the way, it is the one that takes the lane's side."""
    displaces: tuple[Edit, ...]
    """The accepted edits in its way."""
    meets_typing: bool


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

    def carry(self, edit: Edit, source: Lines, displaced: Sequence[int]) -> Edit:
        """Restates an edit of `source` as one of `source` with these edits, undoing the displaced ones."""
        if not displaced:
            shift = self.growth[self.before(edit)]
            return Edit(edit.start + shift, edit.end + shift, edit.new)
        first, last = min(displaced), max(displaced)
        start, end = min(edit.start, self.edits[first].start), max(edit.end, self.edits[last].end)
        new = (*source[start : edit.start], *edit.new, *source[edit.end : end])
        return Edit(start + self.growth[first], end + self.growth[last + 1], new)


class Document:
    def __init__(self, base: bytes, accepted: Sequence[Edit], current: bytes) -> None:
        """`accepted` are edits of `base`, newest first. Of two that collide, the newer counts."""
        self._style = _Restyling(base, current)
        self.base, self.current = split_again(base), split_again(self._style.as_base(current))
        newest = _without_collisions(accepted)
        self._assume(newest)
        if may_undo(self.base, newest, self._expected, self._typing.edits):
            self._assume(standing(self.base, newest, self.current))
        self._reach = [_reach(self._expected, edit) for edit in self._typing.edits]
        self._slack = max(
            (end - start - (edit.end - edit.start) for (start, end), edit in self._reaches()),
            default=0,
        )
        self._finer: dict[Edit, list[Edit]] = {}
        self.standing = frozenset(self._accepted.edits)

    def _assume(self, accepts: Iterable[Edit]) -> None:
        self._accepted = _Shifts(accepts)
        self._expected = apply(self.base, self._accepted.edits)
        self._typing = _Shifts(narrow_diff(self._expected, self.current))

    def _reaches(self) -> Iterable[tuple[tuple[int, int], Edit]]:
        return zip(self._reach, self._typing.edits, strict=True)

    def land(self, edit: Edit) -> Landing:
        rivals = self._accepted.colliding(edit)
        expected = self._accepted.carry(edit, self.base, rivals)
        typed = [
            index
            for index in self._typing.near(expected.start - self._slack, expected.end + self._slack)
            if self._meets(index, expected)
        ]
        displaced = tuple(self._accepted.edits[index] for index in rivals)
        edits = self._typing.edits
        if not any(edits[index].new and edits[index].start < edits[index].end for index in typed):
            return Landing(self._typing.carry(expected, self._expected, typed), displaced, bool(typed))
        # Of a block that the user rewrote, only the lines in the way give way.
        finer = _Shifts(
            (
                *edits[: typed[0]],
                *chain(*map(self._taken_apart, edits[typed[0] : typed[-1] + 1])),
                *edits[typed[-1] + 1 :],
            )
        )
        return Landing(finer.carry(expected, self._expected, finer.colliding(expected)), displaced, True)

    def _taken_apart(self, typed: Edit) -> list[Edit]:
        if typed not in self._finer:
            self._finer[typed] = line_by_line(self._expected, typed)
        return self._finer[typed]

    def _meets(self, index: int, edit: Edit) -> bool:
        typed, (start, end) = self._typing.edits[index], self._reach[index]
        if typed.collides(edit):
            return True
        if (start, end) == typed.span:
            return False
        # Among repeated lines nobody can tell where the user typed, so all of those places count.
        return start <= edit.start <= end if edit.start == edit.end else start < edit.end and edit.start < end

    def holds(self, landing: Landing) -> bool:
        """Whether the text already reads as the lane wants it there, whoever typed it."""
        return tuple(self.current[landing.edit.start : landing.edit.end]) == landing.edit.new

    def row_of_standing(self, edit: Edit) -> int:
        """About where an accepted edit is now."""
        row = edit.start + self._accepted.growth[self._accepted.before(edit)]
        row += self._typing.growth[self._typing.before(Edit(row, row, ()))]
        return max(0, min(row, len(self.current)))

    def with_edits(self, edits: Iterable[Edit]) -> bytes:
        return self._style.as_current(b"".join(apply(self.current, edits)))


class _Restyling:
    """Looks past a change of line ending or byte order mark that the user made to the whole file."""

    def __init__(self, base: bytes, current: bytes) -> None:
        self._base_has_bom = base.startswith(BOM)
        self._bom_differs = bool(current) and self._base_has_bom != current.startswith(BOM)
        self._base_is_crlf = line_ending(base) == "crlf"
        self._ending_differs = {line_ending(base), line_ending(current)} == {"lf", "crlf"} and b"\r\r\n" not in current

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


def _reach(lines: Lines, edit: Edit) -> tuple[int, int]:
    """The range over which a pure insertion or deletion could slide and give the same text."""
    if edit.new and edit.start != edit.end:
        return edit.span
    block = edit.new or lines[edit.start : edit.end]
    up = down = 0
    while edit.start - up > 0 and lines[edit.start - up - 1] == block[(-up - 1) % len(block)]:
        up += 1
    while edit.end + down < len(lines) and lines[edit.end + down] == block[down % len(block)]:
        down += 1
    return edit.start - up, edit.end + down
