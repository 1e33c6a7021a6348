"""Going on with a lane in a fork or a shell, and what any later turn needs. `sending` has follow-ups."""

import asyncio
import contextlib
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from fanlane.agents.locate import locate
from fanlane.broker.credentials import payer
from fanlane.fs.errors import explained
from fanlane.fs.remove import remove_tree
from fanlane.model.agent import Installed
from fanlane.model.errors import FanlaneError, instead
from fanlane.model.lane import Lane, LaneSpec
from fanlane.model.run import Run
from fanlane.runner.launch import Secrets
from fanlane.runner.previews.leases import start_photographer
from fanlane.runner.saved_turns import copy_home
from fanlane.runner.total_budget import is_total_spent
from fanlane.service.configuration import configuration
from fanlane.service.context import Context
from fanlane.service.lanes.recovering import check_files_here, check_started
from fanlane.service.runs import find_run
from fanlane.service.start.agents import MOST_LANES
from fanlane.service.start.guarded_keys import granting_nothing, keyless_text
from fanlane.service.start.paying import check_unchanged
from fanlane.service.start.request import checked_prompt
from fanlane.service.start.starting import handed_to_runner, read_secrets
from fanlane.store.paths import LaneHome
from fanlane.workspace.lane.prepare import fork_lane
from fanlane_providers.api import ProviderError


@dataclass(frozen=True)
class Briefed:
    """What a fork gets of other lanes."""

    read: tuple[str, ...]
    to_tell: str
    give: Callable[[LaneHome], None]


def fork(
    context: Context, run: Run, lane_name: str, text: str, budget: float | None = None, briefed: Briefed | None = None
) -> tuple[Run, Lane]:
    """A new lane that starts from another's files and conversation as they are now."""
    from fanlane.runner.foreground import leased

    text, source = checked_prompt(text, "fork's task"), run.lane(lane_name)
    if source.is_referee:
        raise FanlaneError(
            f"Lane {source.id} is a referee, so a lane that goes on from it would be no attempt at the task.",
            instead("Follow up with it", "followUp", run=run.id, lane=source.id, text=...),
        )
    (spec,), secrets, text = current_specs(context, run, [source], budget, text)
    check_started(run, source, "fork")
    if source.footprint is None:
        raise FanlaneError(f"Lane {source.id} has not started, so there is nothing to fork. Start a new run.")
    check_files_here(context, run, source)
    if len(run.lanes) >= MOST_LANES:
        raise FanlaneError(f"A run has at most {MOST_LANES} lanes. Discard one first.")
    prompt = source.prompt_after(text)
    before = context.home.lane(run.id, source.id)
    with leased(context.store, run) as copying, explained("The lane cannot be forked"):
        draft = replace(before, folder=context.home.lease(run.id, copying.token) / "fork")
        fork_lane(before.workspace, draft.workspace)
        copy_home(before, draft)
        if briefed:
            briefed.give(draft)
            source = replace(source, read=briefed.read, to_tell=(*source.to_tell, briefed.to_tell))
        with handed_to_runner(context, run.id, secrets) as lease:
            new = Lane("", spec, prompt, lease.token, parent=source.id, session=source.session, to_tell=source.to_tell)
            new = replace(new, read=source.read, is_behind=source.is_behind)
            new = context.store.runs.add_lane(run.id, new)
            after = context.home.lane(run.id, new.id)
            remove_tree(after.folder)
            draft.folder.rename(after.folder)
            with contextlib.suppress(FileNotFoundError):
                shutil.copyfile(before.transcript, after.transcript)
            context.store.runs.update(run.id, evidence=None)
    return find_run(context, run.id), new


def shell(context: Context, run: Run, lane_name: str) -> int:
    """A terminal with the lane's files and network, and no key. What is changed there becomes the lane's work."""
    from fanlane.runner.foreground import leased, run_shell

    _refuse_direct(run)
    check_started(run, run.lane(lane_name), "open a shell in")
    if (spec := run.lane(lane_name).spec).module:
        context.warn(f"{spec.provider} has no shell, so this one runs on {spec.for_shell.provider}.")
    secrets = granting_nothing(context, configuration(context, run.root), run)
    with leased(context.store, run) as lease:
        with context.store.database.transaction():
            run = context.store.runs.get(run.id) or run
            lane = run.lane(lane_name)
            if not lane.is_busy and lane.spec.installed:
                lane = replace(lane, runner=lease.token, is_held=True)
                context.store.runs.put_lane(run.id, lane)
        if lane.runner != lease.token:
            why = "is in use" if lane.spec.installed else "came from a patch"
            context.warn(f"Lane {lane.id} {why}, so this shell has a copy of its files, which is then thrown away.")
        try:
            status = asyncio.run(run_shell(context.store, run, lease, lane, secrets))
        except ProviderError as error:
            raise FanlaneError(f"The shell did not start: {error}") from None
    if lane.runner == lease.token and run.facts.settings.check:
        after = find_run(context, run.id).lane(lane.id)
        if not after.check and (after.files or lane.check):
            with handed_to_runner(context, run.id, secrets):
                context.warn(f"Lane {lane.id} is being checked again. For the result: fanlane status {run.id} --wait")
            return status
    if lane.runner == lease.token and run.facts.previews:
        start_photographer(context.store, run.id, secrets)
    return status


def _refuse_direct(run: Run) -> None:
    if run.facts.settings.direct:
        raise FanlaneError("A direct lane has one turn, or your own edits would pass for its work. Start a new run.")


def _located(context: Context, installed: Installed) -> Installed:
    is_of_the_host = bool(installed.programs)
    return locate(installed.definition, context.environ, context.home.adapters) if is_of_the_host else installed


def current_specs(
    context: Context, run: Run, lanes: Sequence[Lane], budget: float | None, text: str
) -> tuple[list[LaneSpec], Secrets, str]:
    """Finds lanes' agents and keys again, as both may have changed. Also returns the text without keys."""
    _refuse_direct(run)
    if any(lane.spec.policy.credentials for lane in lanes) and is_total_spent(context.home, run):
        raise FanlaneError(
            f"Nothing was started: the total budget of run {run.id} is spent.",
            instead("Raise it, in USD", "budget", run=run.id, amount=...),
        )
    configured = configuration(context, run.root)
    for lane in lanes:
        if lane.spec.installed:
            check_unchanged(configured.payments, lane.spec)
    secrets, specs = read_secrets(context, configured, [lane.spec for lane in lanes]), []
    for lane in lanes:
        spec = lane.spec
        if spec.installed is None:
            raise FanlaneError(f"Lane {lane.id} came from a patch, so it has no agent. Accept it, then start a run.")
        specs.append(
            replace(
                spec,
                installed=_located(context, spec.installed),
                payers=tuple(
                    payer(secrets.credentials[each.name], context.environ) for each in spec.policy.credentials
                ),
                policy=replace(spec.policy, budget=budget or spec.policy.budget),
            )
        )
    return specs, secrets, keyless_text(context, secrets.guarded, text)
