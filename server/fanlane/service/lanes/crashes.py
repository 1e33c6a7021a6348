"""What a lane printed just before it stopped."""

import os
from itertools import takewhile

from fanlane.model.lane import Lane
from fanlane.model.run import Run
from fanlane.model.text import without_colour
from fanlane.service.context import Context

_READ_BACK, _MOST_LINES, _MARGIN = 32 << 10, 30, "  | "


def last_output(context: Context, run: Run, lane: Lane) -> str:
    """The output that ends its transcript. For an agent that crashed, that is its stderr."""
    if lane.state not in ("failed", "timed_out"):
        return ""
    try:
        with context.home.lane(run.id, lane.id).transcript.open("rb") as file:
            start = file.seek(max(0, file.seek(0, os.SEEK_END) - _READ_BACK))
            lines = file.read().decode(errors="replace").split("\n")[bool(start) :]
    except FileNotFoundError:
        return ""
    backwards = (line for line in reversed(lines) if line and not line.startswith(("= ", "! ")))
    output = [line.removeprefix(_MARGIN) for line in takewhile(lambda line: line.startswith(_MARGIN), backwards)]
    return without_colour("\n".join(reversed(output[:_MOST_LINES])))
