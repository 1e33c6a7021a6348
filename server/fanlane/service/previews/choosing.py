"""Which app a new run photographs. None is ever started on a guess."""

from collections.abc import Sequence

from fanlane.model.errors import FanlaneError, NextStep, UsageError, again
from fanlane.model.lane import LaneSpec
from fanlane.model.preview import App, checked_command, checked_pages
from fanlane.model.run import Settings
from fanlane.model.snapshot import Project
from fanlane.service.configuration import Configuration
from fanlane.service.context import Context
from fanlane.service.start.request import Request


def suggestion(context: Context, project: Project) -> str | None:
    from fanlane.ecosystems.dev_servers import suggest_server

    return suggest_server(project.root, project.folder, context.environ)


def no_command(context: Context, project: Project) -> UsageError:
    ways: list[NextStep] = [again("Give the command that serves it", preview=...)]
    if suggested := suggestion(context, project):
        ways.insert(0, again(f"Serve it with {suggested}", preview=suggested))
    return UsageError("fanlane has not been told how to start the app. No `preview` is in the configuration.", *ways)


def require_parts(context: Context, lanes: Sequence[LaneSpec], settings: Settings) -> None:
    from fanlane.service.start.browser import check_browser

    try:
        check_browser(context, [lane.for_shell for lane in lanes], settings)
    except FanlaneError as error:
        fixes = (way for way in error.ways if way.verb)  # The others change what a lane's browser was asked for with.
        raise FanlaneError(f"Pictures of the app need a browser in the sandbox. {error}", *fixes) from None


def chosen_app(
    context: Context,
    project: Project,
    configured: Configuration,
    request: Request,
    lanes: Sequence[LaneSpec],
    settings: Settings,
) -> tuple[App | None, list[str]]:
    """Also gives notes. What only the configuration asks for is left out where it cannot work, and stops no run."""
    config, is_asked = configured.config, bool(request.preview or request.pages)
    command = config.preview if request.preview is None else request.preview
    if request.plan and request.preview:
        raise UsageError("Lanes that only plan change no app.", again("Take no pictures", preview="", pages=None))
    if request.pages and not command and request.preview is None and not request.plan:
        raise no_command(context, project)
    if request.plan or not command:
        return None, []
    app = App(checked_command(command), checked_pages(request.pages or config.pages))
    try:
        require_parts(context, lanes, settings)
    except FanlaneError as error:
        if is_asked:
            raise
        return None, [
            f"The configuration's preview is left out. {error}" + " `fanlane doctor` has the fix." * bool(error.ways)
        ]
    return app, []
