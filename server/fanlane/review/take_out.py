"""Works out what the project holds once some accepted hunks are taken out, whichever accepts they came with.

Two hunks turned the lines `a b c` into `A b C`. Taking the first out of `A b C typed` gives `a b C typed`. In
`mine b C` the user has edited it, so that it goes only by force.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from fanlane.model.files import Change, Mode
from fanlane.model.hunk import Conversion, FileHunk, LinesHunk, Offer
from fanlane.review.accept import rewrite
from fanlane.review.document import EditPosition, ReviewedText
from fanlane.review.draft import Draft
from fanlane.review.endings import converted
from fanlane.review.lines import BOM, Edit, is_text, line_ending
from fanlane.review.place import FileReview, Placed, Placement, keeps_mode
from fanlane.review.reworking import edits_of
from fanlane.review.take_back import take_back

_EDITED = "you have edited it since you accepted it"


@dataclass
class TakenOut:
    hunks: list[str] = field(default_factory=list)
    edited: list[Placed] = field(default_factory=list)
    """Those that the user has changed. Each has the user's lines, and the snapshot's in place of the lane's."""
    moves: dict[str, str] = field(default_factory=dict)


def take_out(placement: Placement, ids: Collection[str], *, force: bool) -> TakenOut:
    """Lays the result into the placement's draft. Without `force`, an edited hunk stays."""
    done, draft = TakenOut(), placement.draft
    groups = {key: [each for each in group if each.hunk.id in ids] for key, group in placement.groups.items()}
    # A revision starts from what was accepted before it, so it has to go first.
    for key in sorted(filter(groups.__getitem__, groups), key=lambda key: not _is_revision(groups[key][0])):
        review = placement.review(key)
        _take_out_lines(review, [each for each in groups[key] if isinstance(each.hunk, LinesHunk)], draft, done, force)
        for offer in sorted(groups[key], key=_rename_last):
            if isinstance(hunk := offer.hunk, FileHunk):
                is_clean = _take_out_file(hunk, review.path, draft, done, force)
                done.edited += [Placed(offer, "accepted", review.path, reason=_EDITED)] * (not is_clean)
                done.hunks += [hunk.id] * (is_clean or force)
    return done


def _is_revision(offer: Offer) -> bool:
    return isinstance(offer.hunk, FileHunk) and offer.hunk.action == "revision"


def _rename_last(offer: Offer) -> tuple[bool, int]:
    return isinstance(offer.hunk, FileHunk) and offer.hunk.action == "rename", -(offer.accepted or 0)


def _take_out_lines(review: FileReview, leaving: Sequence[Offer], draft: Draft, done: TakenOut, force: bool) -> None:
    gone, edits = {each.hunk.id for each in leaving}, list[Edit]()
    document, ids = review.document, frozenset(gone)
    for edit in sorted(document.standing) if document and leaving else ():
        assert document
        offers = review.forms.offers([edit])
        if ids.isdisjoint(each.hunk.id for each in offers):
            continue
        position, form = _reverse(document, edit), review.forms.adjustment(offers[0], [edit])
        if is_edited := position.meets_typing or (form is not None and form.how == "edited"):
            start, end, new = position.edit
            texts = (b"".join(lines).decode() for lines in (document.current[start:end], new))
            done.edited.append(
                Placed(offers[0], "accepted", review.path, start, end, next(texts), next(texts), _EDITED)
            )
        if is_edited and not force:
            gone -= {each.hunk.id for each in offers}
        else:
            gone |= {each.hunk.id for each in offers}
            edits.append(edit)
    if document and edits:
        rewrite(draft, review.path, _without(document, edits))
    done.hunks += sorted(gone)


def _reverse(document: ReviewedText, edit: Edit) -> EditPosition:
    return document.land(edit._replace(new=tuple(document.base[edit.start : edit.end])))


def _without(document: ReviewedText, edits: Sequence[Edit]) -> bytes:
    """`edits` stand, and are in order. One that takes typing around it along changes what the next one meets."""
    while True:
        positions = {edit: _reverse(document, edit) for edit in edits}
        batch = [edit for edit in edits if not positions[edit].restored] or edits[:1]
        content = document.with_edits(positions[edit].edit for edit in batch)
        gone = {each for edit in batch for each in (edit, *positions[edit].displaces)}
        if gone.issuperset(edits):
            return content
        document = ReviewedText(b"".join(document.base), sorted(document.standing - gone), content)
        edits = [edit for edit in edits if edit in document.standing]


def _take_out_file(hunk: FileHunk, path: str, draft: Draft, done: TakenOut, force: bool) -> bool:
    """Returns whether that loses nothing of the user's."""
    change, now = replace(hunk.changes[0], path=path), draft.entry(path)
    if hunk.action == "rename":
        if path == hunk.path:
            done.moves[path] = hunk.changes[0].path
            draft.set(hunk.changes[0].path, draft.hold(path))
            draft.set(path, None)
        return True
    if hunk.action == "mode":
        if change.old and change.new and now and now.mode == change.new.mode:
            draft.set(path, replace(draft.hold(path) or now, mode=change.old.mode))
        return True
    if hunk.is_reworked and change.old and (text := draft.text(path)) is not None and is_text(text):
        content, is_clean = _unworked(hunk, draft.read(change.old.oid), text)
        if is_clean or force:
            rewrite(draft, path, content)
        return is_clean
    changes = hunk.changes if hunk.is_batch else [_in_mode(change, now.mode) if now else change]
    left = take_back(changes, draft)
    for each in changes if force else ():
        if each.path in (*left.edited, *left.moved):
            draft.set(each.path, each.old)
    return not (left.edited or left.moved)


def _in_mode(change: Change, mode: Mode) -> Change:
    """The mode of a file whose content is replaced is another hunk's business."""
    if not (keeps_mode(change) and change.old and change.new) or mode == Mode.SYMLINK:
        return change
    return Change(change.path, replace(change.old, mode=mode), replace(change.new, mode=mode))


def _unworked(hunk: FileHunk, base: bytes, text: bytes) -> tuple[bytes, bool]:
    """The text without a conversion or a generated file's edits, and whether that loses nothing of the user's."""
    if conversion := hunk.conversion:
        if text == converted(base, conversion):
            return base, True
        ending, bom = line_ending(base), None if conversion.bom is None else base.startswith(BOM)
        # Nobody can say which lines of an edited file had which of its two endings.
        back = Conversion(ending if conversion.ending and (ending == "lf" or ending == "crlf") else None, bom)
        return converted(text, back), True
    document = ReviewedText(base, list(edits_of(hunk)), text)
    edits = sorted(document.standing)
    return _without(document, edits), not any(_reverse(document, edit).meets_typing for edit in edits)
