"""Which hunks a selection means."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fanlane.model.errors import FanlaneError, NextStep, UsageError, again, instead
from fanlane.model.hunk import FileHunk, Offer
from fanlane.model.run import Run
from fanlane.model.text import counted, one_line, shown_path
from fanlane.review.place import Placed, Placement, origin
from fanlane.service.confirming import stage
from fanlane.service.context import Context
from fanlane.service.lanes.recovering import check_collected
from fanlane.service.review.unneeded import found_for

_SHORTEST_ID = 4
_MOST_OFFERED = 8


@dataclass(frozen=True)
class HunkSelection:
    """Hunks and files add up. With neither, it is everything that the lane, or the run, proposes."""

    lane: str | None = None
    hunks: Sequence[str] = ()
    files: Sequence[str] = ()
    agreed: bool = False
    swept: bool = False
    """The hunks are those of a range of lines, of every lane. The user has not picked each."""
    unneeded: bool = False
    """The lane's hunks that no test needs."""
    without_unneeded: bool = False
    """All of the lane's hunks but those."""

    def __post_init__(self) -> None:
        if (self.unneeded or self.without_unneeded) and (self.hunks or self.files or self.agreed):
            raise UsageError("The hunks that no test needs were tested together, in one lane. Name only that lane.")

    @property
    def is_everything(self) -> bool:
        return not (self.hunks or self.files or self.agreed or self.unneeded)


@dataclass(frozen=True)
class Accepting:
    selection: HunkSelection
    theirs: bool = False
    """In a conflict, the lane's side wins."""
    allow_secrets: bool = False
    with_needs: bool = False
    instead: bool = False
    """The files become as the lane has them, in place of what was accepted there from other lanes."""
    ours: bool = False
    """The hunks in conflict are rejected, and the others go in."""
    skip_conflicts: bool = False
    """The hunks in conflict stay open, and the others go in."""
    skip_check: bool = False

    def __post_init__(self) -> None:
        selection = self.selection
        if self.theirs + self.ours + self.skip_conflicts > 1:
            raise UsageError("A conflict is settled in one way: take the lane's side, keep yours, or skip it.")
        names_hunks = selection.hunks or selection.agreed or selection.without_unneeded
        if self.instead and (selection.lane is None or names_hunks):
            raise UsageError("To take files in place of what you accepted, name one lane, and files but no hunks.")

    @property
    def passes_conflicts(self) -> bool:
        return self.ours or self.skip_conflicts


@dataclass(frozen=True)
class Chosen:
    """The hunks that a selection means, and how the user named them."""

    lane: str | None
    placed: list[Placed]
    by_id: set[str]
    by_file: set[str]
    """Named by their own file, and not by a folder."""
    agreed: set[str]
    """Chosen only because most lanes propose them."""
    left_out: Sequence[Placed] = ()
    """The lane's other hunks, which no test needs."""


def choose(context: Context, run: Run, selection: HunkSelection, placement: Placement) -> Chosen:
    if selection.unneeded or selection.without_unneeded:
        return _by_findings(context, run, selection, placement)
    offers = placement.offers
    lane = None if selection.lane is None else run.lane(selection.lane).id
    check_collected(run, lane)
    ids = {offer.hunk.id for offer in offers if offer.lanes}
    named = {name if name in ids else find_offer(run, offers, name).hunk.id for name in selection.hunks}
    agreed = _agreed(run, offers) if selection.agreed else set()
    placed = placement.place(lane, only=named if named and not (selection.files or selection.agreed) else None)
    by_id = set() if selection.swept else named
    if missing := by_id - {each.id for each in placed}:
        raise UsageError(f"Lane {lane} does not propose hunk {min(missing)}. Leave the lane out.")
    wanted, by_file = set(named), set[str]()
    for name in selection.files:
        path, found = in_file(context, run, name, placed, lane)
        wanted.update(each.id for each in found)
        by_file.update(each.id for each in found if path in _names(each))
    placed = [each for each in placed if selection.is_everything or each.id in wanted or each.id in agreed]
    return Chosen(lane, placed, by_id, by_file, agreed - wanted)


def _by_findings(context: Context, run: Run, selection: HunkSelection, placement: Placement) -> Chosen:
    lane, findings = found_for(context, run, selection.lane)
    placed, marked = placement.place(lane), set(findings.having("unneeded"))
    unneeded, others = [each for each in placed if each.id in marked], [it for it in placed if it.id not in marked]
    if selection.unneeded:
        return Chosen(lane, unneeded, set(), set(), set())
    return Chosen(lane, others, set(), set(), set(), left_out=unneeded)


def reverts_yours(placed: Placed) -> bool:
    return "reverts-yours" in placed.offer.hunk.flags


def where(placed: Placed) -> str:
    return shown_path(placed.path) + (f":{placed.start + 1}" if placed.offer.hunk.kind == "lines" else "")


def check_one_solution(context: Context, run: Run, placed: Sequence[Placed]) -> None:
    """`placed` are hunks that would go in together with no lane named.

    Lanes are rivals even where their lines do not meet: if A adds a tax on line 2 and B on line 4, both add it twice.
    A referee's tests go with any lane.
    """
    placed = [each for each in placed if not run.is_a_referees(each.offer)]
    open_ids = defaultdict(set)
    for each in placed:
        for lane in each.offer.lanes:
            if each.is_open and not each.offer.is_rejected(lane) and lane not in run.referees:
                open_ids[lane].add(each.id)
    solutions = defaultdict(list)
    for lane in (each.id for each in run.lanes if each.id in open_ids):
        solutions[frozenset(open_ids[lane])].append(lane)
    taken = [each.offer for each in placed if each.state == "accepted"]
    if len(solutions) > 1:
        problem = f"lanes {', '.join(sorted(open_ids))} differ here, and each is a solution of its own"
    elif not solutions:
        return
    elif not any(all(lane in offer.lanes for offer in taken) for lane in open_ids):
        problem = "what is left is a rival of the work that you have accepted"
    elif len(run.lanes) > 1 and all(run.lane(lane).state not in ("done", "checking") for lane in open_ids):
        problem = "no lane that changed this ended well"
    else:
        return
    raise _which_lane(context, run, problem, solutions)


def _which_lane(context: Context, run: Run, problem: str, solutions: dict[frozenset[str], list[str]]) -> FanlaneError:
    from fanlane.service.review.comparing import ranking

    ranked = ranking(context, run)
    order = [each.id for each in ranked.order]
    best = {min(lanes, key=order.index): len(ids) for ids, lanes in solutions.items()}
    ways = []
    for lane in [run.lane(name) for name in order if name in best][:_MOST_OFFERED]:
        is_failing = lane.check is not None and lane.check.state == "failed"
        standing = (
            "the pick" if lane.id == ranked.pick else "fails tests" if is_failing else lane.state.replace("_", " ")
        )
        title = f"Take lane {lane.id} ({standing}, {counted(best[lane.id], 'hunk')})"
        ways.append(again(title, lane=lane.id, offered_for=stage(run, lane.id, with_work=True)))
    return FanlaneError(f"Nothing was written: {problem}. Choose a lane.", *ways)


def find_offer(run: Run, offers: Iterable[Offer], name: str) -> Offer:
    """By its id, or by enough of its start."""
    start = name.lower()
    found = [offer for offer in offers if offer.lanes and offer.hunk.id.startswith(start)]
    if len(found) == 1 and len(start) >= _SHORTEST_ID:
        return found[0]
    problem = "is too short to name one hunk of" if found else "is no hunk of"
    raise UsageError(f"'{one_line(name, 40)}' {problem} run {run.id}.", _listing(run))


def _agreed(run: Run, offers: Sequence[Offer]) -> set[str]:
    from fanlane.compare.agreement import majority

    voters = run.independent([lane.id for lane in run.lanes if lane.state == "done" and lane.files])
    # Without their accepts: one that an editor has undone since is on offer again.
    return {offer.hunk.id for offer in majority((replace(each, accepted=None) for each in offers), voters)}


def in_file(
    context: Context, run: Run, name: str, placed: Sequence[Placed], lane: str | None = None
) -> tuple[str, list[Placed]]:
    """`name` is a file or a folder, from the current folder or else from the project's root. `placed` are `lane`'s."""
    if not name:
        raise UsageError("The name of the file is empty. Give a file or a folder, or leave it out.")
    for base in (context.cwd, run.root):
        path = Path(os.path.normpath(base / name))
        for spelled in (path, path.parent.resolve() / path.name):
            if spelled.is_relative_to(run.root):
                relative = str(spelled.relative_to(run.root))
                if found := [each for each in placed if _is_under(each, relative)]:
                    return relative, found
    for each in placed:
        hunk = each.offer.hunk
        if isinstance(hunk, FileHunk) and any(change.path == name for change in hunk.changes):
            raise UsageError(f"{shown_path(name)} is one of {hunk.summary}, which go together as hunk {hunk.id}.")
    path = Path(name)
    shown = shown_path(str(path.relative_to(run.root)) if path.is_relative_to(run.root) else name)
    who = f"Lane {lane} does not change" if lane else f"No lane of run {run.id} changes"
    raise UsageError(f"{who} {shown}.", _listing(run))


def _listing(run: Run) -> NextStep:
    return instead("See the hunks", "review", run=run.id)


def _names(placed: Placed) -> set[str]:
    names = {placed.path, placed.offer.hunk.path, origin(placed.offer.hunk)}
    return {spelled for name in names for spelled in (name, shown_path(name))}


def _is_under(placed: Placed, path: str) -> bool:
    return path == "." or any(f"{name}/".startswith(f"{path}/") for name in _names(placed))
