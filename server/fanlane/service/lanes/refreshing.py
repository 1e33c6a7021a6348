"""Moves lanes onto the project as it is now.

First the run gets the new snapshot as its base, in one transaction, and every lane's hunks are carried onto it. Then
each chosen lane has its files made anew. A lane whose files stay behind is merged again whenever it is collected.
"""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from fanlane.model.errors import FanlaneError, instead
from fanlane.model.lane import Lane
from fanlane.model.run import CheckOptions, Lease, Run
from fanlane.model.snapshot import Setup, Snapshot
from fanlane.review.merge import merge
from fanlane.runner.briefing import keep_decisions
from fanlane.runner.launch import Secrets
from fanlane.runner.moving import Moved, has_to_move, move_files
from fanlane.runner.rebasing import rebase
from fanlane.service.configuration import configuration
from fanlane.service.context import Context, check_present
from fanlane.service.lanes.holding import check_again, check_free, held, is_free, latest
from fanlane.service.lanes.live import Scratch
from fanlane.service.review.intents import exclusively
from fanlane.service.review.working_copy import NO_BUFFERS, Buffers, within
from fanlane.service.runs import find_run
from fanlane.service.start.guarded_keys import granting_nothing, guarded_keys
from fanlane.service.start.planning import RunPlan
from fanlane.service.start.request import request_of
from fanlane.service.start.starting import forget_snapshots, snapshot_for
from fanlane.workspace.diff.project_diff import changes_since, head_now, is_same_state
from fanlane.workspace.lane.layout import find_lane
from fanlane.workspace.snapshot.stored_tree import StoredTree

_TRIES = 5


@dataclass(frozen=True)
class Refreshed:
    run: Run
    is_rebased: bool
    """Whether the project had changed since the run's snapshot."""
    moved: Mapping[str, Moved]
    reverts: tuple[str, ...]
    """The lanes that had reverted uncommitted work of the user's. That is not carried along."""

    @property
    def losses(self) -> list[str]:
        """What did not come along."""
        left = ((name, ", ".join(each.left[:5])) for name, each in self.moved.items() if each.left)
        lines = [f"Only the earlier files of lane {name} have its work in {where}." for name, where in left]
        return lines + [f"The hunks of lane {name} that reverted your work are left out." for name in self.reverts]


def refresh(context: Context, run: Run, lane: str | None, buffers: Buffers = NO_BUFFERS) -> Refreshed:
    """Without a lane's name, those that are busy stay behind. Returns once the checks have started."""
    if not (names := [each.id for each in run.chosen(lane) if is_free(each) and not each.uncollected]):
        check_free(context, run, run.chosen(lane)[0])
    return refresh_lanes(context, run, names, buffers, checks=True)


def refresh_lanes(context: Context, run: Run, names: Sequence[str], buffers: Buffers, *, checks: bool) -> Refreshed:
    from fanlane.runner.foreground import leased

    if run.facts.settings.direct:
        raise FanlaneError("A direct lane works in the project itself, so there is nothing to refresh.")
    check_present(run)
    chosen, configured = [run.lane(name) for name in names], configuration(context, run.root)
    secrets = granting_nothing(context, configured, run)
    request = request_of(run.facts.options or CheckOptions()).model_copy(update={"check": ""})
    plan = RunPlan(request, run.facts.snapshot.project, configured, (), run.facts.settings, ())
    with leased(context.store, run) as lease:
        is_rebased = _rebase(context, run, plan, chosen, buffers, lease, secrets)
        moved = {each.id: done for each in chosen if (done := _move(context, run, each, lease, secrets))}
    forget_snapshots(context)
    if checks:
        check_again(context, run, secrets)
    reverts = tuple(each.id for each in run.lanes if each.reverts and is_rebased)
    return Refreshed(find_run(context, run.id), is_rebased, moved, reverts)


def _rebase(
    context: Context, run: Run, plan: RunPlan, chosen: list[Lane], buffers: Buffers, lease: Lease, secrets: Secrets
) -> bool:
    for _ in range(_TRIES):
        decisions = latest(context, run).facts.decisions
        with snapshot_for(context, plan, buffers) as (snapshot, _):
            if is_same_state((run := latest(context, run)).facts.snapshot, snapshot):
                return False
            for each in chosen:  # A setup that fails should leave everything as it was.
                _set_up(context, _on(run, snapshot), each, lease, secrets)
            for each in latest(context, run).lanes:
                if each.spec.installed and not each.spec.is_command:
                    keep_decisions(context.store, run, each, secrets.guarded)
            with exclusively(context, run.root):
                run = latest(context, run)
                # An accept that came after the snapshot is not in it.
                if run.facts.decisions == decisions and rebase(context.store, run, snapshot):
                    return True
    raise FanlaneError(
        f"Nothing was refreshed: the hunks of run {run.id} kept changing meanwhile.",
        instead("Try again", "refresh", run=run.id),
    )


def _on(run: Run, snapshot: Snapshot) -> Run:
    return replace(run, facts=replace(run.facts, snapshot=snapshot))


def _set_up(context: Context, run: Run, lane: Lane, lease: Lease, secrets: Secrets) -> Setup | None:
    from fanlane.runner.foreground import set_up
    from fanlane_providers.api import ProviderError

    folder = find_lane(context.home.lane(run.id, lane.id).workspace)
    if folder is None or not (folder.setup or run.facts.settings.setup):
        return None
    try:
        return asyncio.run(set_up(context.store, run, lease, lane.spec, secrets))
    except (FanlaneError, ProviderError) as error:
        raise FanlaneError(f"Lane {lane.id} was not refreshed: {error}") from None


def _move(context: Context, run: Run, lane: Lane, lease: Lease, secrets: Secrets) -> Moved | None:
    run = latest(context, run)
    if not any(each.id == lane.id and is_free(each) and has_to_move(context.store, run, each) for each in run.lanes):
        return None
    with held(context, run, lane.id, lease) as (run, lane):
        return move_files(context.store, run, lane, _set_up(context, run, lane, lease, secrets))


def has_moved_on(context: Context, run: Run, names: Sequence[str], buffers: Buffers = NO_BUFFERS) -> bool:
    """Whether the project has a commit or an edit that these lanes lack. Their own accepted hunks do not count.

    It takes no snapshot, and reads only the files whose times have changed.
    """
    snapshot, lanes = run.facts.snapshot, [run.lane(name) for name in names]
    if run.facts.settings.direct or snapshot.revision or not run.root.is_dir():
        return False
    if any(each.is_behind for each in lanes) or head_now(snapshot) != snapshot.head:
        return True
    keys, blobs = guarded_keys(context, configuration(context, run.root)), Scratch(context, run)
    changes = changes_since(snapshot, blobs.folder.with_name("present"), within(run.root, buffers), blobs, keys)
    for each in lanes if changes else ():
        own = {change.path: change.new for change in context.store.hunks.result(run.id, each.id)}
        if merge(changes, StoredTree(snapshot, blobs, own), blobs).files:
            return True
    return False
