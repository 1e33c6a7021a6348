"""Has pictures taken of a run that is under way or has ended."""

from collections.abc import Sequence
from dataclasses import replace

from fanlane.model.errors import FanlaneError, instead
from fanlane.model.preview import BASE, App, Previews, checked_command, checked_pages
from fanlane.model.run import Renewal, Run, RunFacts
from fanlane.runner.previews.leases import start_photographer
from fanlane.runner.previews.subjects import has_app, is_ready
from fanlane.service.configuration import configuration
from fanlane.service.context import Context, check_present
from fanlane.service.lanes.holding import latest
from fanlane.service.lanes.recovering import check_started
from fanlane.service.previews.choosing import no_command, require_parts
from fanlane.service.previews.gallery import gallery
from fanlane.service.review.renewing import renewed, todays_plan
from fanlane.service.start.guarded_keys import granting_nothing, refuse_command
from fanlane.service.start.request import Request


def knows_app(context: Context, run: Run) -> bool:
    return bool(run.facts.previews or configuration(context, run.root).config.preview)


def take_pictures(
    context: Context, run: Run, command: str | None = None, pages: Sequence[str] = (), *, again: bool = False
) -> Run:
    """Returns once those that are missing or outdated have been begun.

    With `again`, a command or pages, that is all of them, and the apps get today's settings and packages.
    """
    if run.facts.settings.plan:
        raise FanlaneError(f"The lanes of run {run.id} only planned, so they changed no app.")
    before, shown = run.facts.previews, gallery(context, run)
    if shown and command is None and not pages and not again and not shown.is_lacking:
        return run
    check_present(run)
    is_anew = again or command is not None or bool(pages) or not (before and before.taken)
    configured = configuration(context, run.root)
    if command is None and not (command := before.app.command if before else configured.config.preview or None):
        raise no_command(context, run.facts.snapshot.project)
    app = App(
        checked_command(command), checked_pages(pages or (before.app.pages if before else configured.config.pages))
    )
    require_parts(context, [lane.spec for lane in run.lanes], run.facts.settings)
    secrets = granting_nothing(context, configured, run)
    refuse_command(secrets.guarded, "The preview's command, or a page,", repr(app))
    if is_anew:
        plan, _ = todays_plan(context, run, configured, Request(task=""))
        with renewed(context, run, plan, run.facts.settings.check) as today:
            context.store.runs.change(run.id, lambda facts: _with_app(facts, app, today))
    start_photographer(context.store, run.id, secrets)
    return latest(context, run)


def _with_app(facts: RunFacts, app: App, today: Renewal) -> RunFacts:
    previews, request = facts.previews or Previews(app), facts.request
    if request is not None and not (facts.previews and facts.previews.app == app):  # So that `again` has it too.
        request = {**request, "preview": app.command, "pages": list(app.pages)}
    previews = replace(previews, app=app, round=previews.round + 1)
    return replace(facts, previews=previews, for_apps=today, request=request)


def live_subject(run: Run, name: str) -> str:
    """The id of the lane whose app is to be opened, or `BASE`."""
    if name.lower() == BASE:
        return BASE
    lane = run.lane(name)
    if lane.is_referee:
        raise FanlaneError(f"Lane {lane.id} is a referee, which has no app of its own.")
    check_started(run, lane, "open")
    if not has_app(lane):
        raise FanlaneError(f"Lane {lane.id} stopped before it changed a file, so its app is the base's.")
    if not is_ready(run, lane):
        raise FanlaneError(
            f"Lane {lane.id} is still in use. Its app can be opened once it has ended.",
            instead("Wait for it", "status", run=run.id, wait=True),
        )
    return lane.id
