"""Works out what the project holds once a hunk is accepted in another form.

A lane turns the lines `a b` into `a x y b`. Its first line alone gives `a x b`, and `y` stays on offer. Edited, it may
give `a mine b`. Kept together with another lane's `a z b`, it gives `a x y z b`.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from fanlane.model.errors import FanlaneError, UsageError
from fanlane.model.files import Mode
from fanlane.model.hunk import Adjustment, FileHunk, LinesHunk, Offer
from fanlane.model.text import counted, shown_path
from fanlane.review.accept import accept, rewrite
from fanlane.review.document import EditPosition, ReviewedText
from fanlane.review.lines import BOM, Lines, bounded, diff, is_text, shared_lines, split
from fanlane.review.place import FileReview, Placed, Placement, origin
from fanlane.review.some_lines import some_lines
from fanlane.review.typed_text import ended, ending_for, typed_lines, with_bom, without_bom

_CONTEXT = 2


@dataclass(frozen=True)
class SomeLines:
    """Of the hunk as it is placed now, from 0. Where one list is missing, it follows from the other."""

    added: Collection[int] | None = None
    removed: Collection[int] | None = None


@dataclass(frozen=True)
class Typed:
    text: str


@dataclass(frozen=True)
class Adjusted:
    """What has been laid into the draft."""

    placed: Placed
    """With the text that goes in, in place of the lane's."""
    before: Lines
    after: Lines
    taken: Sequence[str]
    displaced: Sequence[str]
    forms: Mapping[str, Adjustment] = field(default_factory=dict)
    """By hunk id. Empty if it comes to a plain accept."""
    drops_rest: bool = False
    """Whether lines that were not taken cannot stay on offer."""

    @property
    def added_text(self) -> str:
        """The lines that were not there before."""
        return joined([line for edit in diff(self.before, self.after) for line in edit.new])


class Unchanged(FanlaneError):
    def __init__(self) -> None:
        super().__init__("Nothing was written: that would leave the file as it is.")


def adjust(placement: Placement, placed: Placed, form: SomeLines | Typed) -> Adjusted:
    """Lays a hunk into the placement's draft. In a conflict, the result replaces the present lines."""
    hunk = placed.offer.hunk
    if isinstance(hunk, FileHunk):
        return _adjust_file(placement, placed, hunk, form)
    review, document = reviewed_text(placement, placed)
    position = review.position(hunk)
    assert position
    start, end, new = position.edit
    old = document.current[start:end]
    ending = ending_for(document.current, (*new, *old))
    has_bom = start == 0 and b"".join((old or new)[:1]).startswith(BOM)
    lines = _formed(form, old, new, ending, has_bom=has_bom, is_last=end == len(document.current))
    rewrite(placement.draft, review.path, document.with_edits([position.edit._replace(new=tuple(lines))]))

    text, is_exact = _as_own(review, hunk, position, lines, ending)
    replaced, _ = _as_own(review, hunk, position, old, ending)
    # In a conflict the result holds lines of the user's, which accepting the rest would overwrite unasked.
    keeps_rest = isinstance(form, SomeLines) and is_exact and not placed.reason
    is_whole = tuple(lines) == new
    stood = placed.adjustment.text if placed.adjustment else None
    around = passages(document.current, start, end, lines)
    adjustment = Adjustment("lines" if keeps_rest else "edited", text, replaced, stood, *around)
    return Adjusted(
        placed._replace(new_text=joined(lines)),
        old,
        lines,
        [hunk.id],
        review.displaced_by(position),
        {} if is_whole and not placed.reason else {hunk.id: adjustment},
        drops_rest=isinstance(form, SomeLines) and not (keeps_rest or is_whole),
    )


def passages(current: Lines, start: int, end: int, new: Lines) -> tuple[str, str]:
    """The lines around an edit, without it and with it. Either is empty if the other text has it too."""
    above, below = b"".join(current[:start]), b"".join(current[end:])
    head = b"".join(current[max(start - _CONTEXT, 0) : start]) if start > _CONTEXT else b"\0" + above
    tail = b"".join(current[end : end + _CONTEXT]) if end + _CONTEXT < len(current) else below + b"\0"
    old, now = b"".join(current[start:end]), b"".join(new)

    def telling(own: bytes, other: bytes) -> str:
        return "" if (passage := head + own + tail) in bounded(above + other + below) else passage.decode()

    return telling(old, now), telling(now, old)


def reviewed_text(placement: Placement, placed: Placed) -> tuple[FileReview, ReviewedText]:
    """Refuses a hunk of lines whose place cannot be shown."""
    review = placement.review(origin(placed.offer.hunk))
    if review.document is None or placed.left_out:
        cause = "too much has been rewritten around it" if placed.left_out else placed.reason
        raise FanlaneError(f"Hunk {placed.id} cannot be adjusted: {cause}. Take the lane's side, or reject it.")
    return review, review.document


def _formed(form: SomeLines | Typed, old: Lines, new: Lines, ending: bytes, *, has_bom: bool, is_last: bool) -> Lines:
    """What `old` gives way to. The last line of a file may lack an ending only if the hunk's own does."""
    before, after = (without_bom(old), without_bom(new)) if has_bom else (old, new)
    if isinstance(form, Typed):
        text = form.text.removeprefix("\ufeff") if has_bom else form.text
        lines = typed_lines(text, ending, (*before, *after))
        is_open = not b"".join((new or old)[-1:]).endswith(b"\n")
    else:
        _check_range(form.added, new, "adds")
        _check_range(form.removed, old, "removes")
        lines, is_open = some_lines(before, after, form.added, form.removed), True
    lines = ended(lines, ending, is_last_open=is_last and is_open)
    lines = with_bom(lines) if has_bom else lines
    if lines == list(old):
        raise Unchanged
    return lines


def _check_range(chosen: Collection[int] | None, lines: Lines, verb: str) -> None:
    if any(not 0 <= number < len(lines) for number in chosen or ()):
        raise UsageError(
            f"The hunk {verb} {counted(len(lines), 'line')}, and a line was chosen that is not among them."
        )


def _as_own(
    review: FileReview, hunk: LinesHunk, position: EditPosition, lines: Lines, ending: bytes
) -> tuple[str, bool]:
    """Restates lines that stand at `position` as a text for the hunk's own lines of the snapshot.

    Also says whether that is exact. It is not if they differ in the lines that the lane's side restores around it.
    """
    assert review.document
    new, own, above = position.edit.new, review.edits[hunk.id].new, position.restored_above
    below = position.restored - above
    head = shared_lines(new[:above], lines)[0]
    tail = shared_lines(new[len(new) - below :][::-1], lines[head:][::-1])[0]
    middle = lines[head : len(lines) - tail]
    if (part := review.forms.part(hunk, review.document.standing)) and position.displaces == (part,):
        first, last = shared_lines(part.new, own)
        middle = (*own[:first], *middle, *own[len(own) - last :])
    is_last = hunk.end == len(review.document.base)
    kept = [line for line in middle if line != BOM]  # Without its line, the mark moves on to the next.
    return joined(ended(kept, ending, is_last_open=is_last)), (head, tail) == (above, below) and BOM not in middle


def editable_text(placement: Placement, placed: Placed) -> str:
    """The lane's side of a hunk. Refuses one that cannot be adjusted."""
    if isinstance(hunk := placed.offer.hunk, FileHunk):
        return joined(_sides_of_file(placement, placed, hunk)[1])
    reviewed_text(placement, placed)
    return placed.new_text


def _sides_of_file(placement: Placement, placed: Placed, hunk: FileHunk) -> tuple[Lines, Lines]:
    """The user's file, which is empty if there is none, and the lane's."""
    draft, change = placement.draft, hunk.changes[-1]
    is_text_file = hunk.action in ("create", "replace") and hunk.is_text and not hunk.is_reworked
    if not (is_text_file and change.new and change.new.mode != Mode.SYMLINK):
        raise FanlaneError(f"Hunk {hunk.id} has no lines to adjust ({hunk.summary}). Accept it or reject it.")
    present = draft.text(placed.path) if draft.entry(placed.path) else b""
    if present is None or not is_text(present):
        raise FanlaneError(
            f"Hunk {hunk.id} cannot be adjusted: your {shown_path(placed.path)} is not text. "
            "Take the lane's side, or reject it."
        )
    return split(present), split(draft.read(change.new.oid))


def _adjust_file(placement: Placement, placed: Placed, hunk: FileHunk, form: SomeLines | Typed) -> Adjusted:
    draft, change = placement.draft, hunk.changes[-1]
    old, new = _sides_of_file(placement, placed, hunk)
    if old and isinstance(form, SomeLines):
        raise FanlaneError(f"Hunk {hunk.id} replaces all of {shown_path(placed.path)}. Edit it instead.")
    ending, has_bom = ending_for(old or new, new), b"".join((old or new)[:1]).startswith(BOM)
    lines = _formed(form, old, new, ending, has_bom=has_bom, is_last=True)
    (step,) = accept(placement, {hunk.id}, theirs=True)
    rewrite(draft, placed.path, b"".join(lines))
    written = replace(hunk, changes=(replace(change, new=draft.entry(placed.path)),))
    shown: Offer = replace(placed.offer, hunk=written if lines == new else replace(written, summary="as you edited it"))
    forms = {} if lines == new else {hunk.id: Adjustment("edited", joined(lines), joined(old))}
    drops_rest = isinstance(form, SomeLines) and bool(forms)
    return Adjusted(placed._replace(offer=shown), old, lines, step.taken, step.displaced, forms, drops_rest)


def joined(lines: Lines) -> str:
    return b"".join(lines).decode()
