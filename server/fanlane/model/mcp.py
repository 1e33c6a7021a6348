"""The user's MCP servers as lanes get them. Only a `McpGrant` is stored: the rest is read afresh for each turn."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import urlsplit

from fanlane.model.network import SCHEME_PORTS, Credential, FromSettings, split_host

MCP_HOST = "mcp.fanlane.internal"
"""Where a lane finds every remote server. Their real addresses can be secrets, or on the user's loopback."""
PROJECT_FILES = {
    "claude": ("mcpServers", (".mcp.json",)),
    "codex": ("mcp_servers", (".codex/config.toml",)),
    "gemini": ("mcpServers", (".gemini/settings.json",)),
    "opencode": ("mcp", ("opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc")),
}
"""Under which key, and in which of a project's files, each agent looks for servers."""


@dataclass(frozen=True)
class McpGrant:
    """What the user was shown of a server. It holds no secret."""

    name: str
    origin: str
    """The settings file that defines it."""
    what: str
    hosts: tuple[str, ...] = ()
    """What a lane reaches because of it."""
    secrets: tuple[str, ...] = ()
    """For each of its secrets, what it is and where it goes."""


@dataclass(frozen=True, repr=False)
class LocalServer:
    """A program that the agent starts in its lane. In place of each secret it has `${VARIABLE}` of a credential."""

    name: str
    argv: tuple[str, ...]
    env: Mapping[str, str]
    credentials: tuple[Credential, ...] = ()
    programs: tuple[str, ...] = ()
    """Like an agent's."""
    files: tuple[str, ...] = ()
    """What else of the host's it has to read, such as its script."""
    kind: Literal["local"] = "local"

    @property
    def keys(self) -> dict[str, str]:
        return {each.name: each.source.key for each in self.credentials if isinstance(each.source, FromSettings)}


@dataclass(frozen=True, repr=False)
class RemoteServer:
    """Only the broker knows its address and its headers."""

    name: str
    url: str
    shown_path: str
    is_sse: bool = False
    """Whether it speaks the older transport, in which an event stream names the address for messages."""
    headers: Mapping[str, str] = field(default_factory=dict)
    secrets: tuple[str, ...] = ()
    kind: Literal["remote"] = "remote"

    @property
    def credentials(self) -> tuple[Credential, ...]:
        return ()

    @property
    def keys(self) -> dict[str, str]:
        """The broker hides every key that it knows in replies."""
        return {f"mcp/{self.name}/{number}": each for number, each in enumerate(self.secrets, 1)}

    @property
    def address(self) -> tuple[str, int]:
        parts = urlsplit(self.url)
        name, port = split_host(parts.netloc)
        return name, port or SCHEME_PORTS[parts.scheme]

    @property
    def lane_url(self) -> str:
        return f"http://{MCP_HOST}/{self.name}"

    @property
    def refused_login(self) -> str:
        """What to say when it answers with status 401."""
        cause = "did not take its token" if self.secrets else "asks for a login"
        return (
            f"The MCP server '{self.name}' {cause} (status 401), and a lane cannot log in with OAuth. "
            "Put a token that it takes in its `headers`, in your agent's settings."
        )


type McpServer = LocalServer | RemoteServer
