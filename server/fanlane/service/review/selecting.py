"""Which hunks an accept takes: the chosen ones, with what they need, less what cannot go in."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from fanlane.model.errors import FanlaneError, again
from fanlane.model.hunk import Offer
from fanlane.model.links import Links
from fanlane.model.run import Run
from fanlane.model.text import counted, first_paths, one_line
from fanlane.review.place import Placed, Placement
from fanlane.review.take_out import TakenOut
from fanlane.service.confirming import fingerprint, stage
from fanlane.service.context import Context
from fanlane.service.review import needs
from fanlane.service.review.choosing import Accepting, Chosen, check_one_solution, choose, reverts_yours, where
from fanlane.service.review.links import links
from fanlane.service.review.listing import check_ended
from fanlane.service.review.need_graph import Needed
from fanlane.service.review.replacing import make_way
from fanlane.service.review.still_needed import InProject

_LISTED = 8


@dataclass(frozen=True)
class Selected:
    run: str
    lane: str | None
    placement: Placement
    """Its draft is already without the hunks that are `taken_out`."""
    wanted: Sequence[Placed]
    taken_out: TakenOut
    passed: Sequence[Placed]
    """The conflicts that the user said to pass over."""
    notes: Sequence[str]
    """What comes along, what is left out, and why."""

    @property
    def blocked(self) -> list[Placed]:
        return [each for each in (*self.taken_out.edited, *self.wanted) if each.reason]

    @cached_property
    def fingerprint(self) -> str:
        hunks = [(each.id, each.old_text if each.reason else "") for each in (*self.wanted, *self.taken_out.edited)]
        return fingerprint(self.run, hunks, *self.taken_out.hunks)


def select(context: Context, run: Run, asked: Accepting, placement: Placement) -> Selected:
    selection, taken_out = asked.selection, TakenOut()
    is_live_only = all(lane.is_at_work and lane.id not in run.tallies for lane in run.chosen(selection.lane))
    if is_live_only or not (selection.hunks or selection.files or selection.without_unneeded):
        check_ended(run, selection.lane and run.lane(selection.lane).id)
    if asked.instead:
        placement, chosen, taken_out = make_way(context, run, asked, placement)
    else:
        chosen = choose(context, run, selection, placement)
    wanted, held = _wanted(context, run, chosen)
    notes, passed = list[str](), [each for each in wanted if each.reason and asked.passes_conflicts]
    wanted = [each for each in wanted if not (each.reason and asked.passes_conflicts)]
    if asked.with_needs or chosen.agreed:
        needing = _Needing(run, asked, chosen, placement, links(context, run, placement.offers))
        wanted = needing.with_needs(wanted, passed, held) if asked.with_needs else needing.that_stand(wanted)
        notes += needing.notes
    notes += _passed_over(asked, passed, held)
    if left_open := [each for each in chosen.left_out if each.is_open]:
        notes.append(f"Left open: {counted(len(left_open), 'hunk')} that no test needs, in {_paths(left_open)}.")
    if taken := [each for each in chosen.left_out if each.state == "accepted"]:
        notes.append(f"Accepted earlier, and still in: {counted(len(taken), 'hunk')} that no test needs.")
    return Selected(run.id, chosen.lane, placement, wanted, taken_out, passed, notes)


def _wanted(context: Context, run: Run, chosen: Chosen) -> tuple[list[Placed], list[Placed]]:
    """The hunks that go in, and those that are held back as they would take out the user's own work."""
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


class _Needing:
    """Holds a choice of hunks to their needs, and keeps notes of what that changes."""

    def __init__(self, run: Run, asked: Accepting, chosen: Chosen, placement: Placement, found: Links) -> None:
        self._run, self._asked, self._chosen, self._links = run, asked, chosen, found
        self._placement, self._present = placement, InProject(placement)
        self.notes: list[str] = []

    def with_needs(self, wanted: list[Placed], passed: list[Placed], held: list[Placed]) -> list[Placed]:
        """Adds to `passed` and `held` the needs that cannot go in. A rejected one can: the user has asked for it."""
        along = self._needed(wanted)
        if self._asked.passes_conflicts and (passed or any(each.reason for each in along)):
            passed += [each for each in along if each.reason and each not in passed]
            clear = [each for each in (*wanted, *along) if not each.reason]
            wanted = self._without(wanted, self._cannot_stand(clear, self._chosen.lane), "cannot go in")
            along = [each for each in self._needed(wanted) if not each.reason]
        held += filter(reverts_yours, along)
        along = [each for each in along if not reverts_yours(each)]
        if along and wanted:
            self.notes.append(f"Of these, {len(along):,} came along as needed, in {_paths(along)}.")
        if lifted := [each.id for each in along if each.state == "rejected"]:
            self.notes.append(f"You had rejected {counted(len(lifted), 'needed hunk')}: {first_paths(lifted)}.")
        return [*wanted, *along]

    def that_stand(self, wanted: list[Placed]) -> list[Placed]:
        fallen = {name: need for name, need in self._cannot_stand(wanted, None).items() if name in self._chosen.agreed}
        return self._without(wanted, fallen, "does not go in")

    def _offers(self, wanted: Sequence[Placed]) -> list[Offer]:
        """A hunk that is partly in will be whole."""
        ids = {each.id for each in wanted if each.offer.adjustment}
        return [replace(each, adjustments=()) if each.hunk.id in ids else each for each in self._placement.offers]

    def _needed(self, wanted: Sequence[Placed]) -> list[Placed]:
        ids = [each.id for each in (*wanted, *(it for it in self._chosen.placed if it.state == "accepted"))]
        try:
            found = needs.with_needs(self._links, self._offers(wanted), ids, self._chosen.lane, self._present)
        except needs.RivalNeeds as rivals:
            raise self._which_lane(rivals) from None
        return [self._present.placed(each.hunk) for each in found]

    def _cannot_stand(self, wanted: Sequence[Placed], lane: str | None) -> dict[str, Needed]:
        present = [each.id for each in self._placement.place() if needs.is_in_project(each)]
        return needs.cannot_stand(self._links, self._offers(wanted), [each.id for each in wanted], present, lane)

    def _without(self, wanted: Sequence[Placed], fallen: Mapping[str, Needed], why: str) -> list[Placed]:
        if out := [each for each in wanted if each.id in fallen]:
            self.notes.append(f"Left out: {counted(len(out), 'hunk')} that cannot stand without others.")
            for each in out[:_LISTED]:
                need = fallen[each.id]
                names = f" for {one_line(', '.join(need.names), 60)}" * bool(need.names)
                self.notes.append(f"  {each.id}  {where(each)}: needs hunk {need.hunk}{names}, and that {why}")
            self.notes += [f"  and {len(out) - _LISTED:,} more"] * (len(out) > _LISTED)
        return [each for each in wanted if each.id not in fallen]

    def _which_lane(self, rivals: needs.RivalNeeds) -> FanlaneError:
        ways = []
        for lane, needed in list(rivals.by_lane.items())[:_LISTED]:
            along = [self._present.placed(each.hunk) for each in needed]
            title = f"Take it as lane {lane} has it (with {counted(len(along), 'hunk')} in {_paths(along)})"
            if all(lane in each.offer.lanes for each in self._chosen.placed):
                ways.append(again(title, lane=lane, offered_for=stage(self._run, lane, with_work=True)))
            else:
                ways.append(again(title, hunks=[*self._asked.selection.hunks, *(each.id for each in along)]))
        return FanlaneError(
            f"Nothing was written: lanes {', '.join(rivals.by_lane)} share hunk {rivals.hunk}, and each meets its "
            "needs in its own way. Choose a lane.",
            *ways,
        )


def _passed_over(asked: Accepting, passed: Sequence[Placed], held: Sequence[Placed]) -> Iterator[str]:
    if passed:
        what = f"{counted(len(passed), 'hunk')} in conflict, in {_paths(passed)}"
        yield f"Rejected, to keep your lines: {what}." if asked.ours else f"Left open: {what}."
    if held:
        yield (
            f"Left out: {counted(len(held), 'hunk')} that would only take back your own uncommitted work, in "
            f"{_paths(held)}. To take one, accept that hunk or its file."
        )


def _paths(placed: Sequence[Placed]) -> str:
    return first_paths(list(dict.fromkeys(each.path for each in placed)))
