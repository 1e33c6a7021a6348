"""What a runner does for the run as a whole: the base's check, lanes' checks that are missing, and the cross-tests."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from fanlane.model.check import Check
from fanlane.model.files import Change
from fanlane.model.lane import Lane
from fanlane.model.run import Run
from fanlane.model.text import first_paths, one_line
from fanlane.runner.checks.jobs import Checks
from fanlane.runner.failures import explain
from fanlane.runner.sandboxes import Sandboxes

NOT_CHECKED = "not checked: "


async def check_base(sandboxes: Sandboxes, checks: Checks) -> None:
    """Starts with the run, so that the user hears of a check that cannot work before the lanes have spent much."""
    if checks.command and sandboxes.run.lanes:
        trouble = await checks.base_failure(sandboxes.run.lanes[0].spec)
        if trouble != sandboxes.run.facts.trouble and checks.is_current:
            sandboxes.store.runs.update(sandboxes.run.id, trouble=trouble)


async def compare(sandboxes: Sandboxes, checks: Checks, *, checks_lanes: bool) -> None:
    """Cross-tests, if all the run's lanes have ended. With `checks_lanes`, those without a verdict first get one."""
    if checks.command and checks_lanes:
        await _activity(sandboxes, "checking the lanes", lambda run: _check_lanes(sandboxes, checks, run))
    run = sandboxes.store.runs.get(sandboxes.run.id)
    lanes = run.lanes if run else ()
    if all(lane.has_ended for lane in lanes) and len({lane.spec.image for lane in lanes if lane.check}) == 1:
        await _activity(sandboxes, "cross-testing", lambda run: _cross_test(sandboxes, checks.current(), run))


async def _activity(sandboxes: Sandboxes, name: str, work: Callable[[Run], Awaitable[None]]) -> None:
    store, run_id = sandboxes.store, sandboxes.run.id
    store.runs.update(run_id, activity=name)
    try:
        if run := store.runs.get(run_id):
            await work(run)
    except Exception as error:  # The lanes' work is safe, whatever went wrong here.
        note = f"{name.capitalize()} failed: {one_line(explain(error, store.home.runner_log(run_id)), 400)}"
        store.runs.change(run_id, lambda facts: replace(facts, notes=(*facts.notes, note)))
    finally:
        store.runs.update(run_id, activity="")


async def check_lane(sandboxes: Sandboxes, checks: Checks, name: str, turn: int) -> None:
    """Stores the verdict on a lane's result, unless that has changed meanwhile. After a refresh it starts again."""
    store, run_id = sandboxes.store, sandboxes.run.id

    def state() -> tuple[Lane | None, tuple[Change, ...]]:
        with store.database.transaction(write=False):
            run = store.runs.get(run_id)
            lanes = (each for each in (run.lanes if run else ()) if (each.id, each.turn) == (name, turn))
            return next(lanes, None), store.hunks.result(run_id, name)

    while True:
        checks, (lane, changes) = checks.current(), state()
        if lane is None or lane.is_referee:  # Its tests are meant to fail on its own files.
            return
        if lane.has_markers:
            found = Check("error", f"it has conflict markers, in {first_paths(lane.conflicts)}")
        else:
            found = await checks.judge(lane.spec).check(await checks.work(name, changes))
        with store.database.transaction():
            now, result = state()
            if now and checks.is_current and (result, now.has_markers) == (changes, lane.has_markers):
                reason = now.reason.partition(NOT_CHECKED)[0].removesuffix("; ")
                store.runs.update_lane(run_id, name, check=found, reason=reason)
            if checks.is_current:
                return


async def _check_lanes(sandboxes: Sandboxes, checks: Checks, run: Run) -> None:
    unchecked = (lane for lane in run.attempts if lane.has_ended and not lane.check and not lane.uncollected)
    due = (lane for lane in unchecked if lane.state == "done" or lane.files)
    async with asyncio.TaskGroup() as group:
        for lane in due:
            group.create_task(check_lane(sandboxes, checks, lane.id, lane.turn))


async def _cross_test(sandboxes: Sandboxes, checks: Checks, run: Run) -> None:
    from fanlane.runner.rulings import with_lapses

    store, checked = sandboxes.store, [lane for lane in run.lanes if lane.check and not lane.has_markers]
    if not checked:
        return
    works = {lane.id: await checks.work(lane.id, store.hunks.result(run.id, lane.id)) for lane in checked}
    results = {lane.id: store.hunks.result(run.id, lane.id) for lane in run.lanes if lane.has_tests_to_run}
    referees = {name: await checks.work(name, changes) for name, changes in results.items()}
    evidence = await checks.judge(checked[0].spec).evidence(works, run.independent, referees)
    with store.database.transaction():
        now = store.runs.get(run.id)
        before = {lane.id: (lane.turn, lane.check) for lane in run.lanes}
        if now and checks.is_current and all(before.get(lane.id) == (lane.turn, lane.check) for lane in now.lanes):
            # A referee has no verdict that would show that it has been changed or discarded meanwhile.
            for name in (name for name in results if store.hunks.result(run.id, name) != results[name]):
                evidence = evidence.without(name)
            store.runs.update(run.id, evidence=evidence, rulings=with_lapses(store, now))
