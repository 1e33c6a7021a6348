"""Parts a change of line endings, or of the byte order mark, from the edits that came with it.

A lane turns the LF lines `a b c` into the CRLF lines `a B c`. That is one edit, of `b` to the LF line `B`, and one
conversion to CRLF. In either order, the two give the lane's bytes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from fanlane.model.hunk import Conversion, Ending
from fanlane.review.lines import BOM, Edit, Lines, apply, diff, line_ending, split, with_ending

_UNIFORM: dict[str, Ending] = {"lf": "lf", "crlf": "crlf"}


class Parts(NamedTuple):
    edits: Sequence[Edit]
    conversion: Conversion | None = None


def converted(content: bytes, conversion: Conversion) -> bytes:
    if conversion.bom is not None:
        content = BOM * conversion.bom + content.removeprefix(BOM)
    return with_ending(content, conversion.ending) if conversion.ending else content


def described(conversion: Conversion) -> str:
    ending = conversion.ending and f"line endings become {conversion.ending.upper()}"
    bom = None if conversion.bom is None else f"{'gains a' if conversion.bom else 'loses its'} byte order mark"
    return ", and ".join(filter(None, (ending, bom)))


def evened(edit: Edit, ending: Ending) -> Edit:
    return edit._replace(new=tuple(with_ending(line, ending) for line in edit.new))


def part(before: bytes, after: bytes) -> Parts | None:
    """`None` if the two texts can be only one decision."""
    conversion, target = Conversion(), after
    if before and after and before.startswith(BOM) != after.startswith(BOM):
        if any(text == BOM or text.startswith(BOM * 2) for text in (before, after)):
            return None
        conversion = Conversion(bom=after.startswith(BOM))
        target = converted(after, Conversion(bom=before.startswith(BOM)))
    old, was, becomes = split(before), line_ending(before), line_ending(after)
    if "none" in (was, becomes) or was == becomes != "mixed":
        return Parts(diff(old, split(target)), None if conversion == Conversion() else conversion)

    edits = _real_edits(old, split(target))
    rest = list(_ending_edits(old, edits, split(target)))
    if (ending := _UNIFORM.get(becomes)) and (rest or was != "mixed"):
        if b"\r\r\n" in before or b"\r\r\n" in after:  # Converting such a line twice gives two results.
            return None
        edits = [evened(edit, _ending_at(old, edit.start)) for edit in edits]
        conversion = replace(conversion, ending=ending, was_mixed=was == "mixed")
        return Parts(edits, conversion) if converted(b"".join(apply(old, edits)), conversion) == after else None
    if rest and not edits:
        return None
    # No one conversion gives a mixed file, so the lines that change only their ending are edits, apart from the others.
    return Parts(sorted([*edits, *rest]), None if conversion == Conversion() else conversion)


def _real_edits(old: Lines, new: Lines) -> list[Edit]:
    """Those that a diff finds when it looks past endings. Their new lines are exact."""
    plain_old, plain_new = ([with_ending(line, "lf") for line in lines] for lines in (old, new))
    edits, shift = [], 0
    for edit in diff(plain_old, plain_new):
        first = edit.start + shift
        edits.append(edit._replace(new=tuple(new[first : first + len(edit.new)])))
        shift += edit.growth
    return edits


def _ending_edits(old: Lines, edits: Sequence[Edit], new: Lines) -> Iterator[Edit]:
    """The runs of lines between `edits` that differ, which is in their endings alone."""
    start = shift = 0
    for edit in (*edits, Edit(len(old), len(old), ())):
        differs = [old[row] != new[row + shift] for row in range(start, edit.start)]
        for is_run, rows in groupby(differs):
            end = start + len(list(rows))
            if is_run:
                yield Edit(start, end, tuple(new[start + shift : end + shift]))
            start = end
        start, shift = edit.end, shift + edit.growth


def _ending_at(lines: Lines, row: int) -> Ending:
    """That of this line, or of the last one before it that has one."""
    line = next(lines[at] for at in range(min(row, len(lines) - 1), -1, -1) if lines[at].endswith(b"\n"))
    return "crlf" if line.endswith(b"\r\n") else "lf"
