"""From where the user looks at a run's hunks: which ones they see, in which order, and under which numbers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from fanlane.model.hunk import Hunk, LinesHunk, Offer
from fanlane.model.links import Links, Need
from fanlane.model.unneeded import Finding
from fanlane.review.place import Placed, origin


@dataclass(frozen=True)
class Viewpoint:
    lane: str | None = None
    """Without one, every lane's hunks are shown."""
    alternatives: bool = False
    taken: str | None = None
    """The lane that the user has been taking."""
    links: Links = field(default_factory=Links)
    hunks: Mapping[str, Hunk] = field(default_factory=dict)
    """All of the run's, by id."""
    numbers: Mapping[str, int] = field(default_factory=dict)
    total: int = 0
    new: frozenset[str] = frozenset()
    """The hunks that lanes have made since the user last looked."""
    findings: Mapping[str, tuple[str, Finding]] = field(default_factory=dict)
    """By hunk, what came of leaving it out, after the lane that it was left out of."""

    @property
    def shows_all(self) -> bool:
        return self.lane is None or self.alternatives

    def shows(self, placed: Placed) -> bool:
        offer = placed.offer
        return placed.is_open and (self.shows_all or (self.lane in offer.lanes and not offer.is_rejected(self.lane)))

    def needs(self, offer: Offer) -> list[Need]:
        """Those of the lane in view, or else of all its lanes."""
        names = dict[str, dict[str, None]]()
        for lane in (self.lane,) if self.lane and self.lane in offer.lanes else offer.lanes:
            for need in self.links.of(offer.hunk.id, lane):
                names.setdefault(need.hunk, {}).update(dict.fromkeys(need.names))
        return [Need(hunk, tuple(given)) for hunk, given in names.items()]

    def likelihood(self, placed: Placed) -> tuple[bool, bool, int, int, tuple[str, ...]]:
        """Sorts alternatives, the likeliest first."""
        lanes = placed.offer.lanes
        return self.taken not in lanes, self.lane not in lanes, -len(lanes), len(lanes[0]), lanes

    def numbered(self, files: Iterable[Sequence[Placed]]) -> dict[str, int]:
        """Counts the places of open and decided hunks in the snapshot's order, which no decision or typing changes."""
        counted = (sorted((each for each in placed if self._counts(each.offer)), key=_in_snapshot) for placed in files)
        found = sorted((place for placed in counted for place in places(placed)), key=lambda it: _in_snapshot(it[0]))
        return {each.id: number for number, place in enumerate(found, 1) for each in place}

    def _counts(self, offer: Offer) -> bool:
        return bool(offer.lanes) if self.shows_all else self.lane in offer.lanes


def places(placed: Sequence[Placed]) -> Iterator[list[Placed]]:
    """Puts each hunk with its rivals, and with theirs, where the first of them stands."""
    waiting = {each.id: each for each in placed}
    for first in placed:
        if waiting.pop(first.id, None):
            place = [first]
            for member in place:
                place += filter(None, (waiting.pop(rival, None) for rival in member.rivals))
            yield place


def _in_snapshot(placed: Placed) -> tuple[str, int, int]:
    hunk = placed.offer.hunk
    return (hunk.path, hunk.start, hunk.end) if isinstance(hunk, LinesHunk) else (origin(hunk), -1, -1)
