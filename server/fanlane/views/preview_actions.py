"""What the user can do about a run's previews."""

from collections.abc import Iterator
from typing import Any

from fanlane.model.lane import Lane
from fanlane.model.run import Run
from fanlane.model.text import one_line
from fanlane.protocol.wire import Action, Input, Reply


def _action(run: Run, id: str, title: str, ask: Input | None = None, **arguments: Any) -> Action:
    return Action(id=id, title=title, command="fanlane.preview", arguments={"run": run.id, **arguments}, input=ask)


def _ask_for_command(run: Run, value: str) -> Input:
    return Input(argument="preview", prompt=f"Run {run.id}: the command that serves the app", kind="line", value=value)


def of_run(run: Run) -> Iterator[Action]:
    if previews := run.facts.previews:
        prompt = f"Run {run.id}: the pages' paths, with blanks between"
        paths = " ".join(each.replace(" ", "%20") for each in previews.app.pages)
        pages = Input(argument="pages", prompt=prompt, kind="line", value=paths)
        yield _action(run, "previews", "Show the pictures of the app")
        yield _action(run, "preview-again", "Take the pictures again", again=True)
        yield _action(run, "preview-pages", "Photograph other pages", pages)
        yield _action(run, "preview-command", "Serve the app another way", _ask_for_command(run, previews.app.command))
    elif not run.facts.settings.plan:
        yield _action(run, "previews", "Take pictures of each lane's app")


def of_lane(run: Run, lane: Lane) -> Iterator[Action]:
    if run.facts.previews and not (lane.is_busy or lane.is_referee) and (lane.state == "done" or lane.files):
        arguments = {"run": run.id, "lane": lane.id}
        yield Action(id="live", title=f"Open the app of lane {lane.id}", command="fanlane.live", arguments=arguments)


def choice_of_commands(run: Run, suggested: str | None) -> Reply:
    title = "Give another command" if suggested else "Give the command that serves it"
    actions = [_action(run, "preview-suggested", one_line(suggested), preview=suggested)] if suggested else []
    actions.append(_action(run, "preview-command", title, _ask_for_command(run, suggested or "")))
    return Reply(message="How is the app served? It runs in a sandbox with no key.", actions=actions, is_choice=True)
