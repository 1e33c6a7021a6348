"""How a phrase is to be coloured, so that no front end has to read its words."""

from typing import Literal

from fanlane.model.check import Cell, Check
from fanlane.model.lane import Lane, LaneState
from fanlane.model.run import Tally

type Tone = Literal["plain", "muted", "working", "warning", "good", "bad", "size"]
"""`size` is two words: the lines added, and those removed."""

_STATES: dict[LaneState, Tone] = {
    "queued": "muted",
    "preparing": "working",
    "running": "working",
    "checking": "working",
    "blocked": "warning",
    "done": "good",
    "cancelled": "muted",
}
_VERDICTS: dict[str, Tone] = {"passed": "good", "failed": "bad", "error": "warning"}


def state(lane: Lane) -> Tone:
    return "warning" if lane.control in ("paused", "user") else _STATES.get(lane.state, "bad")


def size(lane: Lane) -> Tone:
    return "size" if lane.added or lane.removed else "plain"


def decision(tally: Tally) -> Tone:
    return "good" if tally.accepted else "muted" if tally.rejected and not tally.open else "plain"


def verdict(result: Check | Cell | None) -> Tone:
    return _VERDICTS[result.state] if result else "plain"
