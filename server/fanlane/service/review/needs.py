"""What hunks need of each other, given what is accepted. Nothing here does I/O.

Lanes A and B make the same call to `tidy`. A imports it and B defines it, so either of those meets the call's need,
and taking both would mix two solutions.
"""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from operator import attrgetter

from fanlane.model.hunk import Offer
from fanlane.model.links import Links, Need
from fanlane.review.place import Placed
from fanlane.service.review.need_graph import Needed, NeedGraph

type _Proposers = Iterable[tuple[str, ...]]
"""The lanes of each of some hunks."""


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
    graph, chosen, found = NeedGraph(links, offers), dict.fromkeys(ids), dict[str, Needed]()
    walked = defaultdict[str, set[str]](set)
    beside = dict.fromkeys(graph.offers[each].lanes for each in chosen if each in graph.offers)
    taken = cache(lambda: _proposers(each for each in offers if each.accepted and each.hunk.id in accepted))

    def is_in(hunk: str) -> bool:
        return hunk in chosen or hunk in found or hunk in accepted

    # A hunk of one lane comes first, since its needs may be all that a shared one lacks.
    for hunk in sorted(filter(graph.has_needs, chosen), key=lambda hunk: len(graph.offers[hunk].lanes)):
        ways, seen = dict[str, list[Needed]](), dict[str, set[str]]()
        for best in [lane] if lane and lane in graph.offers[hunk].lanes else graph.lanes_to_follow(hunk, is_in):
            ways[best], seen[best] = graph.walk(hunk, best, is_in, walked[best])
            if not ways[best]:
                break
        if ways[best] and len(ways) > 1:
            best, *rivals = _likeliest(graph, ways, beside, taken())
            if rivals and lane is None:
                raise RivalNeeds(hunk, {each: ways[each] for each in (best, *rivals)})
        found |= {each.hunk: each for each in ways[best]}
        beside |= dict.fromkeys(graph.offers[each.hunk].lanes for each in ways[best])
        walked[best] |= seen[best]
    return list(found.values())


def _likeliest(
    graph: NeedGraph, ways: Mapping[str, Sequence[Needed]], beside: _Proposers, taken: _Proposers
) -> list[str]:
    """The lane to follow, or one for each way that is as likely. `beside` are of the hunks that go in too."""
    lanes = _narrowed(list(ways), beside)
    lanes = [it for it in lanes if not any(graph.offers[each.hunk].is_rejected(it) for each in ways[it])] or lanes
    lanes = _narrowed(lanes, taken)
    different = {frozenset(each.hunk for each in ways[lane]): lane for lane in reversed(lanes)}
    return [lane for lane in lanes if lane in different.values()]


def is_in_project(placed: Placed) -> bool:
    """In any form, even in part."""
    return placed.state == "accepted" or placed.adjustment is not None


def unmet(links: Links, placed: Iterable[Placed]) -> list[Unmet]:
    """`placed` are the hunks of every lane. A shared hunk is held to the lane that the user has been taking."""
    if not any(links.needs.values()):
        return []
    by_id = {each.id: each for each in placed}
    accepted = {name: each.offer for name, each in by_id.items() if is_in_project(each)}
    graph, found = NeedGraph(links, [_as_placed(each) for each in by_id.values()]), list[Unmet]()
    is_in, newest = accepted.__contains__, _proposers(accepted.values())
    for hunk in filter(graph.has_needs, accepted):
        missing = {lane: graph.missing(hunk, lane, is_in) for lane in graph.lanes_to_follow(hunk, is_in)}
        if all(missing.values()):
            lanes = [it for it in missing if not any(by_id[each.hunk].state == "rejected" for each in missing[it])]
            lane = _narrowed(lanes or list(missing), newest)[0]
            found += (Unmet(by_id[hunk], by_id[each.hunk], lane, each.names) for each in missing[lane])
    return found


def _as_placed(placed: Placed) -> Offer:
    """The store does not know when an editor has undone an adjusted accept."""
    offer, form = placed.offer, placed.adjustment
    if offer.adjustment == form:
        return offer
    return replace(offer, accepted=form.accept, adjustments=(form,)) if form else replace(offer, adjustments=())


def cannot_stand(
    links: Links, offers: Sequence[Offer], ids: Collection[str], accepted: Collection[str], lane: str | None = None
) -> dict[str, Needed]:
    """Those of `ids` that need, at any remove, a hunk that is neither among them nor accepted. Each has its need."""
    graph, standing, fallen = NeedGraph(links, offers), {*ids, *accepted}, dict[str, Needed]()
    hunks = [hunk for hunk in dict.fromkeys((*ids, *accepted)) if graph.has_needs(hunk)]
    needed_by = defaultdict[str, list[str]](list)
    for hunk in hunks:
        for need in (need for each in graph.offers[hunk].lanes for need in links.of(hunk, each)):
            needed_by[need.hunk].append(hunk)
    # A hunk that falls may also have stood in for another lane's, so all are looked at until none falls.
    while True:
        before, waiting = len(fallen), hunks[::-1]
        while waiting:
            if (hunk := waiting.pop()) not in standing:
                continue
            lanes = [lane] if lane and lane in graph.offers[hunk].lanes else graph.informed_lanes(hunk)
            missing = {each: graph.missing(hunk, each, standing.__contains__) for each in lanes}
            if all(missing.values()):
                need = missing[lanes[0]][0]
                fallen[hunk] = Needed(need.hunk, need.names, lanes[0], hunk)
                standing.remove(hunk)
                waiting += needed_by[hunk]
        if len(fallen) == before:
            return {hunk: fallen[hunk] for hunk in ids if hunk in fallen}


def needing(
    links: Links, offers: Sequence[Offer], ids: Container[str], accepted: Container[str]
) -> dict[str, list[Need]]:
    """The hunks that directly need one of `ids`, and have nothing accepted that does as well."""
    graph, found = NeedGraph(links, offers), dict[str, list[Need]]()
    for lane, hunks in links.needs.items():
        for hunk, needs in hunks.items():
            if hunk in graph.offers and any(each.hunk in ids for each in needs):
                missing = graph.missing(hunk, lane, accepted.__contains__)
                found.setdefault(hunk, []).extend(each for each in missing if each.hunk in ids)
    return {hunk: list(dict.fromkeys(needs)) for hunk, needs in found.items() if needs}


def lane_taken(offers: Sequence[Offer], referees: frozenset[str] = frozenset()) -> str | None:
    """The lane that the user has been taking, by the latest accepts. None while those fit several lanes."""
    newest = [lanes for lanes in _proposers(offers) if not referees.issuperset(lanes)]
    lanes = _narrowed(newest[0], newest) if newest else ()
    return lanes[0] if len(lanes) == 1 else None


def _proposers(offers: Iterable[Offer]) -> list[tuple[str, ...]]:
    """The lanes of the accepted ones, the newest first and with no repeats."""
    accepted = (each for each in offers if each.accepted is not None and each.lanes)
    return list(dict.fromkeys(each.lanes for each in sorted(accepted, key=attrgetter("accepted"), reverse=True)))


def _narrowed(lanes: Sequence[str], proposers: _Proposers) -> list[str]:
    """Those of `lanes` that propose the hunks. An earlier hunk counts for more than all later ones."""
    left = list(lanes)
    for each in proposers:
        left = [lane for lane in left if lane in each] or left
    return left
