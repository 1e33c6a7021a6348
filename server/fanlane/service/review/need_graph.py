"""Whether one hunk's needs in one lane are met, which another lane's hunk can do too."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from fanlane.model.hunk import Hunk, LinesHunk, Offer
from fanlane.model.links import Links, Need

type IsIn = Callable[[str], bool]


@dataclass(frozen=True, slots=True)
class Needed:
    hunk: str
    names: tuple[str, ...]
    lane: str
    by: str
    """The first hunk that was found to need it."""


class NeedGraph:
    def __init__(self, links: Links, offers: Sequence[Offer]) -> None:
        self._links, self.offers = links, {offer.hunk.id: offer for offer in offers}
        self._is_whole: dict[str, bool] = {}

    def has_needs(self, hunk: str) -> bool:
        return hunk in self.offers and any(self._links.of(hunk, lane) for lane in self.offers[hunk].lanes)

    def informed_lanes(self, hunk: str) -> list[str]:
        """Without a lane that makes the same call and defines less: it has left a name undefined itself."""
        lanes = self.offers[hunk].lanes
        names = {lane: {name for need in self._links.of(hunk, lane) for name in need.names} for lane in lanes}
        return [lane for lane in lanes if not any(names[lane] < other for other in names.values())]

    def lanes_to_follow(self, hunk: str, is_in: IsIn) -> list[str]:
        """A lane that is taken whole lacks nothing, whatever another lane says of its hunks."""
        informed = self.informed_lanes(hunk)
        return informed + [it for it in self.offers[hunk].lanes if it not in informed and self._whole(it, is_in)]

    def _whole(self, lane: str, is_in: IsIn) -> bool:
        if lane not in self._is_whole:
            own = (each.hunk for each in self.offers.values() if lane in each.lanes)
            self._is_whole[lane] = all(is_in(hunk.id) for hunk in own if "reverts-yours" not in hunk.flags)
        return self._is_whole[lane]

    def missing(self, hunk: str, lane: str, is_in: IsIn, *, is_whole: bool = False) -> list[Need]:
        """A hunk that is in the project in another form needs only the names that this form has."""
        needs = [need for need in self._links.of(hunk, lane) if need.hunk in self.offers]
        if needs and (form := self.offers[hunk].adjustment) and not is_whole and is_in(hunk):
            own = self.offers[hunk].hunk
            names = {name for need in needs for name in need.names}
            dropped = {name for name in names if _uses(own, name) and not _is_named(name, form.text)}
            left = (need for need in needs if not (need.names and dropped.issuperset(need.names)))
            needs = [Need(need.hunk, tuple(name for name in need.names if name not in dropped)) for need in left]
        return [need for need in needs if not (self._is_met(need, is_in) or self._is_given(need, hunk, lane, is_in))]

    def _is_met(self, need: Need, is_in: IsIn) -> bool:
        """Of an edited hunk there is no more to take, so only one that is partly in can still lack a name."""
        form = self.offers[need.hunk].adjustment
        is_lacking = form and form.how == "lines" and not all(_is_named(name, form.text) for name in need.names)
        return is_in(need.hunk) and not is_lacking

    def walk(self, start: str, lane: str, is_in: IsIn, walked: Container[str]) -> tuple[list[Needed], set[str]]:
        """What is missing, and the hunks on the way. It goes on through accepted ones, which may lack something too."""
        found, seen, waiting = dict[str, Needed](), {start}, deque([start])
        while waiting:
            hunk = waiting.popleft()
            for need in self.missing(hunk, lane, is_in, is_whole=hunk in found):
                if need.hunk not in found:
                    found[need.hunk] = Needed(need.hunk, need.names, lane, hunk)
                    seen.add(need.hunk)
                    waiting.append(need.hunk)
            for name in (need.hunk for need in self._links.of(hunk, lane)):
                if name not in seen and name not in walked and name in self.offers and is_in(name):
                    seen.add(name)
                    waiting.append(name)
        return list(found.values()), seen

    def _is_given(self, need: Need, hunk: str, lane: str, is_in: IsIn) -> bool:
        """Whether other lanes' hunks do as well for each of its names. A need with no name has the name ""."""
        needing, needed = self.offers[hunk], self.offers[need.hunk].hunk

        def is_met_in(other: str, name: str) -> bool:
            theirs = [each.hunk for each in self._links.of(hunk, other) if name in (each.names or ("",))]
            return bool(theirs) and all(map(is_in, theirs))

        def is_in_same_file(name: str) -> bool:
            givers = (self.offers[each] for each in self._givers.get((needed.path, name), ()))
            found = [each.hunk for each in givers if lane not in each.lanes and is_in(each.hunk.id)]
            # What removes a name needs each of its uses gone, and only a hunk at the same place does that.
            return bool(found) and (_uses(needing.hunk, name) or any(_overlap(needed, each) for each in found))

        return all(
            any(is_met_in(other, name) for other in needing.lanes if other != lane) or is_in_same_file(name)
            for name in need.names or ("",)
        )

    @cached_property
    def _givers(self) -> Mapping[tuple[str, str], set[str]]:
        """By file and name, the hunks that are known to define or import it."""
        found = defaultdict(set)
        for need in {need for hunks in self._links.needs.values() for needs in hunks.values() for need in needs}:
            for name in need.names if need.hunk in self.offers else ():
                found[self.offers[need.hunk].hunk.path, name].add(need.hunk)
        return found


def _uses(hunk: Hunk, name: str) -> bool:
    return _is_named(name, hunk.text) if isinstance(hunk, LinesHunk) else hunk.action != "delete"


def _overlap(one: Hunk, other: Hunk) -> bool:
    if isinstance(one, LinesHunk) and isinstance(other, LinesHunk):
        return one.start < other.end and other.start < one.end
    return True


def _is_named(name: str, text: str) -> bool:
    return re.search(rf"(?<![\w$]){re.escape(name)}(?![\w$])", text) is not None
