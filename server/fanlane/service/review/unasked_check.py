"""The check that a mix gets without being asked for. It has the run's own settings, and gives way to anything else."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING

from fanlane.model.lane import Cancel
from fanlane.model.run import Checking, Run
from fanlane.service.context import Context, check_present
from fanlane.service.review.mix import Mix
from fanlane.service.review.working_copy import Buffers, within

if TYPE_CHECKING:
    from fanlane.runner.mix_process import MixProcess

QUIET_SECONDS = 2
"""How long accepts and typing must have paused."""


def calls_for_check(run: Run, mix: Mix, *, has_ended: bool) -> bool:
    """Part of one lane is worth testing only once the user has stopped taking more of it."""
    return bool(run.facts.settings.check) and (mix.kind == "mixed" or (mix.kind == "unfinished" and has_ended))


def is_turned_on(context: Context, run: Run) -> bool:
    from fanlane.service.configuration import configuration
    from fanlane.service.start.guarded_keys import would_ask_for_keys

    configured = configuration(context, run.root)
    return configured.config.check_mixes and not would_ask_for_keys(configured, (lane.spec for lane in run.lanes))


def start_check(context: Context, run: Run, mix: Mix, buffers: Buffers) -> "MixProcess | None":
    """Starts nothing if the project is being checked, or if the run has moved on since it was read."""
    from fanlane.runner.liveness.lease import take_lease
    from fanlane.runner.mix_process import MixJob, MixProcess
    from fanlane.service.configuration import configuration
    from fanlane.service.start.guarded_keys import granting_nothing

    check_present(run)
    store, secrets = context.store, granting_nothing(context, configuration(context, run.root), run)
    with store.database.transaction():
        now = store.runs.get(run.id)
        if now is None or now.checking or now.facts.decisions != run.facts.decisions:
            return None
        if mix.is_tested_by(now.facts.mix, now):
            return None
        lease, lock = take_lease(store, run.id, drives=False)
        store.runs.update(run.id, checking=Checking(lease.token, is_asked=False))
    try:
        texts = {path: content.decode() for path, content in within(run.root, buffers).items()}
        return MixProcess(store, lease, lock, secrets, MixJob(run.facts.decisions, mix.hunks, mix.files, texts))
    finally:
        os.close(lock)


def take_over(context: Context, run: Run, lease: str) -> None:
    """For a check that the user asked for. It ends an unasked one, and keeps another from starting."""
    with context.store.database.transaction():
        if (now := context.store.runs.get(run.id)) and now.unasked_check:
            context.store.runs.order(now.unasked_check, None, Cancel())
        context.store.runs.update(run.id, checking=Checking(lease, is_asked=True))


def forget_result(context: Context, run: Run, hunks: str) -> None:
    """For a mix that has come apart with no decision, as by an editor's own undo. The command line cannot tell."""
    context.store.runs.change(
        run.id, lambda facts: replace(facts, mix=None) if facts.mix and facts.mix.hunks == hunks else facts
    )
