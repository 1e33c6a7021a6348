"""Taking back a run's last decision, whether that was an accept, a reject or a restore.

Accepts are in the project's undo log, and the others in the run's own. A decision that has no effect any more is passed
over, and stays in its log: an editor's redo, or `git stash pop`, can bring an accept back.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from fanlane.model.errors import FanlaneError
from fanlane.model.hunk import LinesHunk, Offer
from fanlane.model.run import Accept, Run
from fanlane.review.place import Placement
from fanlane.review.take_back import take_back
from fanlane.service.confirming import NOT_ASKED
from fanlane.service.context import Context
from fanlane.service.review.applying import NO_EDITOR, Editor
from fanlane.service.review.intents import Writing, exclusively, finish_writes
from fanlane.service.review.undoing import Undoing, undo_in
from fanlane.service.review.waiting import waiting_elsewhere
from fanlane.service.review.working_copy import WorkingCopy
from fanlane.store.rejections import Rejection


@dataclass(frozen=True)
class Reverted:
    """A reject or a restore that has been taken back."""

    was_reject: bool
    hunks: int


@dataclass(frozen=True)
class UndoneDecision:
    what: Writing | Reverted
    reopened: str | None
    """The first of the hunks that are on offer again."""
    passed_over: int
    """How many later accepts are not in the files any more."""


def undo_decision(context: Context, run: Run, editor: Editor = NO_EDITOR) -> UndoneDecision:
    context.check_own(run)
    with exclusively(context, run.root):
        finish_writes(context, run.root)
        offers, seen = context.store.hunks.offers(run.id), WorkingCopy(run.root, editor.buffers())
        proposed, passed_over = {each.hunk.id for each in offers if each.lanes}, 0
        marks = context.store.hunks.rejections.marks(run.id)
        for number, decision in _newest_first(context, run):
            if isinstance(decision, Rejection):
                if hunks := proposed & {each[0] for each in decision.marks if (each in marks) == decision.rejected}:
                    context.store.hunks.revert(run.id, number, decision)
                    reopened = _first(offers, hunks) if decision.rejected else None
                    return UndoneDecision(Reverted(decision.rejected, len(hunks)), reopened, passed_over)
            elif _is_taken_out(context, run, decision, offers, seen):
                passed_over += 1
            else:
                writing = undo_in(context, run.root, Undoing(number), NOT_ASKED, editor, dry_run=False)
                # Of two hunks that were kept together, the one that was there before stays.
                hunks = (set(decision.taken) - decision.displaced.keys()) or set(decision.taken)
                return UndoneDecision(writing, _first(offers, hunks), passed_over)
    raise FanlaneError(f"There is no decision to undo in run {run.id}.")


def _newest_first(context: Context, run: Run) -> Iterator[tuple[int, Accept | Rejection]]:
    accepts = [(number, each) for number, each in context.store.accepts.log(run.root) if each.run == run.id]
    for number, rejection in context.store.hunks.rejections.log(run.id):
        while accepts and accepts[0][0] > rejection.after_accept:
            yield accepts.pop(0)
        yield number, rejection
    yield from accepts


def _is_taken_out(context: Context, run: Run, entry: Accept, offers: Sequence[Offer], seen: WorkingCopy) -> bool:
    draft = seen.draft(context.home.undo_contents(run.root))
    left = take_back(entry.changes, draft)
    if draft.changes() or left.moved or _waits_elsewhere(context, run, entry):
        return False
    if not left.edited:
        return True
    # The user may have typed on those lines after taking it out. The review then shows its hunks as open.
    placed = Placement(offers, seen.draft(context.home.objects(run.id))).place(only=set(entry.taken))
    return 0 < len(entry.taken) == sum(each.state != "accepted" and not each.is_partly_in for each in placed)


def _waits_elsewhere(context: Context, run: Run, entry: Accept) -> bool:
    waiting = waiting_elsewhere(context)
    undone_there = [waiting[path] for change in entry.changes if (path := run.root / change.path) in waiting]
    return bool(undone_there) and not set(entry.taken) <= set[str]().union(*undone_there)


def _first(offers: Sequence[Offer], hunks: Collection[str]) -> str | None:
    found = (each.hunk for each in offers if each.lanes and each.hunk.id in hunks)
    first = min(found, key=lambda hunk: (hunk.path, hunk.start if isinstance(hunk, LinesHunk) else 0), default=None)
    return first.id if first else None
