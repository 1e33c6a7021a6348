"""A fan-out as the user asks for it, before any name in it is looked up."""

import difflib
import os
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

from fanlane.config.schema import Config
from fanlane.model.errors import UsageError
from fanlane.model.text import byte_size, one_line

LONGEST_TASK = 100 << 10


@dataclass(frozen=True)
class Wanted:
    kind: Literal["agent", "command"]
    text: str
    """NAME or NAME:MODEL, or a shell command."""


@dataclass(frozen=True)
class Request:
    """Whatever is empty comes from the template, then from the configuration."""

    task: str
    lanes: tuple[Wanted, ...] = ()
    count: int | None = None
    mix: str | None = None
    template: str | None = None
    providers: tuple[str, ...] = ()
    images: tuple[str, ...] = ()
    check: str | Literal[False] | None = None
    cross_tests: bool | None = None
    setup: str | None = None
    network: str | None = None
    allow_hosts: tuple[str, ...] = ()
    allow_ports: tuple[int, ...] = ()
    credentials: tuple[str, ...] = ()
    time_limit: float | None = None
    memory: int | None = None
    disk: int | None = None
    budget: float | None = None
    parallel: int | None = None
    include: tuple[str, ...] = ()
    revision: str | None = None
    direct: bool = False
    publish: tuple[int, ...] = ()
    keep_sandbox: bool = False
    ask: bool | None = None


def wanted_lanes(agents: Collection[str], commands: Collection[str]) -> tuple[Wanted, ...]:
    return (*(Wanted("agent", text) for text in agents), *(Wanted("command", text) for text in commands))


def checked_prompt(text: str, what: str = "task") -> str:
    if not text.strip():
        raise UsageError(f'The {what} is empty. Say what the agents should do, like "Fix the failing test".')
    if "\0" in text or len(text.encode(errors="replace")) > LONGEST_TASK:
        raise UsageError(
            f"The {what} must be text of at most {byte_size(LONGEST_TASK)}. Put long material in a file of the "
            "project, and name that file."
        )
    try:
        return os.fsencode(text).decode(errors="replace")
    except UnicodeEncodeError:
        return text.encode(errors="replace").decode()


def unknown(what: str, name: str, known: Collection[str], fix: str = "") -> UsageError:
    close = difflib.get_close_matches(name.lower(), known, 1)
    guess = f" Did you mean {close[0]}?" if close else ""
    choices = f" Choose from: {', '.join(known)}." if known else ""
    return UsageError(f"There is no {what} '{one_line(name, 60)}'.{guess}{choices} {fix}".rstrip())


def with_template(request: Request, config: Config) -> Request:
    if request.template is None:
        return request
    if (template := config.templates.get(request.template)) is None:
        raise unknown("template", request.template, config.templates, "Add one as [templates.NAME] in the config.")
    if not (request.lanes or request.mix):
        request = replace(request, lanes=wanted_lanes(template.agents, template.commands), mix=template.mix)
    return replace(
        request,
        count=template.count if request.count is None else request.count,
        providers=request.providers or tuple(template.providers),
        images=request.images or tuple(template.images),
        check=template.check if request.check is None else request.check,
        network=request.network or template.network,
        allow_hosts=(*template.allow_hosts, *request.allow_hosts),
        credentials=(*template.credentials, *request.credentials),
        time_limit=request.time_limit or template.time_limit,
        memory=request.memory or template.memory,
        budget=request.budget or template.budget,
    )
