"""Takes a lane back to the end of an earlier turn. What it has now is saved, so a rewind can be rewound."""

from contextlib import suppress
from dataclasses import dataclass, replace

from fanlane.agents.transcript import Transcript
from fanlane.fs.errors import explained
from fanlane.model.agent import Notice
from fanlane.model.errors import FanlaneError, UsageError
from fanlane.model.lane import Lane, Swap, TurnEnd
from fanlane.model.run import Run
from fanlane.runner.results import collect_lane
from fanlane.runner.saved_turns import begin_saving, free_number, saved_end, swap
from fanlane.service.configuration import configuration
from fanlane.service.context import Context
from fanlane.service.lanes.holding import check_again, check_free, held
from fanlane.service.lanes.recovering import check_started
from fanlane.service.runs import find_run
from fanlane.service.start.guarded_keys import granting_nothing


@dataclass(frozen=True)
class Rewound:
    run: Run
    lane: Lane
    saved_as: int
    """The turn to which a rewind brings back what it had."""


def rewind(context: Context, run: Run, name: str, turn: int) -> Rewound:
    """Returns once its check has started."""
    from fanlane.runner.foreground import leased

    store, lane = context.store, run.lane(name)
    check_free(context, run, lane)
    _end_of(context, run, lane, turn)
    secrets = granting_nothing(context, configuration(context, run.root), run)
    with leased(store, run) as lease, held(context, run, lane.id, lease) as (run, lane):
        home, end = context.home.lane(run.id, lane.id), _end_of(context, run, lane, turn)
        number = free_number(home, lane)
        with explained("The lane cannot be saved as it is now"):
            begin_saving(home, replace(lane.turn_end, turn=number))
        swap(store, run.id, lane.id, Swap(str(turn), str(number), end))
        collect_lane(store, run, lane.id)
        with suppress(OSError), Transcript(home.transcript) as transcript:
            transcript.tell(
                Notice(f"You rewound it to the end of turn {turn}. Its agent knows only what it knew then.")
            )
    check_again(context, run, secrets)
    run = find_run(context, run.id)
    return Rewound(run, run.lane(lane.id), number)


def saved_ends(context: Context, run: Run, name: str) -> list[TurnEnd]:
    lane = run.lane(name)
    if not lane.saved_turns:
        _end_of(context, run, lane, lane.at_turn)
    return [end for turn in lane.saved_turns if (end := saved_end(context.home.lane(run.id, lane.id), turn))]


def _end_of(context: Context, run: Run, lane: Lane, turn: int) -> TurnEnd:
    if run.facts.settings.direct:
        raise FanlaneError("A direct lane has one turn. Undo takes back what it wrote.")
    if lane.spec.installed is None:
        raise FanlaneError(f"Lane {lane.id} came from a patch, so it has no turns.")
    check_started(run, lane, "rewind")
    if end := saved_end(context.home.lane(run.id, lane.id), turn):
        return end
    saved = ", ".join(map(str, lane.saved_turns))
    others = f"It can be rewound to: {saved}." if saved else "It has no other turn to go back to."
    if turn == lane.at_turn:
        raise FanlaneError(f"Lane {lane.id} is at the end of turn {turn} already. {others}")
    if not 1 <= turn <= lane.turn:
        raise UsageError(f"Lane {lane.id} has no turn {turn}. {others}")
    raise FanlaneError(
        f"Turn {turn} of lane {lane.id} was not saved: the next one ran under an earlier release of fanlane, or the "
        f"lane's log says why. {others}"
    )
