"""Says what a decision leaves undefined, and how to put that right."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from fanlane.model.errors import NextStep, instead
from fanlane.model.text import counted, one_line
from fanlane.views import words

if TYPE_CHECKING:
    from fanlane.review.place import Placed
    from fanlane.service.review.listing import Rejected
    from fanlane.service.review.still_needed import Lack

_LISTED, _WAYS = 8, 4


def lacking(lacks: Sequence["Lack"]) -> list[str]:
    lines = []
    for index, lack in enumerate(lacks[:_WAYS]):
        start = "Or" if index else "Still needed:"
        lines.append(f"{start} {counted(len(lack.hunks), 'hunk')} of {words.lanes_named(lack.lanes)}.")
        rows = [_row(placed, f"for {_names(needed.names)}" * bool(needed.names)) for placed, needed in lack.hunks]
        lines += _first(rows)
    return lines


def ways_to_meet(run: str, lacks: Sequence["Lack"]) -> list[NextStep]:
    ways = []
    for lack in lacks[:_WAYS]:
        lane = lack.lanes[0] if len(lack.lanes) == 1 else None
        title = "Accept what is needed" + f" from lane {lane}" * (len(lacks) > 1 and lane is not None)
        ways.append(instead(title, "accept", run=run, lane=lane, hunks=lack.direct, with_needs=True))
    return ways


def needed_by(done: "Rejected") -> list[str]:
    if not done.needing:
        return []
    rows = []
    for placed, needs in done.needing:
        names = _names(name for need in needs for name in need.names)
        rows.append(_row(placed, f"for {names}" * bool(names)))
    count = len(done.needing)
    return [f"{counted(count, 'other hunk')} {'needs' if count == 1 else 'need'} what you rejected.", *_first(rows)]


def ways_after_rejecting(done: "Rejected") -> list[NextStep]:
    """Back, and then onward."""
    if not done.needing:
        return []
    needed = list(dict.fromkeys(need.hunk for _, needs in done.needing for need in needs))
    ways = [instead("Restore what is needed", "restore", run=done.run, hunks=needed)]
    if still_open := [placed.id for placed, _ in done.needing if placed.is_open]:
        ways.append(instead("Reject what needs it too", "reject", run=done.run, hunks=still_open))
    return ways


def _row(placed: "Placed", what: str) -> str:
    from fanlane.service.review.choosing import where

    state = {"pending": "", "conflict": "in conflict"}.get(placed.state, placed.state)
    return f"  {placed.id}  {where(placed)}  {words.joined(what, state)}".rstrip()


def _names(names: Iterable[str]) -> str:
    return one_line(words.listed(dict.fromkeys(names), 4), 100)


def _first(rows: list[str]) -> list[str]:
    return rows[:_LISTED] + [f"  and {len(rows) - _LISTED:,} more"] * (len(rows) > _LISTED)
