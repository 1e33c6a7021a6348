"""Hunks on the wire, with alternatives side by side."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from fanlane.model.files import Blobs, Damaged
from fanlane.model.hunk import FileHunk, Flag
from fanlane.model.run import Run, Tally
from fanlane.model.text import counted, encodable
from fanlane.protocol import wire
from fanlane.review.place import Placed
from fanlane.views import display, words

_FLAGS: dict[Flag, str] = {
    "secret": "adds something like a secret",
    "runs-on-host": "can run on your machine",
    "outside-folder": "outside the folder that you started in",
    "bulk": "",
    "reverts-yours": "reverts your uncommitted work",
}
_INLINE_LINES = 400
_unplaced = attrgetter(*(name for name in Placed._fields if name not in ("start", "end")))


class ShownHunk(NamedTuple):
    """A hunk's view and, apart from that, where it is now. Typing moves most hunks and changes few."""

    look: wire.Hunk
    """Its own position may be an earlier one."""
    start: int
    end: int
    place: int
    source: object
    """All that `look` was made from, but for the position."""

    def view(self) -> wire.Hunk:
        return self.look.model_copy(update={"start": self.start, "end": self.end, "place": self.place})


def hunk_views(run: Run, placed: Sequence[Placed], blobs: Blobs) -> list[wire.Hunk]:
    return [each.look for each in shown_hunks(run, placed, blobs)]


def shown_hunks(run: Run, placed: Sequence[Placed], blobs: Blobs, earlier: Iterable[ShownHunk] = ()) -> list[ShownHunk]:
    """A hunk of lines that has only moved since `earlier` keeps its look."""
    agents, found = {lane.id: words.agent(lane) for lane in run.lanes}, []
    known = {each.look.id: each for each in earlier if each.look.kind == "lines"}
    for number, place in enumerate(_places(placed)):
        for each in place:
            before, source = known.get(each.offer.hunk.id), (agents, _unplaced(each))
            look = before.look if before and before.source == source else _view(each, number, agents, blobs)
            found.append(ShownHunk(look, each.start, each.end, number, source))
    return found


def inline_view(hunk: wire.Hunk) -> wire.InlineHunk:
    added, remarks, sample = display.Side([], 0), [], ""
    if hunk.kind == "lines":
        added = display.sides(hunk, _INLINE_LINES)[1]
        remarks = [*filter(None, [added.mark]), *display.remarks(hunk)]
        sample = display.sample(hunk.old_text, hunk.new_text)
    heading = {name: getattr(hunk, name) for name in wire.HunkHeading.model_fields}
    return wire.InlineHunk(**heading, added=added.lines, remarks=remarks, sample=sample)


def tallies(placed: Iterable[Placed]) -> dict[str, Tally]:
    """By what is in the files, which an editor's undo changes without telling the store."""
    proposals = [(lane, each) for each in placed for lane in each.offer.lanes]
    offered = Counter(lane for lane, _ in proposals)
    accepted = Counter(lane for lane, each in proposals if each.state == "accepted")
    rejected = Counter(lane for lane, each in proposals if each.state != "accepted" and each.offer.is_rejected(lane))
    return {lane: Tally(count, accepted[lane], rejected[lane]) for lane, count in offered.items()}


def _places(placed: Sequence[Placed]) -> Iterator[list[Placed]]:
    waiting = {each.id: each for each in placed}
    for first in placed:
        if waiting.pop(first.id, None):
            place = [first]
            for member in place:
                place += filter(None, (waiting.pop(rival, None) for rival in member.rivals))
            yield sorted(place, key=_most_lanes_first) if first.rivals else place


def _most_lanes_first(placed: Placed) -> tuple[int, int, tuple[str, ...]]:
    lanes = placed.offer.lanes
    return -len(lanes), len(lanes[0]), lanes


def _view(placed: Placed, place: int, agents: dict[str, str], blobs: Blobs) -> wire.Hunk:
    hunk, lanes = placed.offer.hunk, placed.offer.lanes
    new_text: str | None = placed.new_text
    crlf, left_out = placed.is_crlf, ""
    if isinstance(hunk, FileHunk):
        new = hunk.changes[-1].new
        try:
            if hunk.action in ("mode", "rename"):
                new_text = "" if hunk.is_text else None
            else:
                new_text = blobs.read(new.oid).decode() if new and hunk.is_text else None
        except Damaged as error:
            new_text = None
            placed = placed._replace(state="conflict", reason=str(error)) if placed.is_open else placed
        crlf = display.is_crlf(new_text or "")
        if hunk.action == "revision" and hunk.changes[1:]:
            left_out = f"Its text is that of only one of the {len(hunk.changes):,} files that it changes"
    elif placed.left_out:
        left_out = (
            f"It also puts back {counted(placed.left_out, 'line')} around these as they were, which are not shown"
        )
    if len(lanes) == 1:
        who = f"lane {lanes[0]} ({agents.get(lanes[0], 'discarded')})"
    else:
        who = f"{words.lanes_named(lanes)} ({len(lanes)} of {len(agents)} agree)"
    conflict = f"conflict: {placed.reason}" if placed.state == "conflict" else ""
    summary = hunk.summary if isinstance(hunk, FileHunk) else ""
    remarks = summary or hunk.flags or conflict
    return wire.Hunk(
        id=hunk.id,
        path=encodable(placed.path),
        kind=hunk.kind,
        new_text=new_text,
        lanes=list(lanes),
        flags=list(hunk.flags),
        state=placed.state,
        start=placed.start,
        end=placed.end,
        old_text=placed.old_text,
        crlf=crlf,
        left_out=left_out,
        label=words.joined(who, summary, *(_FLAGS[flag] for flag in hunk.flags), conflict) if remarks else who,
        reason=placed.reason,
        has_lost=placed.has_lost,
        rivals=list(placed.rivals),
        place=place,
    )
