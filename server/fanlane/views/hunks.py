"""Hunks on the wire, with alternatives side by side."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from fanlane.model.files import Blobs, Damaged
from fanlane.model.hunk import FileHunk, Flag
from fanlane.model.run import Run, Tally
from fanlane.model.text import counted, encodable, one_line, shown_path
from fanlane.protocol import wire
from fanlane.review.place import Placed
from fanlane.review.rivals import can_keep_both
from fanlane.views import display, unneeded, words
from fanlane.views.drawing import Drawing, Rival, Standing
from fanlane.views.viewpoint import Viewpoint, places

_FLAGS: dict[Flag, str] = {
    "secret": "adds something like a secret",
    "runs-on-host": "can run on your machine",
    "outside-folder": "outside the folder that you started in",
    "bulk": "",
    "reverts-yours": "reverts your uncommitted work",
}
_ADJUSTED = {"lines": "only some lines", "edited": "edited", "both": "kept with another lane's"}
_ALL_LANES = Viewpoint()
_unplaced = attrgetter(*(name for name in Placed._fields if name not in ("start", "end")))


class ShownHunk(NamedTuple):
    """A hunk's drawing and, apart from that, where it is now. Typing moves most hunks and changes few."""

    drawing: Drawing
    start: int
    end: int
    place: int
    source: object
    """All that `drawing` was made from, but for the position and the links."""

    @property
    def look(self) -> wire.Hunk:
        """Its own position may be an earlier one."""
        return self.drawing.look

    @property
    def number(self) -> int:
        return self.drawing.standing.number

    def view(self) -> wire.Hunk:
        return self.look.model_copy(update=self._position())

    def inline(self) -> wire.InlineHunk:
        return self.drawing.inline.model_copy(update=self._position())

    def _position(self) -> dict[str, int]:
        return {"start": self.start, "end": self.end, "place": self.place}


def hunk_views(run: Run, placed: Sequence[Placed], blobs: Blobs, viewpoint: Viewpoint = _ALL_LANES) -> list[wire.Hunk]:
    return [each.look for each in shown_hunks(run, placed, blobs, viewpoint=viewpoint)]


def shown_hunks(
    run: Run,
    placed: Sequence[Placed],
    blobs: Blobs,
    earlier: Iterable[ShownHunk] = (),
    viewpoint: Viewpoint = _ALL_LANES,
    others: Sequence[Placed] = (),
) -> list[ShownHunk]:
    """A hunk of lines that has only moved since `earlier` keeps its drawing. `others` are decided, or out of view."""
    agents, found = {lane.id: words.agent(lane) for lane in run.lanes}, []
    known = {each.look.id: each for each in earlier if each.look.kind == "lines"}
    contested = [each for each in placed if each.rivals]
    hidden = _hidden(contested, [each for each in others if each.rivals and each.is_open])
    in_sight = {each.id: each for each in (*contested, *(it for it in others if it.rivals and it.state == "accepted"))}
    for index, place in enumerate(places(placed)):
        for each in sorted(place, key=viewpoint.likelihood) if place[1:] else place:
            name = each.id
            fitting = _fitting(each, in_sight) if each.rivals else ()
            among = viewpoint.numbers.get(name, 0), hidden.get(name, 0), fitting
            before, source = known.get(name), (agents, among, name in viewpoint.new, _unplaced(each))
            if before and before.source == source:
                drawing = before.drawing
            else:
                links = _links(each, viewpoint)
                look = _view(each, index, agents, blobs, [link.hunk for link in links], viewpoint)
                drawing = Drawing(look, each.offer.hunk, Standing(*among), links)
            found.append(ShownHunk(drawing, each.start, each.end, index, source))
    return found


def _hidden(shown: Sequence[Placed], unseen: Sequence[Placed]) -> dict[str, int]:
    """For each hunk, how many of `unseen` would share its place."""
    names, counts = {each.id for each in unseen}, dict[str, int]()
    for place in places([*shown, *unseen]) if unseen else ():
        counts |= dict.fromkeys((each.id for each in place), sum(each.id in names for each in place))
    return counts


def _fitting(placed: Placed, others: Mapping[str, Placed]) -> tuple[Rival, ...]:
    if placed.is_partly_in:
        return ()
    rivals = (others[name].offer for name in placed.rivals if name in others)
    return tuple(Rival(each.hunk.id, each.lanes) for each in rivals if can_keep_both(placed.offer, each))


def _links(placed: Placed, viewpoint: Viewpoint) -> list[wire.Link]:
    return [
        wire.Link(hunk=need.hunk, names=[one_line(name, 80) for name in need.names], path=shown_path(hunk.path))
        for need in viewpoint.needs(placed.offer)
        if (hunk := viewpoint.hunks.get(need.hunk))
    ]


def link_text(link: wire.Link, path: str) -> str:
    """What a hunk in `path` needs, as in "tidy from text.py"."""
    names = words.listed(link.names, 3) or "the rest of its edit"
    return names if link.path == shown_path(path) else f"{names} from {link.path}"


def tallies(placed: Iterable[Placed]) -> dict[str, Tally]:
    """By what is in the files, which an editor's undo changes without telling the store."""
    proposals = [(lane, each, _is_taken(each)) for each in placed for lane in each.offer.lanes]
    offered = Counter(lane for lane, _, _ in proposals)
    accepted = Counter(lane for lane, _, is_taken in proposals if is_taken)
    rejected = Counter(lane for lane, each, is_taken in proposals if not is_taken and each.offer.is_rejected(lane))
    return {lane: Tally(count, accepted[lane], rejected[lane]) for lane, count in offered.items()}


def _is_taken(placed: Placed) -> bool:
    return placed.state == "accepted" or (placed.state == "rejected" and placed.is_partly_in)


def _view(
    placed: Placed, place: int, agents: dict[str, str], blobs: Blobs, needs: list[str], viewpoint: Viewpoint
) -> wire.Hunk:
    hunk = placed.offer.hunk
    new_text: str | None = placed.new_text
    crlf, left_out = placed.is_crlf, ""
    if isinstance(hunk, FileHunk):
        new = hunk.changes[-1].new
        try:
            if hunk.action in ("mode", "rename") or hunk.is_reworked:
                new_text = "" if hunk.is_text else None
            else:
                new_text = blobs.read(new.oid).decode() if new and hunk.is_text else None
        except Damaged as error:
            new_text = None
            placed = placed._replace(state="conflict", reason=str(error)) if placed.is_open else placed
        crlf = display.is_crlf(new_text or "")
        if hunk.action == "revision" and hunk.changes[1:]:
            left_out = f"Its text is that of only one of the {len(hunk.changes):,} files that it changes"
        elif hunk.parts:
            left_out = "Its lines are not shown here: open its diff"
    elif placed.left_out:
        left_out = (
            f"It also puts back {counted(placed.left_out, 'line')} around these as they were, which are not shown"
        )
    lane, finding = viewpoint.findings.get(hunk.id, ("", None))
    found = finding and unneeded.remark(lane, finding, is_shared=len(placed.offer.lanes) > 1)
    return wire.Hunk(
        id=hunk.id,
        path=encodable(placed.path),
        kind=hunk.kind,
        new_text=new_text,
        lanes=list(placed.offer.lanes),
        flags=list(hunk.flags),
        state=placed.state,
        start=placed.start,
        end=placed.end,
        old_text=placed.old_text,
        crlf=crlf,
        left_out=left_out,
        label=words.joined(_label(placed, agents), hunk.id in viewpoint.new and "new", found),
        finding=finding.state if finding else None,
        is_new=hunk.id in viewpoint.new,
        reason=placed.reason,
        has_lost=placed.has_lost,
        rivals=list(placed.rivals),
        place=place,
        needs=needs,
        scope=one_line(viewpoint.links.scopes.get(hunk.id, ""), 80),
    )


def _label(placed: Placed, agents: dict[str, str]) -> str:
    hunk, lanes = placed.offer.hunk, placed.offer.lanes
    if len(lanes) == 1:
        who = f"lane {lanes[0]} ({agents.get(lanes[0], 'discarded')})"
    else:
        who = f"{words.lanes_named(lanes)} ({len(lanes)} of {len(agents)} agree)"
    return words.joined(
        who,
        hunk.summary if isinstance(hunk, FileHunk) else "",
        "the rest of it" if placed.is_partly_in else placed.adjustment and _ADJUSTED[placed.adjustment.how],
        *(_FLAGS[flag] for flag in hunk.flags),
        f"conflict: {placed.reason}" if placed.state == "conflict" else "",
    )
