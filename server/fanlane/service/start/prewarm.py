"""What is done for a run while the user is still writing its task: the snapshot, and the base's check."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from fanlane.model.errors import FanlaneError
from fanlane.model.lane import LaneSpec
from fanlane.model.run import BaseFailure, RunFacts
from fanlane.runner.launch import Secrets
from fanlane.service.configuration import configuration
from fanlane.service.context import Context
from fanlane.service.review.working_copy import Buffers
from fanlane.service.start.guarded_keys import guarded_keys, knows_no_key_yet
from fanlane.service.start.planning import RunPlan, shared_settings
from fanlane.service.start.providers import sandbox_choices
from fanlane.service.start.request import Request, with_template
from fanlane.service.start.starting import snapshot_for
from fanlane.workspace.project import find_project


@contextmanager
def expected_run(context: Context, request: Request, buffers: Buffers) -> Iterator[tuple[RunFacts, LaneSpec]]:
    """The run that this request would start, and where its checks would run. Its snapshot lasts for the body."""
    project = find_project(context.cwd)
    configured = configuration(context, project.root)
    if knows_no_key_yet(configured):
        raise FanlaneError("No snapshot is taken before the keys that must stay out of it are known.")
    if request.gpu:
        raise FanlaneError("Nothing gets the GPU before the user has started a run.")
    request = with_template(request, configured.config)
    plan = RunPlan(
        request, project, configured, (), shared_settings(context, configured, request, has_agents=False), ()
    )
    with snapshot_for(context, plan, buffers) as (snapshot, plan):
        choice = sandbox_choices(context, configured, request)[0]
        if choice.is_foreign:
            raise FanlaneError("No image is built, and nothing is installed, before the user has started a run.")
        yield (
            RunFacts("", time.time(), snapshot, plan.settings),
            LaneSpec("", None, choice.provider, image=choice.image),
        )


async def check_base(context: Context, facts: RunFacts, spec: LaneSpec) -> BaseFailure | None:
    from fanlane.runner.checks.prewarm import check_early

    guarded = guarded_keys(context, configuration(context, facts.snapshot.project.root))
    return await check_early(context.store, facts, spec, Secrets(context.environ, guarded))
