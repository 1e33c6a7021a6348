"""A fan-out as the user asks for it, before any name in it is looked up."""

import difflib
import os
from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ConfigDict

from fanlane.model import quantities
from fanlane.model.errors import UsageError
from fanlane.model.run import CheckOptions
from fanlane.model.text import byte_size, one_line

if TYPE_CHECKING:
    from fanlane.config.schema import Config

LONGEST_TASK = 100 << 10


@dataclass(frozen=True)
class Wanted:
    kind: Literal["agent", "command"]
    text: str
    """NAME or NAME:MODEL, or a shell command."""


class Choice(BaseModel):
    """What to fan a task out to. An editor remembers this much from one run to the next."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    agents: list[str] = []
    """Each is NAME or NAME:MODEL."""
    commands: list[str] = []
    count: int | None = None
    mix: str | None = None
    template: str | None = None
    providers: list[str] = []
    network: str | None = None
    check: str | None = None
    """The test command. Without one it is detected, and an empty one runs no tests."""
    time_limit: str | None = None
    budget: float | None = None
    ask: bool | None = None
    mcp: list[str] = []
    """The user's MCP servers that lanes get."""
    until_pass: bool = False
    """Lanes start in turn, the cheapest first, until one has real evidence."""
    retry: bool | None = None
    """A lane that breaks tests gets its failures back, for one more turn."""
    total_budget: float | None = None
    """For all of the run's lanes together."""
    referee_budget: float | None = None
    """With one, a referee starts by itself when the best lanes are level."""
    browser: bool = False
    preview: str | None = None
    """The command that serves the app. Without one the configuration's counts, and an empty one takes no pictures."""
    pages: list[str] = []
    """The paths of the app that are photographed."""
    gpu: bool = False


class Request(Choice):
    """Whatever is empty comes from the template, then from the configuration."""

    task: str
    order: list[Literal["agent", "command"]] = []
    """How `agents` and `commands` take turns, as lanes are lettered in that order. By default agents come first."""
    images: list[str] = []
    allow_hosts: list[str] = []
    allow_ports: list[int] = []
    credentials: list[str] = []
    include: list[str] = []
    setup: str | None = None
    memory: str | None = None
    disk: str | None = None
    parallel: int | None = None
    revision: str | None = None
    direct: bool = False
    publish: list[int] = []
    keep_sandbox: bool = False
    cross_tests: bool | None = None
    attach: list[str] = []
    """Paths of files for the agents to read."""
    plan: bool = False
    """Lanes plan, and edit nothing."""

    @property
    def lanes(self) -> list[Wanted]:
        left = {"agent": list(self.agents), "command": list(self.commands)}
        ordered = [Wanted(kind, left[kind].pop(0)) for kind in self.order if left[kind]]
        return [*ordered, *wanted_lanes(left["agent"], left["command"])]

    def check_options(self) -> CheckOptions:
        return CheckOptions(
            check=False if self.check == "" else self.check,
            setup=self.setup,
            network=self.network,
            allow_hosts=tuple(self.allow_hosts),
            allow_ports=tuple(self.allow_ports),
            include=tuple(self.include),
            time_limit=None if self.time_limit is None else quantities.seconds(self.time_limit),
            memory=None if self.memory is None else quantities.size(self.memory),
            cross_tests=self.cross_tests,
        )


def request_of(options: CheckOptions) -> Request:
    return Request(
        task="",
        check="" if options.check is False else options.check,
        setup=options.setup,
        network=options.network,
        allow_hosts=list(options.allow_hosts),
        allow_ports=list(options.allow_ports),
        include=list(options.include),
        time_limit=_time_limit(options.time_limit),
        memory=_size(options.memory),
        cross_tests=options.cross_tests,
    )


def _time_limit(seconds: float | None) -> str | None:
    return f"{seconds:f}s" if seconds else None


def _size(count: int | None) -> str | None:
    return f"{count / 1024:.10f}k" if count else None


def wanted_lanes(agents: Collection[str], commands: Collection[str]) -> list[Wanted]:
    return [*(Wanted("agent", text) for text in agents), *(Wanted("command", text) for text in commands)]


def checked_prompt(text: str, what: str = "task") -> str:
    if not text.strip():
        raise UsageError(f'The {what} is empty. Say what the agents should do, like "Fix the failing test".')
    if "\0" in text:
        raise UsageError(f"The {what} holds a NUL, so it is not text. Take that out.")
    if len(text.encode(errors="replace")) > LONGEST_TASK:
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


def with_template(request: Request, config: "Config") -> Request:
    if request.template is None:
        return request
    if (template := config.templates.get(request.template)) is None:
        raise unknown("template", request.template, config.templates, "Add one as [templates.NAME] in the config.")
    lanes = {"agents": template.agents, "commands": template.commands, "mix": template.mix}
    return request.model_copy(
        update={
            **({} if request.lanes or request.mix else lanes),
            "count": template.count if request.count is None else request.count,
            "providers": request.providers or template.providers,
            "images": request.images or template.images,
            "check": template.check if request.check is None else request.check,
            "preview": ("" if template.preview is False else template.preview)
            if request.preview is None
            else request.preview,
            "pages": request.pages or template.pages,
            "network": request.network or template.network,
            "allow_hosts": [*template.allow_hosts, *request.allow_hosts],
            "credentials": [*template.credentials, *request.credentials],
            "browser": request.browser or template.browser,
            "time_limit": request.time_limit or _time_limit(template.time_limit),
            "memory": request.memory or _size(template.memory),
            "budget": request.budget or template.budget,
            "total_budget": template.total_budget if request.total_budget is None else request.total_budget,
            "until_pass": request.until_pass or template.until_pass,
            "retry": template.retry if request.retry is None else request.retry,
        }
    )
