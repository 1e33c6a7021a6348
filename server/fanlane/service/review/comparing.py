"""Ranks a run's lanes, and checks the mix that the user took from them."""

import asyncio
import hashlib
from dataclasses import dataclass, replace

from fanlane.compare.agreement import groups
from fanlane.compare.questions import Question, Source, source_of
from fanlane.compare.ranking import Ranked
from fanlane.model.check import Check, Ruling
from fanlane.model.errors import FanlaneError, again
from fanlane.model.lane import Lane
from fanlane.model.run import Run
from fanlane.runner.ranked import ranked
from fanlane.service.context import Context, check_present
from fanlane.service.review.intents import finish_writes
from fanlane.service.review.mix import current_mix
from fanlane.service.review.unasked_check import take_over
from fanlane.service.review.working_copy import NO_BUFFERS, Buffers, within


def no_command() -> FanlaneError:
    return FanlaneError(
        'No test command was found for this project. Set check = "..." in fanlane.toml.',
        again("Give one now", check=...),
    )


@dataclass(frozen=True)
class Ranking:
    order: tuple[Ranked, ...]
    same: tuple[tuple[str, ...], ...]
    is_complete: bool
    """Whether every check that the run calls for has been run."""
    question: Question | None = None
    source: Source | None = None
    """Of the question's test."""
    rulings: tuple[Ruling, ...] = ()
    """Those of the user's answers that still hold."""

    @property
    def question_id(self) -> str:
        """Changes with what the user is shown of the question."""
        return hashlib.sha256(ascii((self.question, self.source)).encode()).hexdigest()[:8]

    @property
    def level(self) -> tuple[str, ...]:
        """The best lanes, if they are level or contradict each other."""
        return self.order[0].level if self.order and self.is_complete else ()

    @property
    def pick(self) -> str | None:
        return next((each.id for each in self.order if each.is_pick and self.is_complete), None)


def ranking(context: Context, run: Run) -> Ranking:
    standings, blobs = ranked(context.store, run), context.home.objects(run.id)
    order, results = standings.order, standings.results
    asked = order[0].question if order and _is_complete(run) else None
    source = source_of(asked.test, results.get(asked.author, ()), blobs) if asked else None
    order = [replace(each, reason=_unranked(run, run.lane(each.id)) or each.reason) for each in order]
    same = groups({lane: changes for lane, changes in results.items() if changes and lane not in run.referees})
    twins = tuple(group for group in same if len(group) > 1)
    return Ranking(tuple(order), twins, _is_complete(run), asked, source, standings.rulings)


def _unranked(run: Run, lane: Lane) -> str:
    if lane.unstarted:
        return lane.reason
    if run.facts.settings.plan and lane.state == "done":
        return "has planned"
    return f"still {lane.state}" if not lane.has_ended else "not collected" if lane.uncollected else ""


def _is_complete(run: Run) -> bool:
    if any(lane.uncollected for lane in run.lanes):
        return False
    if not run.is_settled or not run.facts.settings.check:
        return run.is_settled
    images = {lane.spec.image for lane in run.lanes if lane.check and not lane.has_markers}
    return not run.has_unchecked_work and (run.facts.evidence is not None or len(images) != 1)


def check_mix(context: Context, run: Run, buffers: Buffers = NO_BUFFERS, command: str | None = None) -> Check:
    """Runs the check on the project as it is now, in a sandbox."""
    from fanlane.runner.foreground import check_project, leased
    from fanlane.service.configuration import configuration
    from fanlane.service.start.detection import detect_check
    from fanlane.service.start.guarded_keys import granting_nothing, refuse_command

    check_present(run)
    configured = configuration(context, run.root)
    command = command or run.facts.settings.check or configured.config.check or None
    command = command or detect_check(run.facts.snapshot, context.environ, run.facts.settings.install)
    if not command:
        raise no_command()
    secrets = granting_nothing(context, configured, run)
    refuse_command(secrets.guarded, "The test command", command)
    finish_writes(context, run.root)
    mix = current_mix(context, run, buffers)
    with leased(context.store, run) as lease:
        take_over(context, run, lease.token)
        spec, unsaved = run.lanes[0].spec, within(run.root, buffers)
        check = asyncio.run(check_project(context.store, run, lease, spec, command, unsaved, secrets))
        context.store.runs.update(run.id, mix=mix.result(check, run.facts.decisions))
    return check
