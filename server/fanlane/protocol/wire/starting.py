"""What a run can be started with, and the sandboxes of this machine."""

from typing import Literal

from fanlane.protocol.wire.base import Row, Wire
from fanlane.protocol.wire.replies import Action
from fanlane.service.start.request import Choice


class AgentOption(Wire):
    name: str
    usable: bool
    detail: str
    """Its version and whose key pays, or what is missing and the fix."""
    models: list[str]
    """Those that the tiers name. Any other may be typed."""


class McpOption(Wire):
    name: str
    usable: bool
    detail: str
    """What it runs or where it is, or why it is refused."""


class SetupStep(Wire):
    id: Literal["sandbox", "node", "agent", "key", "demo"]
    title: str
    done: bool
    detail: str
    """What was found, or what is missing. It names no flag."""
    actions: list[Action]
    """Each does the whole step, the likeliest first."""


class Setup(Wire):
    """The way from an installed server to a first run."""

    ready: bool
    """Whether an agent can run."""
    steps: list[SetupStep]


class SetupChanged(Wire):
    """A key was stored or forgotten, or something was installed. Ask again for the set-up and a form's options."""


class Paths(Wire):
    paths: list[str]
    """From the project's root, the best match first."""


class Options(Wire):
    project: str
    choice: Choice
    """The project's last one, or else the default. It has no lanes if no agent is usable."""
    agents: list[AgentOption]
    tiers: list[str]
    templates: list[str]
    providers: list[str]
    networks: list[str]
    mcp: list[McpOption] = []
    """The user's own MCP servers, for `Choice.mcp`."""
    preview: str | None = None
    """A command that seems to serve the project's app. Offer it for `Choice.preview`, and never fill it in unasked."""


class Plan(Wire):
    """What a run would be. Nothing has been spent."""

    lanes: int
    rows: list[Row]
    notes: list[str]
    actions: list[Action]
    """Such as trusting the project's file. Plan again after one."""
    shown: str
    """Give it to `fanlane.run`, which then starts this plan or refuses."""


class ProviderCheck(Wire):
    name: str
    state: Literal["passed", "failed", "unsupported"]
    detail: str


class Provider(Wire):
    name: str
    usable: bool
    reason: str
    warnings: list[str]
    capabilities: list[str]
    checks: list[ProviderCheck]
    """Those of the conformance suite, if it was asked for."""
