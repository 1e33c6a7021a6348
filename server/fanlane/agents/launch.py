"""What `prepare` is given for a lane, and what it hands to `converse`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from fanlane.model.agent import Installed
from fanlane.model.keys import NO_KEYS, Keys

NOT_NESTED = "off: this provider cannot run one sandbox inside another"

# Where package managers keep downloads. An inner sandbox that closed these would break every install.
CACHES = (".cache", ".npm", ".cargo/registry", ".cargo/git", "go/pkg", ".m2", ".gradle", ".local/share/pnpm/store")


@dataclass(frozen=True)
class TargetLane:
    """The lane that an agent is being set up for."""

    installed: Installed
    model: str | None
    credential: str | None
    home: Path
    """The lane's private home, on the host."""
    lane_home: Path
    """Where the lane sees it."""
    user_home: Path
    environ: Mapping[str, str]
    project: Path
    nested: bool
    views: tuple[Path, ...] = ()
    """The environments and caches outside the project in which the lane's writes stay its own."""
    keys: Keys = NO_KEYS
    """Only to leave out the user's files and settings that hold one."""
    web_search: bool = False
    """Without it, the broker refuses the vendor's search, so the agent should not offer that to its model."""

    @property
    def model_args(self) -> tuple[str, ...]:
        if self.model is None:
            return ()
        return tuple(argument.replace("{model}", self.model) for argument in self.installed.definition.model_args)

    @property
    def scratch_folders(self) -> tuple[Path, ...]:
        """What an agent may write besides the project. /tmp is left out where it would open the home as well."""
        temporary = () if self.lane_home.is_relative_to("/tmp") else (Path("/tmp"),)
        usual = [self.lane_home / cache for cache in CACHES]
        return (*temporary, *usual, *(view for view in self.views if not any(map(view.is_relative_to, usual))))


@dataclass(frozen=True)
class ManagedFiles:
    """An administrator's settings for an agent, without their secrets."""

    folder: Path
    """Where the agent looks for them in its lane."""
    files: Mapping[str, str]


@dataclass(frozen=True)
class AgentLaunch:
    protocol: Literal["acp", "command", "claude-headless", "codex-headless"]
    argv: tuple[str, ...]
    env: Mapping[str, str]
    inner_sandbox: str
    """For the authority card: that the agent's own sandbox is on, or why it is not."""
    env_aliases: Mapping[str, str] = field(default_factory=dict)
    """Variables that the agent reads, each with the lane's variable that holds its value."""
    auth_method: str | None = None
    session_meta: Mapping[str, Any] | None = None
    """The adapter's own options, sent with each request that opens a session."""
    session_mode: str | None = None
    """Set anew in every session, over whatever the project's settings or an earlier turn chose."""
    session_model: str | None = None
    """A model that has to be chosen over ACP."""
    writable: tuple[Path, ...] | None = None
    """With the inner sandbox on, the only folders in which an edit may be permitted."""
    asks_only_to_escape: bool = False
    """Whether the agent asks to run a command or to edit only when its own sandbox would stop it."""
    ending_script: str | None = None
    """For an agent that hides some bad ends: prints how its turn ended. It runs in the lane, with the session as $1."""
    sweep_script: str | None = None
    """Removes the agent's own litter from a folder, so that it is not offered as a change. It runs in the lane."""
    managed: ManagedFiles | None = None
    mcp_servers: tuple[Mapping[str, Any], ...] = ()
    """As ACP has them."""
