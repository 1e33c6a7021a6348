"""The request that would start a run again."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, islice
from typing import Any

from fanlane.model.errors import FanlaneError, instead
from fanlane.model.lane import LaneSpec
from fanlane.model.run import CheckOptions, Run
from fanlane.service.context import Context, check_present
from fanlane.service.start.attachments import copies_in
from fanlane.service.start.request import Request, Wanted, request_of


def stored(context: Context, request: Request) -> dict[str, Any]:
    """For `RunFacts.request`. Writing directly to the project has to be asked for each time."""
    given = request.model_dump(include=set(Request.model_fields) - {"task", "direct"}, exclude_defaults=True)
    return given | ({"attach": [str(context.cwd / path) for path in request.attach]} if request.attach else {})


def request_again(context: Context, run: Run, lane: str | None = None) -> Request:
    """With `lane`, for that lane's agent alone."""
    check_present(run)
    if run.referees and (lane is None or lane == "all"):
        run = replace(run, lanes=run.attempts)
    specs = [each.spec for each in run.chosen(lane) if each.spec.installed]
    if not specs:
        raise FanlaneError(
            f"Run {run.id} came from patches, so it has no agent to run again.", instead("Start a run", "run", task=...)
        )
    if run.facts.request is None:
        request = _from_settings(run)
    else:
        request = Request.model_validate({**run.facts.request, "task": run.facts.task})
        request = request.model_copy(update={"attach": _attached(context, run, request.attach), **_mended(run)})
    if len(specs) == len(run.lanes) and lane is None and (request.lanes or request.mix):
        return request
    originals = [each.spec for each in run.chosen(lane) if each.spec.installed and each.parent is None]
    return request.model_copy(update=_lanes(originals or specs))


def _mended(run: Run) -> dict[str, Any]:
    """What checking again may have put right. Hosts and files that were given to the checks are not the agents'."""
    names = {"check", "setup", "cross_tests"}
    return request_of(run.facts.options).model_dump(include=names) if run.facts.options else {}


def _attached(context: Context, run: Run, paths: list[str]) -> list[str]:
    """The task's files as they are now. If one has gone, or was pasted and has no path, the run's own copies."""
    first = next((lane for lane in run.lanes if lane.parent is None), run.lanes[0])
    home = context.home.lane(run.id, first.id)
    copies = copies_in(replace(home, folder=home.turns / "1") if 1 in first.saved_turns else home)
    return paths if len(paths) >= len(copies) and all(map(os.path.isfile, paths)) else copies or paths


def _from_settings(run: Run) -> Request:
    """For a run that was stored without its request."""
    settings = run.facts.settings
    return request_of(run.facts.options or CheckOptions()).model_copy(
        update={
            "task": run.facts.task,
            "budget": run.lanes[0].spec.policy.budget,
            "ask": settings.ask or None,
            "revision": run.facts.snapshot.revision,
            "publish": list(settings.publish),
            "keep_sandbox": settings.keep_sandbox,
        }
    )


def _lanes(specs: Sequence[LaneSpec]) -> dict[str, Any]:
    """The fields of a request that makes these lanes. Each agent ran in each of the sandboxes."""
    first = specs[0].provider, specs[0].image
    wanted = [_wanted(each) for each in specs if (each.provider, each.image) == first]
    named = list(dict.fromkeys(wanted))
    if list(islice(cycle(named), len(wanted))) != wanted:
        named = wanted
    return {
        "agents": [each.text for each in named if each.kind == "agent"],
        "commands": [each.text for each in named if each.kind == "command"],
        "order": [each.kind for each in named],
        "count": len(wanted) if len(wanted) > len(named) else None,
        "mix": None,
        "providers": list(dict.fromkeys(each.provider for each in specs)),
        "images": list(dict.fromkeys(each.image for each in specs if each.image)),
    }


def _wanted(spec: LaneSpec) -> Wanted:
    if spec.installed and spec.agent == "command":
        return Wanted("command", spec.installed.definition.argv[-1])
    return Wanted("agent", spec.label)
