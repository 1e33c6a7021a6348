"""What hunks need of each other, given what is accepted. Nothing here does I/O.

Lanes A and B make the same call to `tidy`. A imports it and B defines it, so either of those meets the call's need,
and taking both would mix two solutions.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

from fanlane.model.hunk import Offer
from fanlane.model.links import Links, Need
from fanlane.review.place import Placed

type _IsIn = Callable[[str], bool]


@dataclass(frozen=True, slots=True)
class Needed:
    hunk: str
    names: tuple[str, ...]
    lane: str
    by: str
    """The first hunk that was found to need it."""


@dataclass(frozen=True, slots=True)
class Unmet:
    """An accepted hunk whose need is not accepted."""

    needing: Placed
    needed: Placed
    lane: str
    names: tuple[str, ...]


class RivalNeeds(Exception):
    """Lanes meet the needs of a shared hunk in different ways, and nothing says which the user wants."""

    def __init__(self, hunk: str, by_lane: Mapping[str, Sequence[Needed]]) -> None:
        super().__init__(hunk)
        self.hunk, self.by_lane = hunk, by_lane


def with_needs(
    links: Links, offers: Sequence[Offer], ids: Iterable[str], lane: str | None = None, accepted: Container[str] = ()
) -> list[Needed]:
    """What has to come along with `ids`, the nearest first. Without a lane, it may raise `RivalNeeds`."""
    graph, chosen, found = _Graph(links, offers), dict.fromkeys(ids), dict[str, Needed]()
    walked = defaultdict[str, set[str]](set)

    def is_in(hunk: str) -> bool:
        return hunk in chosen or hunk in found or hunk in accepted

    # A hunk of one lane comes first, since its needs may be all that a shared one lacks.
    for hunk in sorted(filter(graph.has_needs, chosen), key=lambda hunk: len(graph.offers[hunk].lanes)):
        lanes = [lane] if lane in graph.offers[hunk].lanes and lane else graph.lanes_to_follow(hunk, is_in)
        ways = {each: graph.walk(hunk, each, is_in, walked[each]) for each in lanes}
        best = _likeliest(graph, hunk, {each: way for each, (way, _) in ways.items()}, [*chosen, *found], accepted)
        found |= {each.hunk: each for each in ways[best][0]}
        walked[best] |= ways[best][1]
    return list(found.values())


def _likeliest(
    graph: "_Graph", hunk: str, ways: Mapping[str, Sequence[Needed]], beside: Sequence[str], accepted: Container[str]
) -> str:
    """The lane to follow. `beside` are the hunks that go in with this one."""
    lanes = [lane for lane, way in ways.items() if not way] or list(ways)
    if len(lanes) == 1 or not ways[lanes[0]]:
        return lanes[0]
    lanes = _narrowed(lanes, (graph.offers[each] for each in beside))
    lanes = [it for it in lanes if not any(graph.offers[each.hunk].is_rejected(it) for each in ways[it])] or lanes
    lanes = _narrowed(lanes, (each for each in _newest_first(graph.offers.values()) if each.hunk.id in accepted))
    different = {frozenset(each.hunk for each in ways[lane]): lane for lane in reversed(lanes)}
    if len(different) > 1:
        raise RivalNeeds(hunk, {lane: ways[lane] for lane in lanes if lane in different.values()})
    return lanes[0]


def unmet(links: Links, placed: Iterable[Placed]) -> list[Unmet]:
    """`placed` are the hunks of every lane. A shared hunk is held to the lane that the user has been taking."""
    if not any(links.needs.values()):
        return []
    by_id = {each.id: each for each in placed}
    accepted = {name: each.offer for name, each in by_id.items() if each.state == "accepted"}
    graph, found = _Graph(links, [each.offer for each in by_id.values()]), list[Unmet]()
    is_in, newest = accepted.__contains__, _newest_first(accepted.values())
    for hunk in filter(graph.has_needs, accepted):
        missing = {lane: graph.missing(hunk, lane, is_in) for lane in graph.lanes_to_follow(hunk, is_in)}
        if all(missing.values()):
            lanes = [it for it in missing if not any(by_id[each.hunk].state == "rejected" for each in missing[it])]
            lane = _narrowed(lanes or list(missing), newest)[0]
            found += (Unmet(by_id[hunk], by_id[each.hunk], lane, each.names) for each in missing[lane])
    return found


def cannot_stand(
    links: Links, offers: Sequence[Offer], ids: Collection[str], accepted: Collection[str], lane: str | None = None
) -> dict[str, Needed]:
    """Those of `ids` that need, at any remove, a hunk that is neither among them nor accepted. Each has its need."""
    graph, standing, fallen = _Graph(links, offers), {*ids, *accepted}, dict[str, Needed]()
    waiting = [hunk for hunk in dict.fromkeys((*ids, *accepted)) if graph.has_needs(hunk)]
    while True:
        before = len(fallen)
        for hunk in (hunk for hunk in waiting if hunk in standing):
            lanes = [lane] if lane in graph.offers[hunk].lanes and lane else graph.informed_lanes(hunk)
            missing = {each: graph.missing(hunk, each, standing.__contains__) for each in lanes}
            if all(missing.values()):
                need = missing[lanes[0]][0]
                fallen[hunk] = Needed(need.hunk, need.names, lanes[0], hunk)
                standing.remove(hunk)
        if len(fallen) == before:
            return {hunk: fallen[hunk] for hunk in ids if hunk in fallen}


def needing(
    links: Links, offers: Sequence[Offer], ids: Container[str], accepted: Container[str]
) -> dict[str, list[Need]]:
    """The hunks that directly need one of `ids`, and have nothing accepted that does as well."""
    graph, found = _Graph(links, offers), dict[str, list[Need]]()
    for lane, hunks in links.needs.items():
        for hunk, needs in hunks.items():
            if hunk in graph.offers and any(each.hunk in ids for each in needs):
                missing = graph.missing(hunk, lane, accepted.__contains__)
                found.setdefault(hunk, []).extend(each for each in missing if each.hunk in ids)
    return {hunk: list(dict.fromkeys(needs)) for hunk, needs in found.items() if needs}


def lane_taken(offers: Sequence[Offer]) -> str | None:
    """The lane that the user has been taking, by the latest accepts. None while those fit several lanes."""
    newest = [each for each in _newest_first(offers) if each.lanes]
    lanes = _narrowed(newest[0].lanes, newest) if newest else ()
    return lanes[0] if len(lanes) == 1 else None


def _newest_first(offers: Iterable[Offer]) -> list[Offer]:
    return sorted((each for each in offers if each.accepted is not None), key=attrgetter("accepted"), reverse=True)


def _narrowed(lanes: Sequence[str], offers: Iterable[Offer]) -> list[str]:
    """Those of `lanes` that propose the offers. An earlier offer counts for more than all later ones."""
    left = list(lanes)
    for offer in offers:
        if len(left) == 1:
            break
        left = [lane for lane in left if lane in offer.lanes] or left
    return left


class _Graph:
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

    def lanes_to_follow(self, hunk: str, is_in: _IsIn) -> list[str]:
        """A lane that is taken whole lacks nothing, whatever another lane says of its hunks."""
        informed = self.informed_lanes(hunk)
        return informed + [it for it in self.offers[hunk].lanes if it not in informed and self._whole(it, is_in)]

    def _whole(self, lane: str, is_in: _IsIn) -> bool:
        if lane not in self._is_whole:
            own = (each.hunk for each in self.offers.values() if lane in each.lanes)
            self._is_whole[lane] = all(is_in(hunk.id) for hunk in own if "reverts-yours" not in hunk.flags)
        return self._is_whole[lane]

    def missing(self, hunk: str, lane: str, is_in: _IsIn) -> list[Need]:
        needs = (need for need in self._links.of(hunk, lane) if need.hunk in self.offers and not is_in(need.hunk))
        return [need for need in needs if not self._is_given(need, hunk, lane, is_in)]

    def walk(self, start: str, lane: str, is_in: _IsIn, walked: Container[str]) -> tuple[list[Needed], set[str]]:
        """What is missing, and the hunks on the way. It goes on through accepted ones, which may lack something too."""
        found, seen, waiting = list[Needed](), {start}, deque([start])
        while waiting:
            hunk = waiting.popleft()
            missing = self.missing(hunk, lane, is_in)
            for need in self._links.of(hunk, lane):
                if need.hunk not in seen and need.hunk not in walked and (need in missing or is_in(need.hunk)):
                    seen.add(need.hunk)
                    waiting.append(need.hunk)
                    found += [Needed(need.hunk, need.names, lane, hunk)] * (need in missing)
        return found, seen

    def _is_given(self, need: Need, hunk: str, lane: str, is_in: _IsIn) -> bool:
        """Whether other lanes' hunks give those names: in the same file, or as what this hunk needs in their lane."""
        path = self.offers[need.hunk].hunk.path
        elsewhere = [each for other in self.offers[hunk].lanes if other != lane for each in self._links.of(hunk, other)]

        def is_given(name: str) -> bool:
            givers = [*self._givers.get((path, name), ()), *(each.hunk for each in elsewhere if name in each.names)]
            return any(each in self.offers and lane not in self.offers[each].lanes and is_in(each) for each in givers)

        return bool(need.names) and all(map(is_given, need.names))

    @cached_property
    def _givers(self) -> Mapping[tuple[str, str], set[str]]:
        """By file and name, the hunks that are known to define or import it."""
        found = defaultdict(set)
        for need in {need for hunks in self._links.needs.values() for needs in hunks.values() for need in needs}:
            for name in need.names if need.hunk in self.offers else ():
                found[self.offers[need.hunk].hunk.path, name].add(need.hunk)
        return found
