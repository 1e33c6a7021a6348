"""Taking accepts back. One undo is one accept, whole, or a refusal that leaves the log as it is."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from fanlane.model.errors import FanlaneError, UsageError, instead
from fanlane.model.run import Accept
from fanlane.model.text import first_paths, shown_path
from fanlane.review.take_back import Unreversed, take_back
from fanlane.runner.absorbed import earlier_accepts
from fanlane.service.confirming import NOT_ASKED, GoAhead, fingerprint
from fanlane.service.context import Context
from fanlane.service.lanes.recovering import recover_runs
from fanlane.service.review.applying import NO_EDITOR, Editor, apply
from fanlane.service.review.intents import Writing, finish_writes
from fanlane.service.review.working_copy import Buffers, WorkingCopy

_NO_ACCEPT = "There is no accept to undo in this project."


@dataclass(frozen=True)
class Undoing:
    accept: int | None = None
    """Its number in the log. Without one, the last."""
    partly: bool = False
    """Take back what is still as it was accepted, and forget the rest."""
    also_in: Collection[Path] = ()
    """The projects that an editor's window has accepted into. It can have several open."""


def undo_log(context: Context, also_in: Collection[Path] = ()) -> list[tuple[int, Accept]]:
    """Newest first."""
    entries = (entry for root in _projects(context, also_in) for entry in context.store.accepts.log(root))
    return sorted(entries, key=lambda entry: -entry[0])


def undo(
    context: Context, asked: Undoing, go: GoAhead = NOT_ASKED, editor: Editor = NO_EDITOR, *, dry_run: bool = False
) -> Writing:
    def newest(root: Path) -> list[int]:
        return [number for number, _ in context.store.accepts.log(root, up_to=asked.accept, most=1)]

    return undo_in(context, max(_projects(context, asked.also_in), key=newest), asked, go, editor, dry_run=dry_run)


def undo_in(context: Context, root: Path, asked: Undoing, go: GoAhead, editor: Editor, *, dry_run: bool) -> Writing:
    return apply(context, root, lambda *now: _plan(context, root, asked, *now), go, editor, dry_run=dry_run)


def _projects(context: Context, also_in: Collection[Path]) -> set[Path]:
    recover_runs(context)  # A direct lane's work is logged when it is collected.
    own = context.project_among(context.store.accepts.projects() + context.store.runs.projects())
    if not (roots := {root for root in (own, *also_in) if root and root.is_dir()}):
        raise FanlaneError(_NO_ACCEPT)
    for root in roots:
        finish_writes(context, root)
    return roots


def _plan(context: Context, root: Path, asked: Undoing, buffers: Buffers, done: Collection[str]) -> Writing:
    finish_writes(context, root)
    found = context.store.accepts.log(root, up_to=asked.accept, most=2)
    if asked.accept is not None and not (found and found[0][0] == asked.accept):
        raise UsageError(
            f"This project's undo log has no accept {asked.accept}. It may have been undone already.",
            instead("See the log", "undo", log=True),
        )
    if not found:
        raise FanlaneError(_NO_ACCEPT)
    (number, entry), seen = found[0], WorkingCopy(root, buffers)
    draft = seen.draft(context.home.undo_contents(root))
    left = take_back([each for each in entry.changes if each.path not in done], draft)
    changes = tuple(draft.changes())
    if (left.edited or left.moved or left.absent) and not asked.partly:
        raise _refusal(found, left, is_any_there=bool(changes or done))
    staying = [*left.edited, *left.moved]
    warnings = [f"What it changed in {first_paths(staying)} stays."] if staying else []
    folder = context.home.undo_copies(root) / str(number)
    copies = {folder / path: draft.original(path) or b"" for path in left.reformatted}
    if copies:
        warnings.append(
            f"The spacing, quotes or punctuation of its lines changed after the accept, in "
            f"{first_paths(left.reformatted)}. Undo takes that out too, and first saves a copy in "
            f"{shown_path(str(folder))}."
        )
    run = context.store.runs.get(entry.run) if context.store.runs.refreshes(entry.run) else None
    if run and any(each.accepted == number for offers in earlier_accepts(context.store, run) for each in offers):
        warnings.append(f"Run {run.id} has been refreshed since. Refresh it again to have these hunks back on offer.")
    shown = fingerprint(number, [each.path for each in changes])
    return Writing(root, entry, changes, draft, seen, shown, undoes=number, warnings=tuple(warnings), copies=copies)


def _refusal(log: Sequence[tuple[int, Accept]], left: Unreversed, *, is_any_there: bool) -> FanlaneError:
    """`log` starts with the accept that cannot be taken back."""
    number, entry = log[0]
    what = f"accept {number} ({entry.summary})"
    if left.edited:
        cause = f"undoing {what} would destroy later edits to {first_paths(left.edited)}. Take those edits out first."
    elif left.moved:
        cause = f"the lines of {what} have been moved within {first_paths(left.moved)}. Take them out by hand."
    else:
        cause = f"{what} is not {'all ' * is_any_there}in {first_paths(left.absent)} now. "
        cause += "It may be undone, stashed, on another branch, or unsaved in another window."
    ways = [
        instead("Undo the rest of it" if is_any_there else "Drop it from the log", "undo", accept=number, partly=True),
        *(instead(f"Undo the one before it ({before.summary})", "undo", accept=older) for older, before in log[1:]),
    ]
    return FanlaneError(f"Nothing was written: {cause}", *ways)
