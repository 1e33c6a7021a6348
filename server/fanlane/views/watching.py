"""The replies to watching a browser lane, pausing it, taking over and handing back."""

from fanlane.model.lane import Lane
from fanlane.model.run import Run
from fanlane.protocol import wire
from fanlane.views.pages import page

_SAID = {
    "agent": "The agent of lane {} goes on.",
    "paused": "Lane {} is paused, and so is its time limit.",
    "user": "Lane {} is paused, and its page takes your keys and clicks. The lane can read what you type there.",
}


def lane_page(run: Run, lane: Lane, url: str) -> wire.Page:
    return page(f"Browser of lane {lane.id}, run {run.id}", url)


def handed(lane: Lane) -> str:
    return _SAID[lane.control or "agent"].format(lane.id)
