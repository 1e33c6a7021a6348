"""Brings patches from outside in as the lanes of a new run."""

import os
import time
from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import Path

from fanlane.model.errors import UsageError
from fanlane.model.files import Mode
from fanlane.model.lane import Lane, LaneSpec
from fanlane.model.run import Run, RunFacts
from fanlane.model.snapshot import Snapshot
from fanlane.model.text import one_line, shown_path
from fanlane.patches.apply import apply_patch
from fanlane.review.draft import Draft
from fanlane.runner.launch import Secrets
from fanlane.runner.results import propose
from fanlane.service.configuration import configuration
from fanlane.service.context import Context
from fanlane.service.review.working_copy import NO_BUFFERS, Buffers, WorkingCopy
from fanlane.service.runs import find_run
from fanlane.service.start.agents import MOST_LANES
from fanlane.service.start.guarded_keys import guarded_keys
from fanlane.service.start.patch_files import read_patch_file
from fanlane.service.start.planning import RunPlan, shared_settings
from fanlane.service.start.providers import sandbox_choices, settings_on
from fanlane.service.start.request import Request
from fanlane.service.start.starting import check_options, handed_to_runner, snapshot_for
from fanlane.workspace.project import find_project
from fanlane.workspace.snapshot.store import file_paths, read_file


def import_patches(context: Context, paths: Sequence[Path], request: Request, buffers: Buffers = NO_BUFFERS) -> Run:
    """If any patch does not apply, no run is made."""
    if not 0 < len(paths) <= MOST_LANES:
        raise UsageError(f"A run takes 1 to {MOST_LANES} patches, not {len(paths)}.")
    patches, project = [read_patch_file(path) for path in paths], find_project(context.cwd)
    configured = configuration(context, project.root)
    choice = sandbox_choices(context, configured, request)[0]
    settings = settings_on([choice], shared_settings(context, configured, request, has_agents=False))
    plan = RunPlan(request, project, configured, (), settings, tuple(configured.notes))
    with snapshot_for(context, plan, buffers) as (snapshot, plan):
        blobs = Draft(WorkingCopy(project.root, NO_BUFFERS), context.home.undo_contents(project.root))
        results = [apply_patch(patch, partial(_base, snapshot), blobs, file_paths(snapshot)) for patch in patches]
        keys = guarded_keys(context, configured)
        for path, patch, changes in zip(paths, patches, results, strict=True):
            names = "\n".join((path.name, patch.subject, *(change.path for change in changes)))
            contents = (blobs.read(change.new.oid) for change in changes if change.new)
            for content in chain([os.fsencode(names)], contents):
                keys.refuse_in(shown_path(keys.hidden_in(path.name)), content, "Take it out of the patch.")
        task = plan.request.task or "Imported: " + one_line(", ".join(path.name for path in paths))
        facts = RunFacts(task, time.time(), snapshot, plan.settings, plan.notes, options=check_options(plan))
        with handed_to_runner(context, facts, Secrets(dict(context.environ), keys)) as lease:
            for path, patch, changes in zip(paths, patches, results, strict=True):
                spec = LaneSpec(one_line(path.name, 60), None, choice.provider, image=choice.image)
                lane = context.store.runs.add_lane(
                    lease.run, Lane("", spec, task, lease.token, action=one_line(patch.subject))
                )
                for entry in (entry for change in changes for entry in (change.old, change.new) if entry):
                    context.home.objects(lease.run).put(blobs.read(entry.oid))
                run = context.store.runs.get(lease.run)
                assert run
                propose(context.store, run, lane.id, changes)
    return find_run(context, lease.run)


def _base(snapshot: Snapshot, path: str) -> tuple[Mode, bytes] | None:
    found = read_file(snapshot, path)
    return (found[0].mode, found[1]) if found else None
