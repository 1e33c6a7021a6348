"""Links hunks that are only whole together. A diff has no context, so a `try:` and its `except` can be two hunks.

The lines between two hunks are in both versions. If they are nested differently in the two, the hunk above has opened
or closed something, and the work is not done until the versions agree again.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from fanlane.links.files import File
from fanlane.links.graph import Link
from fanlane.links.outline import FUNCTION, Edge

type Nesting = Sequence[Edge]
"""What is open at a place, the outermost first."""


class _Place(NamedTuple):
    old: Nesting
    new: Nesting

    @property
    def difference(self) -> dict[tuple[str, str], int]:
        counts = Counter((each.pair, each.role) for each in self.new)
        counts.subtract((each.pair, each.role) for each in self.old)
        return {kind: count for kind, count in counts.items() if count}

    @property
    def is_alike_inside(self) -> bool:
        return [(it.pair, it.role) for it in self.old[-1:]] == [(it.pair, it.role) for it in self.new[-1:]]


def halves(new: File) -> Iterator[Link]:
    if len(new.hunks) < 2 or new.language is None:
        return
    places = [_Place(*both) for both in zip(_nestings(new.twin), _nestings(new), strict=True)]
    parts, inside = list[str](), list[str]()
    for index, hunk in enumerate(new.hunks):
        start, end, *following = places[2 * index : 2 * index + 3]
        yield from (Link(hunk, opener) for opener in _other_openers(new, start))
        # A hunk that is merely inside needs the others. They need it only if it is written for its new surroundings.
        is_part = start.difference != end.difference or new.language.is_indented or not start.is_alike_inside
        (parts if is_part else inside).append(hunk)
        if not (end.difference and following and following[0].difference):
            for one, other in pairwise(parts):
                yield from (Link(one, other), Link(other, one))
            yield from (Link(each, part) for each in inside for part in parts[:1])
            parts, inside = [], []


def _nestings(file: File) -> Iterator[Nesting]:
    """At the start and at the end of each hunk."""
    edges, stack = sorted(file.outline.nesting, reverse=True), list[Edge]()
    for place in (each for span in zip(file.starts, file.ends, strict=True) for each in span):
        while edges and edges[-1].place < place:
            edge = edges.pop()
            if not edge.closes:
                # A function that another hunk opens is another function, though a diff has matched some of its lines.
                stack.append(edge._replace(role=file.hunk_at(edge.place) or "") if edge.pair == FUNCTION else edge)
                continue
            for depth in reversed(range(len(stack))):
                if stack[depth].pair == edge.pair:
                    del stack[depth]
                    break
        yield tuple(stack)


def _other_openers(new: File, place: _Place) -> Iterator[str]:
    """A diff may match a line of one class or block with a like line of another. These hunks make it the other."""
    for before, after in zip(place.old, place.new, strict=False):
        openers = new.twin.hunk_at(before.place), new.hunk_at(after.place)
        if (before.pair, before.role) == (after.pair, after.role) and openers[0] != openers[1]:
            yield from filter(None, openers)
