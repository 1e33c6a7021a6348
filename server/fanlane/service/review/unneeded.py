"""Finds the hunks of a lane that no test needs. That costs many runs of the check, so it is done only on request."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from fanlane.model.errors import FanlaneError, UsageError, again, instead
from fanlane.model.hunk import LinesHunk
from fanlane.model.lane import Lane
from fanlane.model.run import Run
from fanlane.model.text import one_line
from fanlane.model.unneeded import FEWEST_RUNS, Findings, Search
from fanlane.service.context import Context, check_present

if TYPE_CHECKING:
    from fanlane.runner.checks.unneeded import Subject


def obstacle(run: Run, lane: Lane) -> str:
    """Why no trial of this lane could prove anything. Empty if one can."""
    check = lane.check
    if not run.facts.settings.check:
        return f"run {run.id} has no check"
    if lane.is_referee:
        return f"lane {lane.id} is a referee, which only writes tests"
    if lane.is_busy:
        return f"lane {lane.id} is in use"
    if not lane.files:
        return f"lane {lane.id} has changed nothing"
    if lane.conflicts:
        return f"lane {lane.id} is in conflict with your newer work"
    if check is None or check.state == "error":
        return f"the check of lane {lane.id} has no verdict"
    if check.flaky:
        return f"the check of lane {lane.id} is flaky ({one_line(', '.join(check.flaky), 120)})"
    if check.ran_nothing or (check.state == "failed" and not check.failures):
        return f"no test is known to pass in lane {lane.id}"
    return ""


def lane_meant(context: Context, run: Run, name: str | None) -> Lane:
    """Without a name, the pick, or the one lane that has changed anything."""
    from fanlane.service.review.comparing import ranking

    changing = [lane for lane in run.attempts if lane.files] or list(run.lanes[:1])
    if name := name or (ranking(context, run).pick if changing[1:] else changing[0].id):
        return run.lane(name)
    ways = (again(f"Take lane {lane.id}", lane=lane.id) for lane in changing if not obstacle(run, lane))
    raise FanlaneError(f"Run {run.id} has no pick{'' if run.is_settled else ' yet'}. Choose a lane.", *ways)


def found_for(context: Context, run: Run, name: str | None) -> tuple[str, Findings]:
    """For a decision on the unneeded hunks."""
    searched = [lane for lane in run.lanes if lane.findings]
    lane = searched[0] if len(searched) == 1 and name is None else lane_meant(context, run, name)
    if lane.findings is None:
        raise FanlaneError(
            f"Nothing was done: it is not known which hunks no test needs in lane {lane.id} as it is now.",
            instead("Find that out", "unneeded", run=run.id, lane=lane.id),
        )
    return lane.id, lane.findings


def find(
    context: Context, run: Run, name: str | None, most: int, on_run: Callable[[Search], None] = lambda _: None
) -> tuple[Run, Lane]:
    """Returns them with the lane's findings. It tries only what is untried, in at `most` so many runs of the check."""
    import asyncio

    from fanlane.runner.checks.unneeded import find_unneeded
    from fanlane.runner.foreground import leased
    from fanlane.service.configuration import configuration
    from fanlane.service.start.guarded_keys import granting_nothing

    if most < FEWEST_RUNS:
        raise UsageError(f"That takes at least {FEWEST_RUNS} runs of the check. Allow more.")
    lane, store = lane_meant(context, run, name), context.store
    if lane.findings and not lane.findings.having("untried"):
        return run, lane
    _require_evidence(run, lane)
    check_present(run)
    secrets, subject = granting_nothing(context, configuration(context, run.root), run), _subject(context, run, lane)
    with leased(store, run) as lease:
        search, outcome = Search(lease.token, lane.id, most), None

        def count(runs: int) -> None:
            store.runs.update(run.id, search=replace(search, runs=runs))
            on_run(replace(search, runs=runs))

        try:
            _claim(context, run, search)
            outcome = asyncio.run(find_unneeded(store, run, lease, secrets, subject, most, count))
        except FanlaneError as refusal:  # Its sandboxes have ended, so the lease need not be recovered.
            failure = refusal
        else:
            failure = FanlaneError("The search was cancelled. It has marked nothing.")
    if outcome is None:
        raise failure
    return _record(context, run, subject, outcome)


def _require_evidence(run: Run, lane: Lane) -> None:
    if not (problem := obstacle(run, lane)):
        return
    ways = [instead("Wait for it", "status", run=run.id, wait=True)] if not lane.has_ended else []
    if lane.has_ended and lane.files and run.facts.settings.check and not (lane.is_busy or lane.conflicts):
        ways.append(instead("Check the lanes again", "check", run=run.id, lanes=True))
    raise FanlaneError(f"Nothing was tried: {problem}.", *ways)


def _subject(context: Context, run: Run, lane: Lane) -> "Subject":
    from fanlane.runner.checks.unneeded import Subject
    from fanlane.service.review.links import links

    with context.store.database.transaction(write=False):
        offers, result = context.store.hunks.offers(run.id), context.store.hunks.result(run.id, lane.id)
    # Reverts of the user's work are offered beside the lane's result.
    hunks = [each.hunk for each in offers if lane.id in each.lanes and "reverts-yours" not in each.hunk.flags]
    hunks.sort(key=lambda hunk: (hunk.path, hunk.start if isinstance(hunk, LinesHunk) else -1))
    linked, ids = links(context, run, offers), {hunk.id for hunk in hunks}
    needs = {hunk.id: [need.hunk for need in linked.of(hunk.id, lane.id) if need.hunk in ids] for hunk in hunks}
    return Subject(lane, result, hunks, needs)


def _claim(context: Context, run: Run, search: Search) -> None:
    with context.store.database.transaction():
        if (now := context.store.runs.get(run.id)) and now.search:
            raise FanlaneError(
                f"Hunks of lane {now.search.lane} are being left out already. Wait for that to end.",
                instead("Stop it", "cancel", run=run.id),
            )
        context.store.runs.update(run.id, search=search)


def _record(context: Context, run: Run, subject: "Subject", findings: Findings) -> tuple[Run, Lane]:
    store, before = context.store, subject.lane
    with store.database.transaction():
        now = store.runs.get(run.id)
        is_same = now and now.facts.snapshot.id == run.facts.snapshot.id and now.facts.settings == run.facts.settings
        lanes = [(each.id, each.turn, each.check) for each in now.lanes] if now and is_same else []
        if (before.id, before.turn, before.check) in lanes and store.hunks.result(run.id, before.id) == subject.result:
            store.runs.update_lane(run.id, before.id, findings=findings)
            if now := store.runs.get(run.id):
                return now, now.lane(before.id)
    raise FanlaneError(f"Nothing was marked: lane {before.id} or its base has changed meanwhile. Try again.")
