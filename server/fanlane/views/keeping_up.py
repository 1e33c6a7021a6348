"""Words a refresh and a rewind, for both front ends."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from fanlane.model.errors import NextStep, instead
from fanlane.model.lane import Lane, TurnEnd
from fanlane.model.run import Run
from fanlane.model.text import first_paths, one_line
from fanlane.protocol.wire import Reply
from fanlane.service.lanes.settling import ways_to_settle
from fanlane.views import words
from fanlane.views.actions import action

if TYPE_CHECKING:
    from fanlane.service.lanes.refreshing import Refreshed
    from fanlane.service.lanes.rewinding import Rewound


def refreshed(done: "Refreshed", lane: str | None) -> tuple[Reply, list[NextStep]]:
    run, lines, ways = done.run, list[str](), list[NextStep]()
    if done.moved:
        message = f"Moved {words.lanes_named(done.moved)} onto the project as it is now."
    elif done.is_rebased:
        message = f"The hunks of run {run.id} are now against the project as it is."
    else:
        message = "The project has not changed, so there was nothing to refresh."
    for each in run.lanes:
        if each.id in done.moved or each in run.chosen(lane) or done.is_rebased:
            lines += _about(run, each)
            ways += ways_to_settle(run, each)[:1] if each.conflicts and not each.is_busy else []
    for name, moved in done.moved.items():
        if moved.saved_as and (moved.left or name in done.reverts):
            ways.append(instead(f"Get those of lane {name} back", "rewind", run=run.id, lane=name, turn=moved.saved_as))
    return Reply(message=message, lines=[*lines, *done.losses]), ways


def rewound(done: "Rewound") -> tuple[Reply, list[NextStep]]:
    run, lane = done.run, done.lane
    lines = [f"What it had is saved as turn {done.saved_as}.", *_about(run, lane)]
    ways = [instead("Get that back", "rewind", run=run.id, lane=lane.id, turn=done.saved_as)]
    ways += [instead("Give it your newer work", "refresh", run=run.id, lane=lane.id)] * lane.is_behind
    return Reply(message=f"Lane {lane.id} is back at the end of turn {lane.at_turn}.", lines=lines), ways


def turns_to_pick(run: Run, lane: Lane, ends: Sequence[TurnEnd]) -> Reply:
    """The latest first."""
    actions = [
        action(
            "rewind-to",
            f"Turn {end.turn}: {one_line(end.prompt, 80)}",
            "rewind",
            run=run.id,
            lane=lane.id,
            turn=end.turn,
        )
        for end in reversed(ends)
    ]
    message = f"Run {run.id}: rewind lane {lane.id} to the end of"
    return Reply(message=message, lines=[each.title for each in actions], actions=actions, is_choice=True)


def _about(run: Run, lane: Lane) -> Iterator[str]:
    if lane.is_behind:
        why = " is busy, so it" if lane.is_busy else ""
        yield f"Lane {lane.id}{why} keeps your earlier code. Its hunks and verdict are for the newer."
    if lane.conflicts:
        yield f"Lane {lane.id} is in conflict with your newer work in {first_paths(lane.conflicts)}."
