"""Accepting hunks: what is refused, and what is written."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from fanlane.ecosystems.installing import installs_after
from fanlane.ecosystems.table import ECOSYSTEMS
from fanlane.fs.paths import basename
from fanlane.model.errors import FanlaneError, again, instead
from fanlane.model.files import Change
from fanlane.model.hunk import Offer
from fanlane.model.lane import work_elsewhere
from fanlane.model.run import Accept, Run
from fanlane.model.text import counted, first_paths, one_line, shown_path
from fanlane.review import accept as arithmetic
from fanlane.review.place import ParsedFile, Placed, Placement
from fanlane.service.confirming import NOT_ASKED, GoAhead, fingerprint
from fanlane.service.context import Context
from fanlane.service.review.applying import NO_EDITOR, Editor, apply
from fanlane.service.review.choosing import Chosen, HunkSelection, check_one_solution, choose, reverts_yours
from fanlane.service.review.intents import Writing, finish_writes
from fanlane.service.review.listing import check_ended
from fanlane.service.review.working_copy import Buffers, WorkingCopy
from fanlane.workspace.snapshot.store import file_paths


@dataclass(frozen=True)
class Accepting:
    selection: HunkSelection
    theirs: bool = False
    """In a conflict, the lane's side wins."""
    allow_secrets: bool = False


@dataclass(frozen=True)
class Known:
    """What a caller that is showing the run has read already."""

    offers: Sequence[Offer]
    parsed: Mapping[str, ParsedFile]


def accept(
    context: Context,
    run: Run,
    asked: Accepting,
    go: GoAhead = NOT_ASKED,
    editor: Editor = NO_EDITOR,
    *,
    dry_run: bool = False,
    known: Known | None = None,
) -> Writing:
    context.check_own(run)

    def plan(buffers: Buffers, _: object) -> Writing:
        finish_writes(context, run.root)
        is_current = context.store.runs.revision(run.id) == run.revision
        offers = known.offers if known else ()
        if not (offers and is_current):
            offers = context.store.hunks.offers(run.id, known=offers)
        seen = WorkingCopy(run.root, buffers)
        placement = Placement(offers, seen.draft(context.home.objects(run.id)), known.parsed if known else None)
        return _plan(context, run, asked, placement, seen)

    return apply(context, run.root, plan, go, editor, dry_run=dry_run)


def _plan(context: Context, run: Run, asked: Accepting, placement: Placement, seen: WorkingCopy) -> Writing:
    offers, draft = placement.offers, placement.draft
    chosen = choose(context, run, asked.selection, placement)
    wanted, held = _wanted(context, run, asked.selection, chosen)
    shown = fingerprint(run.id, [(each.id, each.old_text if each.reason else "") for each in wanted])
    if not asked.allow_secrets and (secrets := [each for each in wanted if "secret" in each.offer.hunk.flags]):
        names = ", ".join(f"{each.id} in {shown_path(each.path)}" for each in secrets[:5])
        raise FanlaneError(
            f"Nothing was written: something like a secret is added by {names}. Look at it first.",
            again("Accept it all the same", allow_secrets=True, shown=shown),
        )
    try:
        steps = arithmetic.accept(placement, {each.id for each in wanted}, theirs=asked.theirs)
    except arithmetic.Conflict as conflict:
        theirs = again("Take the lane's side", theirs=True, shown=shown)
        raise FanlaneError(
            str(conflict), theirs, instead("Keep mine", "reject", run=run.id, hunks=conflict.hunks)
        ) from None
    numbers = {offer.hunk.id: offer.accepted for offer in offers}
    taken = tuple(hunk for step in steps for hunk in step.taken)
    displaced = {hunk: number for step in steps for hunk in step.displaced if (number := numbers[hunk])}
    entry = Accept(run.id, _summary(run, chosen.lane, wanted), tuple(draft.changes()), taken, displaced)
    lacking = work_elsewhere(run.chosen(chosen.lane)) if asked.selection.is_everything else []
    return Writing(
        run.root,
        entry,
        entry.changes,
        draft,
        seen,
        shown,
        chosen=tuple(wanted),
        moves={step.source: step.target for step in steps if step.source != step.target},
        warnings=tuple(dict.fromkeys((*lacking, *_warnings(run, wanted, held, entry.changes)))),
        is_mix=not _is_one_lane(offers, taken),
    )


def _wanted(context: Context, run: Run, selection: HunkSelection, chosen: Chosen) -> tuple[list[Placed], list[Placed]]:
    """The hunks that go in, and those that are held back as they would take out the user's own work."""
    if not (selection.hunks or selection.files):
        check_ended(run, chosen.lane)
    named = chosen.by_id | chosen.by_file
    held = {each.id: each for each in chosen.placed if reverts_yours(each) and each.id not in named}
    placed = [each for each in chosen.placed if each.id not in held]
    if chosen.lane is None:
        picked = chosen.by_id | chosen.agreed
        check_one_solution(context, run, [each for each in placed if each.id not in picked])

    def goes_in(each: Placed) -> bool:
        # Naming a hunk lifts its rejection, and naming a lane lifts that of the lane.
        is_lifted = each.id in chosen.by_id or bool(chosen.lane and not each.offer.rejected)
        return each.is_open or (each.state == "rejected" and is_lifted)

    return list(filter(goes_in, placed)), [each for each in held.values() if each.is_open]


def _is_one_lane(offers: Sequence[Offer], taken: Sequence[str]) -> bool:
    """Whether the run's accepted hunks will be all of one lane's and no more, which its own check has tested."""
    now = set(taken)
    accepted = {each.hunk.id for each in offers if each.accepted is not None or each.hunk.id in now}
    own = [each for each in offers if "reverts-yours" not in each.hunk.flags]
    lanes = next((each.lanes for each in own if each.hunk.id in now), ())
    return any(accepted == {each.hunk.id for each in own if lane in each.lanes} for lane in lanes)


def _warnings(run: Run, wanted: Sequence[Placed], held: Sequence[Placed], changes: Sequence[Change]) -> Iterator[str]:
    if held:
        paths = list(dict.fromkeys(each.path for each in held))
        yield (
            f"Left out: {counted(len(held), 'hunk')} that would only take back your own uncommitted work, in "
            f"{first_paths(paths)}. To take one, accept that hunk or its file."
        )
    for each in wanted:
        if reverts_yours(each):
            yield f"This takes back uncommitted work of yours in {shown_path(each.path)}. Undo brings it back."
        if "runs-on-host" in each.offer.hunk.flags:
            yield f"{shown_path(each.path)} can run on your machine, outside any sandbox. Read it before it does."
    yield from _to_install(run, changes)


def _to_install(run: Run, changes: Sequence[Change]) -> Iterator[str]:
    """What a lane installed stays in the lane."""
    written = [change.path for change in changes if change.new]
    if lists := [path for path in written if any(each.lists_dependencies(basename(path)) for each in ECOSYSTEMS)]:
        files = []
        with suppress(FanlaneError):  # The accept does not need the snapshot.
            files = file_paths(run.facts.snapshot)
        for (folder, command), paths in installs_after(lists, run.root, [*files, *lists]).items():
            names, where = " and ".join(map(shown_path, paths[:3])), f" in {shown_path(folder)}" * bool(folder)
            yield f"{names} changed. To install the dependencies, run{where}: {one_line(command)}"


def _summary(run: Run, lane: str | None, wanted: Sequence[Placed]) -> str:
    lanes = [lane] if lane else sorted({name for each in wanted for name in each.offer.lanes})
    source = f"{'lane' if len(lanes) == 1 else 'lanes'} {', '.join(lanes)} of " if lanes else ""
    return f"{counted(len(wanted), 'hunk')} from {source}run {run.id}"
