"""Listing, choosing and rejecting hunks, and working out what an accept or an undo would write."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from fanlane.ecosystems.installing import installs_after
from fanlane.ecosystems.table import ECOSYSTEMS
from fanlane.model.errors import FanlaneError, UsageError, again, instead
from fanlane.model.files import Change
from fanlane.model.hunk import FileHunk, Offer
from fanlane.model.run import Accept, Run
from fanlane.model.text import counted, one_line, shown_path
from fanlane.review.accept import Conflict, accept, take_back
from fanlane.review.draft import Draft
from fanlane.review.place import Placed, origin, place
from fanlane.service.context import Context
from fanlane.service.ledger import Writing, finish_writes
from fanlane.service.seen import NO_BUFFERS, Buffers, Seen
from fanlane.workspace.keep.names import basename
from fanlane.workspace.shelf import file_paths

_SHORTEST_ID = 4
_NO_ACCEPT = "There is no accept to undo in this project."


@dataclass(frozen=True)
class Selection:
    """Hunks and files add up. With neither, it is everything that the lane, or the run, proposes."""

    lane: str | None = None
    hunks: Sequence[str] = ()
    files: Sequence[str] = ()
    agreed: bool = False

    @property
    def is_whole_lane(self) -> bool:
        return bool(self.lane) and not (self.hunks or self.files or self.agreed)


def placed_hunks(context: Context, run: Run, lane: str | None = None, buffers: Buffers = NO_BUFFERS) -> list[Placed]:
    finish_writes(context, run.root)
    draft = Draft(Seen(run.root, buffers), context.home.objects(run.id))
    return place(context.store.hunks.offers(run.id), draft, lane and run.lane(lane).id)


def plan_accept(
    context: Context,
    run: Run,
    selection: Selection,
    buffers: Buffers = NO_BUFFERS,
    *,
    theirs: bool = False,
    allow_secrets: bool = False,
    offers: Sequence[Offer] | None = None,
) -> Writing:
    """`offers` are the run's, for a caller that holds them already."""
    check_project(run)
    if finish_writes(context, run.root) or offers is None:
        offers = context.store.hunks.offers(run.id)
    seen = Seen(run.root, buffers)
    draft = Draft(seen, context.home.objects(run.id))
    chosen = [
        each
        for each, by_id in _choose(context, run, selection, offers, draft)
        if each.is_open or (each.state == "rejected" and (by_id or (selection.lane and not each.offer.rejected)))
    ]
    secrets = [each for each in chosen if "secret" in each.offer.hunk.flags]
    if secrets and not allow_secrets:
        names = ", ".join(f"{each.id} in {shown_path(each.path)}" for each in secrets[:5])
        raise FanlaneError(
            f"Nothing was written: something like a secret is added by {names}. Look at it first.",
            again("Accept it all the same", allow_secrets=True),
        )
    try:
        steps = accept(offers, {each.id for each in chosen}, draft, theirs=theirs)
    except Conflict as conflict:
        mine = instead("Keep mine", "reject", run=run.id, hunks=conflict.hunks)
        raise FanlaneError(str(conflict), again("Take the lane's side", theirs=True), mine) from None
    numbers = {offer.hunk.id: offer.accepted for offer in offers}
    taken = tuple(hunk for step in steps for hunk in step.taken)
    displaced = {hunk: number for step in steps for hunk in step.displaced if (number := numbers[hunk])}
    entry = Accept(run.id, _summary(run, selection, chosen), tuple(draft.changes()), taken, displaced)
    warnings = dict.fromkeys(
        f"{shown_path(each.path)} can run on your machine, outside any sandbox. Read it before it does."
        for each in chosen
        if "runs-on-host" in each.offer.hunk.flags
    )
    warnings |= dict.fromkeys(_to_install(run, entry.changes))
    moves = {step.source: step.target for step in steps if step.source != step.target}
    return Writing(
        run.root, entry, entry.changes, draft, seen, chosen=tuple(chosen), moves=moves, warnings=tuple(warnings)
    )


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


def project_to_undo(context: Context) -> Path:
    if root := context.project_among(context.store.accepts.projects() + context.store.runs.projects()):
        return root
    raise FanlaneError(_NO_ACCEPT)


def plan_undo(context: Context, root: Path, buffers: Buffers = NO_BUFFERS) -> Writing:
    finish_writes(context, root)
    if (last := context.store.accepts.last(root)) is None:
        raise FanlaneError(_NO_ACCEPT)
    number, entry = last
    seen = Seen(root, buffers)
    draft = Draft(seen, context.home.kept(root))
    take_back(entry.changes, draft)
    return Writing(root, entry, tuple(draft.changes()), draft, seen, undoes=number)


def reject(context: Context, run: Run, selection: Selection, buffers: Buffers = NO_BUFFERS) -> int:
    """Returns how many hunks it rejected. It writes nothing to the project."""
    chosen = _chosen_now(context, run, selection, buffers)
    for each, by_id in chosen:
        if by_id and each.state == "accepted":
            raise FanlaneError(f"Hunk {each.id} is in {shown_path(each.path)} already. Undo the accept first.")
    lane = run.lane(selection.lane).id if selection.lane and selection.is_whole_lane else None
    context.store.hunks.reject(run.id, [each.id for each, _ in chosen if each.state != "accepted"], lane)
    return sum(each.is_open for each, _ in chosen)


def restore(context: Context, run: Run, selection: Selection, buffers: Buffers = NO_BUFFERS) -> int:
    """Offers rejected hunks again."""
    hunks = [each.id for each, _ in _chosen_now(context, run, selection, buffers) if each.state == "rejected"]
    context.store.hunks.restore(run.id, hunks)
    return len(hunks)


def find_offer(run: Run, offers: Iterable[Offer], name: str) -> Offer:
    """By its id, or by enough of its start."""
    start = name.lower()
    found = [offer for offer in offers if offer.lanes and offer.hunk.id.startswith(start)]
    if len(found) == 1 and len(start) >= _SHORTEST_ID:
        return found[0]
    problem = "is too short to name one hunk of" if found else "is no hunk of"
    raise UsageError(f"'{one_line(name, 40)}' {problem} run {run.id}. For the ids, run: fanlane hunks {run.id}")


def check_project(run: Run) -> None:
    if not run.root.is_dir():
        raise FanlaneError(
            f"The project of run {run.id}, {shown_path(str(run.root))}, is gone. Move it back, "
            f"or take the work as a patch: fanlane diff {run.id} LANE > lane.patch"
        )


def _chosen_now(context: Context, run: Run, selection: Selection, buffers: Buffers) -> list[tuple[Placed, bool]]:
    finish_writes(context, run.root)
    draft = Draft(Seen(run.root, buffers), context.home.objects(run.id))
    return _choose(context, run, selection, context.store.hunks.offers(run.id), draft)


def _choose(
    context: Context, run: Run, selection: Selection, offers: Sequence[Offer], draft: Draft
) -> list[tuple[Placed, bool]]:
    """The chosen hunks, each with whether it was named by id."""
    lane = selection.lane and run.lane(selection.lane).id
    if not (selection.hunks or selection.files):
        check_ended(run, lane)
    ids = {offer.hunk.id for offer in offers if offer.lanes}
    named = {name if name in ids else find_offer(run, offers, name).hunk.id for name in selection.hunks}
    agreed = _agreed(run, offers) if selection.agreed else set()
    placed = place(offers, draft, lane, only=named if named and not (selection.files or selection.agreed) else None)
    if missing := named - {each.id for each in placed}:
        raise UsageError(f"Lane {lane} does not propose hunk {min(missing)}. Leave the lane out.")
    wanted = named | agreed
    for name in selection.files:
        wanted |= _in_file(context, run, name, placed)
    everything = not (named or selection.files or selection.agreed)
    return [(each, each.id in named) for each in placed if everything or each.id in wanted]


def check_ended(run: Run, lane: str | None) -> None:
    for each in run.chosen(lane):
        if not each.has_ended and each.state != "checking":
            raise FanlaneError(
                f"Lane {each.id} is still {each.state}. Wait for it (fanlane status {run.id} --wait), "
                "or cancel it, which keeps its work so far."
            )


def _agreed(run: Run, offers: Sequence[Offer]) -> set[str]:
    from fanlane.compare.agreement import majority

    voters = [lane.id for lane in run.lanes if lane.state == "done" and lane.files]
    # Without their accepts: one that an editor has undone since is on offer again.
    return {offer.hunk.id for offer in majority((replace(each, accepted=None) for each in offers), voters)}


def _in_file(context: Context, run: Run, name: str, placed: Sequence[Placed]) -> set[str]:
    """`name` is a file or a folder, from the current folder or else from the project's root."""
    for base in (context.cwd, run.root):
        path = Path(os.path.normpath(base / name))
        for spelled in (path, path.parent.resolve() / path.name):
            if spelled.is_relative_to(run.root):
                relative = str(spelled.relative_to(run.root))
                if found := {each.id for each in placed if _is_under(each, relative)}:
                    return found
    for each in placed:
        hunk = each.offer.hunk
        if isinstance(hunk, FileHunk) and any(change.path == name for change in hunk.changes):
            raise UsageError(f"{shown_path(name)} is one of {hunk.summary}, which go together as hunk {hunk.id}.")
    raise UsageError(f"No hunk is about {shown_path(name)}. For the files, run: fanlane hunks {run.id}")


def _is_under(placed: Placed, path: str) -> bool:
    names = {placed.path, placed.offer.hunk.path, origin(placed.offer.hunk)}
    return path == "." or any(
        f"{spelled}/".startswith(f"{path}/") for name in names for spelled in (name, shown_path(name))
    )


def _summary(run: Run, selection: Selection, chosen: Sequence[Placed]) -> str:
    lanes = (
        [selection.lane.upper()] if selection.lane else sorted({lane for each in chosen for lane in each.offer.lanes})
    )
    source = f"{'lane' if len(lanes) == 1 else 'lanes'} {', '.join(lanes)} of " if lanes else ""
    return f"{counted(len(chosen), 'hunk')} from {source}run {run.id}"
