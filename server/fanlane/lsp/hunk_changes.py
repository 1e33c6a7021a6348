"""A file's hunks for a plugin: as changes to what it has, or as a list that is cheap enough to send again."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from fanlane.protocol import wire
from fanlane.views.hunks import ShownHunk

MOST_HUNKS = 500
"""Of one file, for a client that has to be sent all of them whenever one moves."""
_MOST_CHARACTERS = 250_000
_MOVING = {"start", "end", "place"}
_content = attrgetter(*wire.Hunk.model_fields.keys() - _MOVING)
_drawn = attrgetter(*wire.InlineHunk.model_fields.keys() - _MOVING)


@dataclass
class _Splice:
    first: int = 0
    count: int = 0
    lines: int = 0
    places: int = 0
    hunks: list[wire.InlineHunk] = field(default_factory=list)


def splices(before: Sequence[ShownHunk], now: Sequence[ShownHunk]) -> list[wire.Splice]:
    indexes = {hunk.look.id: index for index, hunk in enumerate(before)}
    found = list[_Splice]()
    for hunk in now:
        index = indexes.get(hunk.look.id)
        if index is None or not _looks_the_same(before[index], hunk):
            found = found or [_Splice()]
            found[-1].hunks.append(hunk.inline())
            continue
        lines, places = hunk.start - before[index].start, hunk.place - before[index].place
        last = found[-1] if found else None
        if last and not last.hunks and (last.first + last.count, last.lines, last.places) == (index, lines, places):
            last.count += 1
        else:
            found.append(_Splice(index, 1, lines, places))
    return [wire.Splice(**vars(each)) for each in found]


def _looks_the_same(before: ShownHunk, now: ShownHunk) -> bool:
    if before.end - before.start != now.end - now.start:
        return False
    old, new = before.drawing, now.drawing
    if old is new or (old.standing, old.links, _content(old.look)) == (new.standing, new.links, _content(new.look)):
        return True
    return bool(_drawn(old.inline) == _drawn(new.inline))


def first_few(hunks: list[wire.Hunk]) -> list[wire.Hunk]:
    """Whole hunks, and at least one."""
    size = 0
    for count, hunk in enumerate(hunks[:MOST_HUNKS]):
        size += len(hunk.old_text) + len(hunk.new_text or "") + sum(map(len, hunk.rivals))
        if count and size > _MOST_CHARACTERS:
            return hunks[:count]
    return hunks[:MOST_HUNKS]
