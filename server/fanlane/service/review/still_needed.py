"""What a decision leaves undefined: the hunks that accepted ones still need."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from fanlane.model.files import Entry
from fanlane.model.hunk import Offer
from fanlane.model.links import Links
from fanlane.model.run import Run
from fanlane.review.draft import Draft
from fanlane.review.place import Placed, Placement
from fanlane.service.context import Context
from fanlane.service.review import needs
from fanlane.service.review.intents import Writing
from fanlane.service.review.lacking import lacking_use
from fanlane.service.review.links import links
from fanlane.service.review.need_graph import Needed

_NEWEST = 1 << 62


@dataclass(frozen=True)
class Lack:
    """One way to meet the needs. Where lanes differ in that, each has its own."""

    hunks: Sequence[tuple[Placed, Needed]]
    """The nearest first."""

    @property
    def lanes(self) -> list[str]:
        return sorted({needed.lane for _, needed in self.hunks})

    @property
    def direct(self) -> list[str]:
        """The others come with these."""
        ids = {placed.id for placed, _ in self.hunks}
        return [placed.id for placed, needed in self.hunks if needed.by not in ids]


class InProject:
    """The ids of the hunks that are in the project. Only the files that are asked about are placed."""

    def __init__(self, placement: Placement) -> None:
        self._placement, self._placed = placement, dict[str, Placed]()
        self._groups = {offer.hunk.id: group for group in placement.groups.values() for offer in group if offer.lanes}

    def __contains__(self, hunk: object) -> bool:
        return isinstance(hunk, str) and hunk in self._groups and needs.is_in_project(self.placed(hunk))

    def placed(self, hunk: str) -> Placed:
        if hunk not in self._placed:
            ids = {offer.hunk.id for offer in self._groups[hunk]}
            self._placed |= {each.id: each for each in self._placement.place(only=ids)}
        return self._placed[hunk]

    def around(self, *hunks: str) -> list[Placed]:
        """All the hunks of their files."""
        ids = dict.fromkeys(offer.hunk.id for hunk in hunks for offer in self._groups[hunk] if offer.lanes)
        return list(map(self.placed, ids))


def after_accept(
    context: Context, run: Run, offers: Sequence[Offer], writing: Writing, lane: str | None
) -> tuple[Lack, ...]:
    """`offers` are from before the accept, which may be a dry run."""
    entry = writing.accept
    if not (entry.taken or entry.displaced) or not any((found := links(context, run, offers)).needs.values()):
        return ()
    numbers: Mapping[str, int | None] = dict.fromkeys(entry.displaced) | dict.fromkeys(entry.taken, _NEWEST)
    after = [replace(each, accepted=numbers[each.hunk.id]) if each.hunk.id in numbers else each for each in offers]
    return _lacks(found, Placement(after, writing.draft), entry.taken, entry.displaced, lane)


def after_writing(context: Context, writing: Writing) -> tuple[Lack, ...]:
    """For an undo or any other write, once it is carried out."""
    entry = writing.accept
    if (run := context.store.runs.get(entry.run)) is None:
        return ()
    offers = context.store.hunks.offers(run.id)
    if all(each.accepted is None for each in offers):
        return ()
    placement = Placement(offers, Draft(_Written(writing.draft), context.home.objects(run.id)))
    came, gone = (entry.taken, entry.displaced) if writing.undoes is None else (entry.displaced, entry.taken)
    return _lacks(links(context, run, offers), placement, came, gone, None)


def _lacks(
    found: Links, placement: Placement, came: Collection[str], gone: Collection[str], lane: str | None
) -> tuple[Lack, ...]:
    offers, present = placement.offers, InProject(placement)
    left = [hunk for hunk in needs.needing(found, offers, set(gone), present) if hunk in present] if gone else []
    try:
        # The lane was named for what came. It says nothing of the hunks that have lost a need.
        ways = [needs.with_needs(found, offers, [*came, *left], None if left else lane, present)]
    except needs.RivalNeeds as rivals:
        ways = [needs.with_needs(found, offers, [*came, *left], each, present) for each in rivals.by_lane]
    ways = [_not_seen_to(found, placement, present, way) for way in ways]
    return tuple(Lack([(present.placed(each.hunk), each) for each in way]) for way in ways if way)


def _not_seen_to(found: Links, placement: Placement, present: InProject, way: list[Needed]) -> list[Needed]:
    """Without what the user has written themselves, and what only that needs."""

    def is_lacking(need: Needed) -> bool:
        unmet = needs.Unmet(present.placed(need.by), present.placed(need.hunk), need.lane, need.names)
        return lacking_use(unmet, placement.draft, present.around(need.by, need.hunk)) is not None

    direct = [each for each in way if each.by in present]
    left = list(filter(is_lacking, direct))
    if len(left) == len(direct):
        return way
    return left and [*left, *needs.with_needs(found, placement.offers, [it.hunk for it in left], left[0].lane, present)]


@dataclass(frozen=True)
class _Written:
    """The files as a draft leaves them."""

    draft: Draft

    def entry(self, path: str) -> Entry | None:
        return self.draft.entry(path)

    def read(self, path: str) -> bytes | None:
        return self.draft.text(path)
