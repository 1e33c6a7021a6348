"""Claude Code."""

import json
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from fanlane.agents import home
from fanlane.agents.launch import CACHES, NOT_NESTED, AgentLaunch, ManagedFiles, TargetLane

_MANAGED = Path("/etc/claude-code")
_MANAGED_ON_MACOS = Path("/Library/Application Support/ClaudeCode")
_OWN_FILES = ("CLAUDE.md", "rules", "skills", "commands", "agents", "output-styles")
_OWN_SETTINGS = (
    "model",
    "effortLevel",
    "alwaysThinkingEnabled",
    "outputStyle",
    "language",
    "attribution",
    "includeCoAuthoredBy",
    "env",
    "permissions",
)
# Its sandbox keeps commands from making these by mounting over them, and a mount needs a file to sit on.
_STUBS = (
    *(".bash_profile", ".bashrc", ".gitconfig", ".gitmodules", ".idea", ".mcp.json", ".profile", ".ripgreprc"),
    *(".vscode", ".zprofile", ".zshrc", ".git/config.lock"),
    *(
        f".claude/{name}"
        for name in ("agents", "commands", "hooks", "output-styles", "routines", "skills", "workflows")
    ),
    *(f".claude/{name}.json" for name in ("launch", "scheduled_tasks", "settings", "settings.local")),
    ".claude/loop.md",
)
# A stub outlives a command that is killed. Unlike an empty file that someone meant, it is read-only.
_SWEEP = f"find {' '.join(_STUBS)} -maxdepth 0 -type f -empty ! -perm -200 -delete"
_ENV = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    "CLAUDE_CODE_MAX_RETRIES": "4",
    # Three replies of "overloaded" would end its turn. With these it waits out 429 and 529, until the time limit.
    "CLAUDE_CODE_RETRY_WATCHDOG": "1",
    "CLAUDE_CODE_RETRY_WATCHDOG_SCOPE": "capacity",
    # It would move a slow command to the background and end its turn, and the end of the turn would kill the command.
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "BASH_DEFAULT_TIMEOUT_MS": str(15 * 60_000),
    "BASH_MAX_TIMEOUT_MS": str(24 * 3_600_000),
}


def prepare(lane: TargetLane) -> AgentLaunch:
    installed = lane.installed
    own = Path(lane.environ.get("CLAUDE_CONFIG_DIR") or lane.user_home / ".claude")
    home.copy_own(lane, own, ".claude", _OWN_FILES)
    home.make_folders(lane, CACHES)
    home.write(lane, ".claude/settings.json", json.dumps(_user_settings(lane, own), indent=2))

    # Settings given on the command line come before the project's.
    forced = {"sandbox": _sandbox(lane), "cleanupPeriodDays": 36500, **installed.definition.settings}
    if not lane.web_search:
        forced["permissions"] = {"deny": ["WebSearch"]}
    env = _ENV | ({"ANTHROPIC_MODEL": lane.model} if lane.model else {})
    inner_sandbox = "on: Claude Code's, around shell commands" if lane.nested else NOT_NESTED
    sweep = _SWEEP if lane.nested else None
    launch = AgentLaunch("acp", installed.argv, env, inner_sandbox, sweep_script=sweep, managed=_managed(lane))
    if installed.mode == "headless":
        argv = [*installed.argv, "--print", "--output-format", "stream-json", "--verbose", "--strict-mcp-config"]
        argv += ["--settings", json.dumps(forced), "--permission-mode", "acceptEdits", "--allowedTools=Bash"]
        argv += [f"--add-dir={lane.project}", *([f"--model={lane.model}"] if lane.model else [])]
        return replace(launch, protocol="claude-headless", argv=tuple(argv))
    if installed.agent_program:
        env["CLAUDE_CODE_EXECUTABLE"] = installed.agent_program
    options = {
        "settings": forced,
        "additionalDirectories": [str(lane.project)],
        "allowDangerouslySkipPermissions": False,
        "promptSuggestions": False,
        "strictMcpConfig": True,
    }
    return replace(
        launch,
        session_meta={
            "claudeCode": {"options": options, "emitRawSDKMessages": [{"type": "system", "subtype": "api_retry"}]}
        },
        session_mode="default",
        writable=(lane.project, *lane.scratch_folders) if lane.nested else None,
    )


def managed_folder(environ: Mapping[str, str]) -> Path:
    """Where this machine has its administrator's settings."""
    usual = _MANAGED_ON_MACOS if sys.platform == "darwin" else _MANAGED
    return Path(environ.get("CLAUDE_CODE_MANAGED_SETTINGS_PATH") or usual)


def managed_paths(folder: Path) -> list[Path]:
    """A later one overrides an earlier one."""
    return [folder / "managed-settings.json", *sorted(folder.glob("managed-settings.d/*.json"))]


def _managed(lane: TargetLane) -> ManagedFiles | None:
    folder = managed_folder(lane.environ)
    settings = {path: home.managed_settings(lane, path) for path in managed_paths(folder)}
    files = {str(path.relative_to(folder)): json.dumps(each, indent=2) for path, each in settings.items() if each}
    if instructions := home.text_without_secret(lane, folder / "CLAUDE.md"):
        files["CLAUDE.md"] = instructions
    return ManagedFiles(_MANAGED, files) if files else None


def _user_settings(lane: TargetLane, own: Path) -> dict[str, Any]:
    settings = home.own_settings(lane, own / "settings.json", _OWN_SETTINGS)
    # An allow rule also opens paths of the sandbox, and often quotes a command with a token in it.
    if isinstance(permissions := settings.pop("permissions", None), dict):
        settings["permissions"] = {key: permissions[key] for key in ("deny", "ask") if key in permissions}
    return settings


def _sandbox(lane: TargetLane) -> dict[str, Any]:
    if not lane.nested:
        return {"enabled": False}
    return {
        "enabled": True,
        "failIfUnavailable": True,
        "allowUnsandboxedCommands": False,
        "autoAllowBashIfSandboxed": True,
        "filesystem": {"allowWrite": [str(folder) for folder in lane.scratch_folders]},
        # Which hosts may be reached is the broker's decision.
        "network": {"allowedDomains": ["*"], "allowAllUnixSockets": True},
    }
