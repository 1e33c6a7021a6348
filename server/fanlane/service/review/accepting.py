"""Accepting hunks: what is refused, and what is written."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from fanlane.ecosystems.installing import installs_after
from fanlane.ecosystems.table import ECOSYSTEMS
from fanlane.fs.paths import basename
from fanlane.model.check import Check
from fanlane.model.errors import FanlaneError, again
from fanlane.model.files import Change
from fanlane.model.hunk import Offer
from fanlane.model.lane import work_elsewhere
from fanlane.model.run import Accept, Run
from fanlane.model.text import counted, one_line, shown_path
from fanlane.review import accept as arithmetic
from fanlane.review.place import ParsedFile, Placed, Placement
from fanlane.service.confirming import NOT_ASKED, GoAhead
from fanlane.service.context import Context
from fanlane.service.review import agreed, conflicts, still_needed
from fanlane.service.review.applying import NO_EDITOR, Editor, apply
from fanlane.service.review.choosing import Accepting, reverts_yours
from fanlane.service.review.doubted import doubted_tests
from fanlane.service.review.intents import Writing, finish_writes
from fanlane.service.review.selecting import Selected, select
from fanlane.service.review.working_copy import Buffers, WorkingCopy
from fanlane.workspace.snapshot.store import file_paths


@dataclass(frozen=True)
class Known:
    """What a caller that is showing the run has read already."""

    offers: Sequence[Offer]
    parsed: Mapping[str, ParsedFile]


@dataclass(frozen=True)
class Accepted(Writing):
    offers: Sequence[Offer] = ()
    """As they were before."""
    lane: str | None = None
    passed: Sequence[str] = ()
    """The hunks that stay out because they are in conflict."""
    lacks: Sequence[still_needed.Lack] = ()
    check: Check | None = None
    """Of the project with this accept, from before it was written."""
    is_to_be_tested: bool = False


def accept(
    context: Context,
    run: Run,
    asked: Accepting,
    go: GoAhead = NOT_ASKED,
    editor: Editor = NO_EDITOR,
    *,
    dry_run: bool = False,
    known: Known | None = None,
    trial: agreed.Trial | None = None,
) -> Accepted:
    """A caller with a lock of its own gets the `trial` from `try_first` before it takes that."""
    context.check_own(run)
    if not dry_run:
        trial = trial or try_first(context, run, asked, go, editor)
    plans = list[Accepted]()

    def plan(buffers: Buffers, _: Collection[str]) -> Writing:
        plans.append(_plan(context, run, asked, buffers, known))
        if trial and len(plans) == 1:
            trial.require_same(plans[0])
        return plans[-1]

    done = apply(context, run.root, plan, go, editor, dry_run=dry_run)
    assert isinstance(done, Accepted)
    if trial and trial.check and len(plans) == 1:
        agreed.record(context, run, trial)
        done = replace(done, check=trial.check)
    if asked.ours and done.passed and not dry_run:
        context.store.hunks.reject(run.id, done.passed)
    is_whole_lane = asked.selection.is_everything and not done.is_mix  # It lacks nothing, and need not be linked.
    lacks = () if is_whole_lane else still_needed.after_accept(context, run, done.offers, done, done.lane)
    return replace(done, lacks=lacks, is_to_be_tested=dry_run and is_tested_first(run, asked))


def lacks_of(context: Context, writing: Writing, *, dry_run: bool) -> Sequence[still_needed.Lack]:
    """What any accept or undo leaves undefined."""
    if isinstance(writing, Accepted):
        return writing.lacks
    return () if dry_run else still_needed.after_writing(context, writing)


def is_tested_first(run: Run, asked: Accepting) -> bool:
    return asked.selection.agreed and bool(run.facts.settings.check) and not asked.skip_check


def try_first(context: Context, run: Run, asked: Accepting, go: GoAhead, editor: Editor) -> agreed.Trial | None:
    """Refuses an accept of agreed hunks that fails the check. Others can write to the project meanwhile."""
    if not is_tested_first(run, asked):
        return None
    return agreed.try_out(context, run, accept(context, run, asked, go, editor, dry_run=True))


def _plan(context: Context, run: Run, asked: Accepting, buffers: Buffers, known: Known | None) -> Accepted:
    finish_writes(context, run.root)
    is_current = context.store.runs.revision(run.id) == run.revision
    offers = known.offers if known else ()
    if not (offers and is_current):
        offers = context.store.hunks.offers(run.id, known=offers)
    seen = WorkingCopy(run.root, buffers)

    def selection(how: Accepting) -> Selected:
        draft = seen.draft(context.home.objects(run.id))
        return select(context, run, how, Placement(offers, draft, known.parsed if known else None))

    selected = selection(asked)
    wanted, draft, taken_out = selected.wanted, selected.placement.draft, selected.taken_out
    if not asked.allow_secrets and (secrets := [each for each in wanted if "secret" in each.offer.hunk.flags]):
        names = ", ".join(f"{each.id} in {shown_path(each.path)}" for each in secrets[:5])
        raise FanlaneError(
            f"Nothing was written: something like a secret is added by {names}. Look at it first.",
            again("Accept it all the same", allow_secrets=True, shown=selected.fingerprint),
        )
    steps = _lay(asked, selected, selection)
    numbers = {offer.hunk.id: offer.accepted for offer in offers}
    taken = tuple(hunk for step in steps for hunk in step.taken)
    gone = (*taken_out.hunks, *(hunk for step in steps for hunk in step.displaced))
    displaced = {hunk: number for hunk in gone if (number := numbers[hunk])}
    entry = Accept(run.id, _summary(run, asked, selected), tuple(draft.changes()), taken, displaced)
    elsewhere = work_elsewhere(run.chosen(selected.lane)) if asked.selection.is_everything else []
    return Accepted(
        run.root,
        entry,
        entry.changes,
        draft,
        seen,
        selected.fingerprint,
        chosen=tuple(wanted),
        moves=_moves(taken_out.moves, steps),
        warnings=tuple(dict.fromkeys((*elsewhere, *selected.notes, *warnings_for(run, wanted, entry.changes)))),
        is_mix=not _is_one_lane(run, offers, entry),
        offers=offers,
        lane=selected.lane,
        passed=[each.id for each in selected.passed],
    )


def _lay(asked: Accepting, selected: Selected, selection: Callable[[Accepting], Selected]) -> list[arithmetic.FileStep]:
    wanted = selected.wanted
    if not (asked.theirs or asked.passes_conflicts) and (blocked := selected.blocked):
        raise conflicts.refusal(asked, selected, blocked, selection(replace(asked, skip_conflicts=True)))
    try:
        return arithmetic.accept(selected.placement, {each.id for each in wanted}, theirs=asked.theirs)
    except arithmetic.Conflict as conflict:  # One of the chosen hunks has come to be in another's way.
        raise FanlaneError(
            str(conflict), again("Take the lane's side", theirs=True, shown=selected.fingerprint)
        ) from None
    except FanlaneError as error:
        if len(wanted) == 2 and wanted[1].id in wanted[0].rivals:
            raise FanlaneError(str(error), *conflicts.keep_both(selected.run, wanted[0], wanted[1:])) from None
        raise


def _moves(back: Mapping[str, str], steps: Sequence[arithmetic.FileStep]) -> dict[str, str]:
    """`back` are the renames that were taken out first."""
    onward = {step.source: step.target for step in steps if step.source != step.target}
    return {source: onward.pop(target, target) for source, target in back.items()} | onward


def _is_one_lane(run: Run, offers: Sequence[Offer], entry: Accept) -> bool:
    """Whether the run's accepted hunks will be all of one lane's and no more, which its own check has tested.

    It may have been tested without its unneeded hunks too. A referee's tests have been run on every lane.
    """
    now = set(entry.taken)
    before = [
        it for it in offers if it.accepted is not None and it.hunk.id not in now and it.hunk.id not in entry.displaced
    ]
    if any(each.adjustment for each in before):
        return False
    accepted = now.union(each.hunk.id for each in before)
    accepted.difference_update(each.hunk.id for each in offers if run.is_a_referees(each))
    own = [each for each in offers if "reverts-yours" not in each.hunk.flags]
    lanes = next((each.lanes for each in own if each.hunk.id in accepted), ())
    whole, unneeded = {lane: {each.hunk.id for each in own if lane in each.lanes} for lane in lanes}, run.unneeded
    return not accepted or any(accepted in (its, its - unneeded.get(lane, set())) for lane, its in whole.items())


def warnings_for(run: Run, wanted: Sequence[Placed], changes: Sequence[Change]) -> Iterator[str]:
    working = {lane.id for lane in run.lanes if lane.is_at_work}
    for each in wanted:
        if each.offer.lanes and working.issuperset(each.offer.lanes):
            yield f"Lane {each.offer.lanes[0]} is at work. This is from its last turn, and not from its live diff."
        if reverts_yours(each):
            yield f"This takes back uncommitted work of yours in {shown_path(each.path)}. Undo brings it back."
        if "runs-on-host" in each.offer.hunk.flags:
            yield f"{shown_path(each.path)} can run on your machine, outside any sandbox. Read it before it does."
    yield from doubted_tests(run, wanted)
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


def _summary(run: Run, asked: Accepting, selected: Selected) -> str:
    proposers = [set(each.offer.lanes) for each in selected.wanted]
    shared = set.intersection(*proposers) if proposers and not asked.selection.agreed else set()
    lanes = [selected.lane] if selected.lane else sorted(shared or set[str]().union(*proposers))
    source = f"{'lane' if len(lanes) == 1 else 'lanes'} {', '.join(lanes)} of " if lanes else ""
    summary, replaced = f"{counted(len(selected.wanted), 'hunk')} from {source}run {run.id}", selected.taken_out.hunks
    if replaced and not selected.wanted:
        return f"the removal of {counted(len(replaced), 'hunk')}, to match {source}run {run.id}"
    return summary + f" in place of {counted(len(replaced), 'other')}" * bool(replaced)
