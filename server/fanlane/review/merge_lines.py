"""Merges a lane's text with the project's newer one, and reads the conflict markers that this can leave.

The lines `a b c` became `A b c` in a lane and `a b C` in the project, which gives `A b C`. Where both changed `b`, the
result has the lane's line, the old one and the project's, between markers.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fanlane.model.hunk import Conversion
from fanlane.review.endings import converted
from fanlane.review.lines import BOM, Edit, Lines, apply, diff, line_ending, reach, split

START, OLD, MIDDLE, END = b"<<<<<<< lane", b"||||||| before", b"=======", b">>>>>>> project"
_MARKER = re.compile(rb"^(?:%b)?(?:%b)\r?$" % (BOM, b"|".join(map(re.escape, (START, OLD, END)))), re.MULTILINE)


class Sides(NamedTuple):
    lane: bytes
    project: bytes | None
    """`None` if some markers have been taken out, so that there is no telling."""


def has_markers(content: bytes) -> bool:
    return _MARKER.search(content) is not None


def merge_text(base: bytes, lane: bytes, project: bytes) -> bytes:
    """If one side has changed the line endings or the byte order mark, the result has that side's."""
    texts = base, lane, project
    old, own, now = map(line_ending, texts)
    ending = {"lf": "lf", "crlf": "crlf"}.get(now if own in (old, "none") else own)
    is_uniform = ending and "mixed" not in (old, own, now) and not any(b"\r\r\n" in each for each in texts)
    old_mark, own_mark, mark_now = (each.startswith(BOM) for each in texts)
    form = Conversion(("crlf" if ending == "crlf" else "lf") if is_uniform else None, bom=False)
    before, first, second = (split(converted(each, form)) for each in texts)
    merged = _merge(before, first, second, b"\r\n" if ending == "crlf" else b"\n")
    return BOM * (mark_now if own_mark == old_mark else own_mark) + b"".join(merged)


def _merge(base: Lines, lane: Lines, project: Lines, ending: bytes) -> list[bytes]:
    edits = list[Edit]()
    for own, theirs in _clusters(base, diff(base, lane), diff(base, project)):
        if not (own and theirs):
            edits += (*own, *theirs)
            continue
        start, end = min(each.start for each in (*own, *theirs)), max(each.end for each in (*own, *theirs))
        old = base[start:end]
        first, second = (
            apply(old, (Edit(each.start - start, each.end - start, each.new) for each in side))
            for side in (own, theirs)
        )
        parts = [[START], first, [OLD], old, [MIDDLE], second, [END]]
        marked = (line if line.endswith(b"\n") else line + ending for part in parts for line in part)
        edits.append(Edit(start, end, tuple(first if first == second else marked)))
    return apply(base, edits)


def _clusters(base: Lines, own: Sequence[Edit], theirs: Sequence[Edit]) -> Iterator[tuple[list[Edit], list[Edit]]]:
    """Groups the two sides' edits, such that none clashes with one of another group."""
    reaching = [(reach(base, edit), edit, side) for side, edits in enumerate((own, theirs)) for edit in edits]
    runs: list[list[tuple[Edit, int]]] = []
    reached = -1
    for (start, end), edit, side in sorted(reaching):
        if start > reached:
            runs.append([])
        runs[-1].append((edit, side))
        reached = max(reached, end)
    for run in runs:
        first, second = ([edit for edit, side in run if side == wanted] for wanted in (0, 1))
        alone = [edit for edit in second if edit not in first]
        if any(_clash(base, one, other) for one in first for other in alone):
            yield first, second
        else:
            yield [*first, *alone], []


def _clash(base: Lines, one: Edit, other: Edit) -> bool:
    """Neighbours clash only if they add or remove the same line, which both together would do twice."""
    if one.collides(other):
        return True
    added, removed = (
        {line for line in lines(one) if line.strip()}.intersection(lines(other))
        for lines in (lambda edit: edit.new, lambda edit: base[edit.start : edit.end])
    )
    return bool(added or removed)


def merge_again(base: bytes, lane: bytes, project: bytes) -> bytes:
    """For a lane's text that has markers already. Where the project has changed those lines too, they would nest."""
    merged, (own, theirs) = merge_text(base, lane, project), sides(lane)
    if theirs is None or sides(merged).project is not None:
        return merged
    # The conflicts are undone, so that they can be found afresh.
    earlier = sides(merge_text(theirs, _side(lane, OLD) or b"", base)).project
    return merge_text(base if earlier is None else earlier, own, project)


def sides(content: bytes) -> Sides:
    """The text with each conflict settled for the lane, and for the project."""
    if (lane := _side(content, START)) is not None:
        return Sides(lane, _side(content, MIDDLE))
    lines = (line for line in split(content.removeprefix(BOM)) if line.rstrip(b"\r\n") not in (START, OLD, MIDDLE, END))
    return Sides(BOM * content.startswith(BOM) + b"".join(lines), None)


def _side(content: bytes, marker: bytes) -> bytes | None:
    """With each conflict's lines after `marker` in its place. `None` if the markers are out of order."""
    kept, part = [BOM * content.startswith(BOM)], END
    follows = {START: END, OLD: START, MIDDLE: OLD, END: MIDDLE}
    for line in split(content.removeprefix(BOM)):
        text = line.rstrip(b"\r\n")
        # A row of equals signs is also how a heading is underlined.
        if text in follows and (text != MIDDLE or part == OLD):
            if part != follows[text]:
                return None
            part = text
        elif part in (marker, END):
            kept.append(line)
    return b"".join(kept) if part == END else None
