"""Makes the accepted changes in another version of the project, such as its last commit, and no others.

The commit has the lines `a b c`. The user added `mine`, and accepted `b` to `B`, so the file reads `a B c mine`. The
commit then becomes `a B c`. A hunk that turns `mine` into `MINE` has no place there: it rests on the user's own work.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from fanlane.model.files import Change, Entry, Mode
from fanlane.model.hunk import FileHunk, Offer
from fanlane.review.accept import rewrite
from fanlane.review.document import ReviewedText
from fanlane.review.draft import Draft, Files
from fanlane.review.endings import converted
from fanlane.review.lines import TEXT_LIMIT, Edit, diff, is_text, with_ending
from fanlane.review.place import FileReview, keeps_mode, same_content
from fanlane.review.reworking import edits_of


class Carrier:
    def __init__(self, now: Draft, target: Draft, start: Files, committed: int) -> None:
        """`start` is the commit of the snapshot's time. Accepts numbered up to `committed` have been committed once."""
        self._now, self._target, self._start, self._committed = now, target, start, committed
        self.entangled: dict[str, None] = {}
        """The files in which an accepted change cannot be told from the user's own."""

    def carry(self, review: FileReview) -> None:
        taken = sorted((each for each in review.offers if each.hunk.id in review.taken), key=_age)
        if review.path != review.origin and any(_is(each, "rename") for each in taken):
            self._move(review.origin, review.path)
        for offer in taken:
            if isinstance(offer.hunk, FileHunk) and offer.hunk.action != "rename":
                self._file(review, offer, offer.hunk)
        if review.document and review.document.standing:
            ages = {edit: max(map(_age, review.forms.offers([edit]))) for edit in review.document.standing}
            self._lines(review, review.base, list(ages), [edit for edit in ages if ages[edit] <= self._committed])

    def _move(self, source: str, path: str) -> None:
        if self._target.entry(source) and not self._target.entry(path):
            self._target.set(path, self._target.hold(source))
            self._target.set(source, None)
        elif self._target.entry(source) or not self._target.entry(path):
            self.entangled |= dict.fromkeys((source, path))

    def _file(self, review: FileReview, offer: Offer, hunk: FileHunk) -> None:
        path, change, was_committed = review.path, hunk.changes[-1], _age(offer) <= self._committed
        there, text = self._target.entry(path), self._target.text(path)
        if hunk.is_batch:
            for each in hunk.changes:
                self._replace(each.path, each, (), was_committed)
        elif hunk.parts and change.old:
            edits = list(edits_of(hunk))
            self._lines(review, self._target.read(change.old.oid), edits, edits if was_committed else ())
        elif hunk.conversion and text is not None:
            rewrite(self._target, path, converted(text, hunk.conversion))
        elif hunk.action == "mode" and change.new and there and there.mode != Mode.SYMLINK:
            self._target.hold(path)
            self._target.set(path, replace(there, mode=change.new.mode))
        elif hunk.conversion or hunk.action == "mode":
            self.entangled[path] = None
        else:
            if change.new and (form := offer.adjustment):
                edited = form.text.encode()
                change = replace(change, new=Entry(change.new.mode, self._target.put(edited), len(edited)))
            earlier = [each.hunk.changes[-1].new for each in review.offers if isinstance(each.hunk, FileHunk)]
            self._replace(path, change, earlier, was_committed)

    def _replace(self, path: str, change: Change, earlier: Collection[Entry | None], was_committed: bool) -> None:
        """`earlier` are the versions that lanes have proposed, one of which the user may have committed."""
        there, now, new = self._target.entry(path), self._now.entry(path), change.new
        text = self._target.text(path)

        def is_there(entry: Entry | None) -> bool:
            """Git may check a file out with other line endings than the user's copy has."""
            if text is None or entry is None or entry.mode == Mode.SYMLINK or entry.size > TEXT_LIMIT:
                return there == entry
            return with_ending(self._target.read(entry.oid), "lf") == with_ending(text, "lf")

        is_old = is_there(change.old)
        if same_content(there, new, change) or (not is_old and (there == now or is_there(new))):
            return
        if (
            is_old
            or any(each and is_there(each) for each in earlier)
            or (same_content(now, new, change) and same_content(self._start.entry(change.path), change.old, change))
        ):
            self._target.set(path, replace(new, mode=there.mode) if new and there and keeps_mode(change) else new)
        elif not was_committed:
            self.entangled[path] = None

    def _lines(self, review: FileReview, base: bytes, edits: Sequence[Edit], committed: Collection[Edit]) -> None:
        path = review.path
        text, present = self._target.text(path), self._now.text(path)
        if text == present or present is None:
            return
        if text is None or not is_text(text):
            self.entangled[path] = None
            return
        whole, now = ReviewedText(base, edits, text), ReviewedText(base, edits, present)
        inside = [edit for edit in edits if whole.is_intact(edit)]
        there, uncommitted = ReviewedText(base, inside, text), diff(now.current, whole.current)
        clear, blocked = [], []
        for edit in edits:
            if edit in inside or there.holds(landing := there.land(edit)):
                continue
            if not (landing.meets_typing or landing.displaces):
                clear.append(edit)
            elif edit not in committed and now.is_among(edit, uncommitted):
                blocked.append(edit)
        # In their way is a later commit, such as that of the lane's earlier turn, or else uncommitted work.
        for edit in blocked:
            inside = [edit, *inside]
            there = ReviewedText(base, inside, there.with_edits([there.land(edit).edit]))
        if blocked and (self._rests_on_uncommitted(review.origin, base, blocked) or _strays(whole, there, now)):
            self.entangled[path] = None
        else:
            rewrite(self._target, path, there.with_edits(there.land(edit).edit for edit in clear))

    def _rests_on_uncommitted(self, path: str, base: bytes, edits: Sequence[Edit]) -> bool:
        text = self._start.read(path)
        if text is None or not is_text(text):
            return True
        then = ReviewedText(base, [], text)
        return any(then.land(edit).meets_typing for edit in edits)


def _strays(before: ReviewedText, after: ReviewedText, now: ReviewedText) -> bool:
    """Whether some of what has changed from `before` to `after` is not as the user's file has it."""
    differences = diff(after.current, now.current)
    return any(made.collides(each) for made in diff(after.current, before.current) for each in differences)


def _age(offer: Offer) -> int:
    return offer.accepted or 0


def _is(offer: Offer, action: str) -> bool:
    return isinstance(offer.hunk, FileHunk) and offer.hunk.action == action
