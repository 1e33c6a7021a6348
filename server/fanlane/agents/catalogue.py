"""The agents that fanlane knows, and the versions that it is tested with."""

from collections.abc import Mapping
from dataclasses import dataclass

from fanlane.model.agent import AgentDefinition, AgentKind

BUILT_IN: Mapping[str, AgentDefinition] = {
    "claude": AgentDefinition("claude", "claude", ("claude",), ("anthropic", "claude-subscription")),
    "codex": AgentDefinition("codex", "codex", ("codex",), ("openai", "chatgpt-subscription")),
    "opencode": AgentDefinition("opencode", "opencode", ("opencode", "acp"), ("anthropic", "openai", "google")),
    "gemini": AgentDefinition("gemini", "gemini", ("gemini", "--acp"), ("google",), model_args=("--model", "{model}")),
}

TITLES = {"claude": "Claude Code", "codex": "Codex", "opencode": "OpenCode", "gemini": "Gemini CLI"}
NODE = 22
"""The Node that fanlane installs. It runs every package here."""

DEFAULT_TIERS: Mapping[str, tuple[str, ...]] = {
    "frontier": ("claude:opus", "codex:gpt-6.3-astra", "gemini:pro"),
    "fast": ("claude:haiku", "codex:gpt-6-luna", "gemini:flash"),
}

OPENCODE_MODELS: Mapping[str, str] = {
    "anthropic": "claude-sonnet-5-5",
    "openai": "gpt-6.1-sol",
    "google": "gemini-flash-latest",
    "openrouter": "anthropic/claude-sonnet-5.5",
}
"""For each provider, where the user has chosen none. OpenCode picks by name, and may get a model that takes no tools.

Google's is one that an unpaid key can use.
"""


@dataclass(frozen=True)
class Package:
    """A pinned npm package and the program that it brings."""

    name: str
    version: str
    program: str
    node: int = 18
    """The oldest Node that runs it, where its program is a script."""


AGENT_PACKAGES: Mapping[AgentKind, Package] = {
    "claude": Package("@anthropic-ai/claude-code", "2.1.358", "claude"),
    "codex": Package("@openai/codex", "0.177.3", "codex"),
    "opencode": Package("opencode-ai", "1.19.5", "opencode"),
    "gemini": Package("@google/gemini-cli", "0.72.0", "gemini", node=20),
}

ADAPTER_PACKAGES: Mapping[AgentKind, Package] = {
    "claude": Package("@agentclientprotocol/claude-agent-acp", "0.101.0", "claude-agent-acp", node=22),
    "codex": Package("@agentclientprotocol/codex-acp", "2.13.0", "codex-acp", node=20),
}


def credentials_for(definition: AgentDefinition, model: str | None) -> tuple[str, ...]:
    """The credentials that can pay for a model. OpenCode's models name their vendor: `openai/gpt-5.5`."""
    vendor = (model or "").partition("/")[0]
    if definition.kind == "opencode" and vendor in definition.credentials:
        return (vendor,)
    return definition.credentials
