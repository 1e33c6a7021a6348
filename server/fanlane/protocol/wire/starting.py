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


class Options(Wire):
    project: str
    choice: Choice
    """The project's last one, or else the default. It has no lanes if no agent is usable."""
    agents: list[AgentOption]
    tiers: list[str]
    templates: list[str]
    providers: list[str]
    networks: list[str]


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
