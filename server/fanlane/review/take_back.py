"""Works out what the project holds once an accept is taken back.

An accept turned the lines `a b c` into `a B c`. Taking it back from `a B c typed` gives `a b c typed`. The file
`a mine c` is left alone.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import filterfalse

from fanlane.model.files import Change
from fanlane.review.accept import rewrite
from fanlane.review.document import ReviewedText
from fanlane.review.draft import Draft
from fanlane.review.endings import converted, part
from fanlane.review.lines import TEXT_LIMIT, Edit, Lines, apply, diff, is_text, split
from fanlane.review.place import keeps_mode

_LAYOUT = b" \t\r\n\"',;()"


@dataclass
class Unreversed:
    """The files that are not simply as the accept left them, plus edits elsewhere."""

    absent: list[str] = field(default_factory=list)
    """Some or all of the accept is not in them. What is there is taken back."""
    edited: list[str] = field(default_factory=list)
    """The user has changed what it wrote, so they are left alone."""
    moved: list[str] = field(default_factory=list)
    """Its lines are at another place in them, so they are left alone."""
    reformatted: list[str] = field(default_factory=list)
    """Its lines have changed in layout alone, and are taken back. That may have been a formatter, or the user."""


def take_back(changes: Sequence[Change], draft: Draft) -> Unreversed:
    """Lays the reverse of an accept into `draft`. Later edits stay."""
    left = Unreversed()
    for change in changes:
        now = draft.entry(change.path)
        if now == change.new:
            draft.set(change.path, change.old)
        elif _is_only_formatted(change, draft):
            left.reformatted.append(change.path)
            draft.set(change.path, change.old)
        elif now == change.old:
            left.absent.append(change.path)
        elif texts := _texts(change, draft):
            _take_back_lines(change.path, texts, draft, left)
        else:
            left.edited.append(change.path)
    return left


def _is_only_formatted(created: Change, draft: Draft) -> bool:
    """Whether a file that the accept created has changed in layout alone."""
    if created.old or not created.new or created.new.size > TEXT_LIMIT or (now := draft.text(created.path)) is None:
        return False
    return is_text(now) and now.translate(None, _LAYOUT) == draft.read(created.new.oid).translate(None, _LAYOUT)


def _texts(change: Change, draft: Draft) -> tuple[bytes, bytes, bytes] | None:
    """The file before the accept, after it and now, if all three are text."""
    current = draft.text(change.path)
    if not (change.old and change.new and current is not None and keeps_mode(change)):
        return None
    if max(change.old.size, change.new.size) > TEXT_LIMIT:
        return None
    texts = draft.read(change.old.oid), draft.read(change.new.oid), current
    return texts if all(map(is_text, texts)) else None


def _take_back_lines(path: str, texts: tuple[bytes, bytes, bytes], draft: Draft, left: Unreversed) -> None:
    old, new = split(texts[0]), split(texts[1])
    parts = part(texts[1], texts[0])
    if parts and (back := parts.conversion) and not back.was_mixed:
        edits, old = parts.edits, apply(new, parts.edits)
    else:
        edits, back = diff(new, old), None
    unformatted = _unformatted(new, edits, split(texts[2]))
    document = ReviewedText(texts[1], [], unformatted)
    landings = {edit: document.land(edit) for edit in edits}
    needed = [each for each in landings.values() if not document.holds(each)]
    gone = [new[edit.start : edit.end] for edit, each in landings.items() if document.holds(each)]
    if any(each.meets_typing for each in needed):
        left.edited.append(path)
    elif gone and _is_elsewhere(gone, old, apply(document.current, (each.edit for each in needed))):
        left.moved.append(path)
    else:
        content = document.with_edits(each.edit for each in needed) if needed else texts[2]
        content = converted(content, back) if back else content
        if gone or content == texts[2]:
            left.absent.append(path)
        if content != texts[2]:
            rewrite(draft, path, content)
            if texts[2] not in (unformatted, content):
                left.reformatted.append(path)


def _unformatted(accepted: Lines, reverse: Sequence[Edit], current: Lines) -> bytes:
    """`current` without what a formatter did to the accept's own lines, such as `f('a')` to `f("a",)`."""
    own = {row for edit in reverse for row in range(edit.start, edit.end)}

    def is_layout(edit: Edit) -> bool:
        rows = range(edit.start, edit.end) or (edit.start - 1, edit.start)
        words = (b"".join(lines).translate(None, _LAYOUT) for lines in (accepted[edit.start : edit.end], edit.new))
        return own.issuperset(rows) and len(set(words)) == 1

    return b"".join(apply(accepted, filterfalse(is_layout, diff(accepted, current))))


def _is_elsewhere(blocks: Sequence[Lines], before: Lines, after: Lines) -> bool:
    """Whether `after` still has all the lines of a block that is gone from its place, and `before` had fewer."""
    extra = Counter(map(bytes.strip, after)) - Counter(map(bytes.strip, before))
    return any((lines := set(map(bytes.strip, block)) - {b""}) and lines <= extra.keys() for block in blocks)
