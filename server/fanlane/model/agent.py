"""Agents as values: how one is defined and found, what it says and asks, and how its turn ends."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from fanlane.model.errors import UsageError
from fanlane.model.network import HeldRequest
from fanlane.model.text import one_line

DENY = "Deny"
_REFUSING, _AGREEING = ("deny", "decline", "reject", "no", "n"), ("approve", "allow", "yes", "y")

type AgentKind = Literal["claude", "codex", "opencode", "gemini", "acp", "command"]


@dataclass(frozen=True)
class AgentDefinition:
    name: str
    kind: AgentKind
    """One of the programs that fanlane knows how to set up, any other ACP agent, or a plain command."""
    argv: tuple[str, ...]
    credentials: tuple[str, ...] = ()
    """The credentials that it can use, in order of preference. A lane needs one of them."""
    hosts: tuple[str, ...] = ()
    """What it must reach besides its credential's hosts."""
    env: Mapping[str, str] = field(default_factory=dict)
    model_args: tuple[str, ...] = ()
    """Added to `argv` when a model is chosen, with `{model}` filled in. Without them, the model is set over ACP."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """What points a built-in agent at the user's gateway, in the form of that agent's own settings."""


def command_agent(shell: str, name: str = "command") -> AgentDefinition:
    return AgentDefinition(name, "command", ("sh", "-c", shell))


@dataclass(frozen=True)
class Installed:
    """An agent as it was found on this machine."""

    definition: AgentDefinition
    mode: Literal["acp", "headless", "command"]
    argv: tuple[str, ...]
    programs: tuple[str, ...] = ()
    """Absolute paths of the host's programs that a lane must see, with their folders on its PATH in this order."""
    version: str | None = None
    agent_program: str | None = None
    """The user's own `claude` or `codex`, when an adapter drives it."""


@dataclass(frozen=True)
class Question:
    """Something that a lane waits for. Its text is the lane's, made printable."""

    id: str
    text: str
    options: tuple[str, ...]
    free_text: bool = False
    """Whether an answer that is none of the options will do."""
    request: HeldRequest | None = None
    """Given if it is the gate that asks, and not the agent."""

    @classmethod
    def about(cls, request: HeldRequest) -> Self:
        text = f"{request.line} with: {request.gist}" if request.gist else request.line
        return cls(request.id, text, (DENY, f"Approve {request.id}"), request=request)

    @property
    def headline(self) -> str:
        """For whatever is stored or passed on: a held request's body may have a password."""
        return self.request.line if self.request else self.text

    @property
    def approval(self) -> str:
        """The one answer that lets a held request pass. It names the request, so that it fits no other."""
        return f"Approve {self.id}"

    def choose(self, answer: str) -> str:
        """The answer that the user means: an option by its text or its number from 1, or else their own words."""
        wanted = answer.strip()
        by_number = {str(number): option for number, option in enumerate(self.options, 1)}
        by_text = {option.casefold(): option for option in self.options}
        if self.request:
            for words, option in ((_REFUSING, DENY), (_AGREEING, self.approval)):
                by_text |= {said: option for word in words for said in (word, f"{word} {self.id}")}
        if wanted in self.options:
            return wanted
        if chosen := by_text.get(wanted.casefold()) or by_number.get(wanted):
            return chosen
        if self.free_text and wanted:
            return wanted
        ways = [f"{number} ({option})" for number, option in by_number.items()] + ["your own words"] * self.free_text
        raise UsageError(f"'{one_line(answer, 60)}' does not answer the question. Answer with: {', '.join(ways)}.")


@dataclass(frozen=True)
class TurnResult:
    ok: bool
    reason: str
    """One printable line. It is empty for a plain success."""
    session: str | None = None
    """What a later turn needs to go on with this conversation."""


@dataclass(frozen=True)
class Message:
    """A piece of what the agent says. Pieces join without a separator, as do those of `Thought` and `Output`."""

    text: str


@dataclass(frozen=True)
class Thought:
    text: str


@dataclass(frozen=True)
class ToolUse:
    """The agent has begun to use a tool."""

    title: str


@dataclass(frozen=True)
class Output:
    """A piece of what a tool or a command printed."""

    text: str


@dataclass(frozen=True)
class Notice:
    """Something that fanlane has to say about the turn: a retry, a refusal, an answer."""

    text: str


@dataclass(frozen=True)
class Plan:
    """The agent's whole plan as it is now, in Markdown."""

    text: str


@dataclass(frozen=True)
class UserMessage:
    """A follow-up that the agent has taken in mid-turn."""

    text: str


@dataclass(frozen=True)
class SessionStarted:
    """The conversation has an id, so it can be resumed however this turn ends."""

    session: str


type Event = Message | Thought | ToolUse | Output | Notice | Plan | UserMessage | SessionStarted
