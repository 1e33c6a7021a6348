"""Works out what the project holds once some hunks are accepted.

A lane turns the lines `a b c` into `a B c`. Accepting that in `new a b c` gives `new a B c`. In `a mine c` it is a
`Conflict`, unless the lane's side is to win.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from fanlane.model.errors import FanlaneError
from fanlane.model.files import Mode
from fanlane.model.hunk import FileHunk, LinesHunk, Offer
from fanlane.model.text import shown_path
from fanlane.review.draft import Draft
from fanlane.review.lines import apply, split
from fanlane.review.place import FileReview, Placed, Placement, keeps_mode
from fanlane.review.reworking import rework

_NOW = 1 << 62
"""Stands for the accept being planned, which is newer than every other."""


class Conflict(FanlaneError):
    """Something is in the way of the chosen hunks."""

    def __init__(self, blocked: Sequence[Placed]) -> None:
        count = (
            "1 hunk cannot go in as it is" if len(blocked) == 1 else f"{len(blocked):,} hunks cannot go in as they are"
        )
        rows = [f"  {each.id}  {_where(each)}: {each.reason}" for each in blocked[:10]]
        super().__init__("\n".join([f"Nothing was written: {count}.", *rows]))
        self.hunks = [each.id for each in blocked]


@dataclass
class FileStep:
    """What an accept does to one file of the snapshot."""

    source: str
    target: str
    """Differs from `source` after a rename."""
    taken: list[str] = field(default_factory=list)
    displaced: list[str] = field(default_factory=list)
    """Hunks that were accepted before, and give way."""


def accept(placement: Placement, chosen: Collection[str], *, theirs: bool = False) -> list[FileStep]:
    """Lays the chosen hunks into the placement's draft. With `theirs`, the lane's side wins over what is in the way."""
    # Before any goes in: the first would make its rival a mere conflict, which `theirs` overrules.
    if crossing := placement.crossed.keys() & chosen:
        _refuse_rivals([each for each in placement.place(only=crossing) if each.state != "accepted"])
    steps, blocked = [], list[Placed]()
    for key, group in placement.groups.items():
        if any(offer.hunk.id in chosen for offer in group):
            step = _accept_in_file(placement.review(key), chosen, placement.draft, theirs, blocked)
            steps += [step] if step.taken else []
    if blocked:
        raise Conflict(blocked)
    return steps


def _where(placed: Placed) -> str:
    return shown_path(placed.path) + (f":{placed.start + 1}" if placed.offer.hunk.kind == "lines" else "")


def _accept_in_file(
    review: FileReview, chosen: Collection[str], draft: Draft, theirs: bool, blocked: list[Placed]
) -> FileStep:
    step = FileStep(review.path, review.path)
    wanted = [each for each in review.place(only=chosen) if each.state != "accepted"]
    _refuse_rivals(wanted)
    if not theirs and any(each.reason for each in wanted):
        blocked += [each for each in wanted if each.reason]
        return step
    # Hunks with nothing in their way go in together. Each of the others changes what the next one meets.
    plain = {
        each.id: position.edit
        for each in wanted
        if isinstance(hunk := each.offer.hunk, LinesHunk) and not each.reason
        if (position := review.position(hunk)) and not position.displaces
    }
    if plain and review.document:
        landed = [plain[name] for name in sorted(plain, key=lambda name: review.edits[name].span)]
        rewrite(draft, review.path, review.document.with_edits(landed))
        step.taken += plain
    for each in sorted(wanted, key=_moves_file):
        if each.id in plain:
            continue
        hunk = each.offer.hunk
        if isinstance(hunk, LinesHunk):
            now = FileReview(_after(step, review.offers), draft) if step.taken else review
            _force_lines(now, hunk, draft, step)
        elif hunk.is_reworked and (old := hunk.changes[0].old):
            rewrite(draft, step.target, rework(hunk, _after(step, review.offers), draft, step.target).content, old.mode)
        else:
            _take_file(hunk, draft, step)
        step.taken.append(each.id)
    if any(isinstance(each.offer.hunk, FileHunk) for each in wanted):
        step.displaced += [rival for each in wanted for rival in each.rivals]
    return step


def _moves_file(placed: Placed) -> bool:
    return isinstance(placed.offer.hunk, FileHunk) and placed.offer.hunk.action == "rename"


def _refuse_rivals(wanted: Sequence[Placed]) -> None:
    by_id = {each.id: each for each in wanted}
    for each in wanted:
        for rival in filter(None, map(by_id.get, each.rivals)):
            one, other = (f"{side.id} (lane {', '.join(side.offer.lanes)})" for side in (each, rival))
            raise FanlaneError(
                f"Nothing was written: {one} and {other} are alternatives at {_where(each)}. "
                "Name one lane, or one of the two hunks."
            )


def _after(step: FileStep, offers: Sequence[Offer]) -> list[Offer]:
    numbers = dict.fromkeys(step.displaced, None) | dict.fromkeys(step.taken, _NOW)
    return [replace(offer, accepted=numbers.get(offer.hunk.id, offer.accepted)) for offer in offers]


def rewrite(draft: Draft, path: str, content: bytes, mode: Mode = Mode.FILE) -> None:
    now = draft.entry(path)
    draft.write(path, content, now.mode if now and now.mode != Mode.SYMLINK else mode)


def _force_lines(review: FileReview, hunk: LinesHunk, draft: Draft, step: FileStep) -> None:
    if review.document and (position := review.position(hunk)):
        step.displaced += review.displaced_by(position)
        content = review.document.with_edits([position.edit])
    else:
        content = b"".join(apply(split(review.base), [review.edits[hunk.id]]))
    rewrite(draft, review.path, content, hunk.base.mode)


def _take_file(hunk: FileHunk, draft: Draft, step: FileStep) -> None:
    change, path = hunk.changes[-1], step.target
    if hunk.is_batch:
        for each in hunk.changes:
            draft.set(each.path, each.new)
    elif hunk.action == "rename":
        draft.set(hunk.path, draft.hold(path) or change.new)
        draft.set(path, None)
        step.target = hunk.path
    else:
        now = draft.hold(path) if hunk.action == "mode" else draft.entry(path)
        new = change.new
        if new and now and now.mode != Mode.SYMLINK:
            if hunk.action == "mode":
                new = replace(now, mode=new.mode)
            elif keeps_mode(change):
                new = replace(new, mode=now.mode)
        draft.set(path, new)
