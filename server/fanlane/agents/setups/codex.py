"""Codex."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomli_w

from fanlane.agents import home
from fanlane.agents.launch import CACHES, NOT_NESTED, AgentLaunch, ManagedFiles, TargetLane

MANAGED = Path("/etc/codex")
_MANAGED_DEFAULTS = ("config.toml", "managed_config.toml")
# fanlane decides where a lane's calls go, which servers it has, and how Codex's sandbox is set.
_NOT_MANAGED = (
    *("model_provider", "model_providers", "openai_base_url", "profile", "profiles", "otel", "mcp_servers"),
    *("approval_policy", "sandbox_mode", "default_permissions"),
)
_OWN_FILES = ("AGENTS.md", "AGENTS.override.md", "prompts", "skills")
_OWN_SETTINGS = (
    "model",
    "model_reasoning_effort",
    "model_reasoning_summary",
    "model_verbosity",
    "personality",
    "web_search",
    "developer_instructions",
    "project_doc_max_bytes",
    "project_doc_fallback_filenames",
)
# The first three reach for hosts that the lane does not have.
_FEATURES_OFF = ("plugins", "apps", "api_key_model_discovery", "unbounded_connection_retries")
_PROFILE = "fanlane"
_SUBSCRIPTION = "chatgpt-subscription"
# A patch that fails before it is applied shows only in Codex's record of the conversation.
_LAST_CALL = r"""
grep -hE '"type":"(task_started|[a-z_]*_call_output)"' "$HOME"/.codex/sessions/*/*/*/*"$1".jsonl | tail -n 1 |
  sed -nE 's/.*("output":"|"text":"Script error:\\n)(patch rejected|apply_patch verification failed).*/\2/p'
"""


def prepare(lane: TargetLane) -> AgentLaunch:
    installed = lane.installed
    own = Path(lane.environ.get("CODEX_HOME") or lane.user_home / ".codex")
    home.copy_own(lane, own, ".codex", _OWN_FILES)
    home.copy_own(lane, lane.user_home / ".agents", ".agents", ["skills"])
    home.make_folders(lane, CACHES)
    provider = _subscription(lane) if lane.credential == _SUBSCRIPTION else installed.definition.settings
    forced = {**provider, **_forced(lane)}
    config = home.own_settings(lane, own / "config.toml", _OWN_SETTINGS) | forced
    home.write(lane, ".codex/config.toml", tomli_w.dumps(config))

    inner_sandbox = "on: Codex's, around shell commands and edits" if lane.nested else NOT_NESTED
    aliases = {"CODEX_API_KEY": "OPENAI_API_KEY"}
    env = {}
    if Path("/tmp") not in lane.scratch_folders:
        home.make_folders(lane, [".cache/tmp"])
        env["TMPDIR"] = str(lane.lane_home / ".cache/tmp")
    launch = AgentLaunch("acp", installed.argv, env, inner_sandbox, env_aliases=aliases, ending_script=_LAST_CALL)
    launch = replace(launch, managed=_managed(lane))
    if installed.mode == "headless":
        argv = (*installed.argv, "exec", "--json", "--skip-git-repo-check")
        return replace(launch, protocol="codex-headless", argv=argv)
    # The adapter trusts the project's own .codex/config.toml. Only these overrides come before it.
    env |= {"CODEX_CONFIG": json.dumps(forced), "NO_BROWSER": "1", "CODEX_ACP_PROMPT_SUGGESTIONS": "false"}
    if installed.agent_program:
        env["CODEX_PATH"] = installed.agent_program
    return replace(
        launch,
        env=env,
        auth_method=None if "model_provider" in provider else "api-key",
        session_mode=f"permission-profile:{_PROFILE}" if lane.nested else "agent-full-access",
        writable=(lane.project, *lane.scratch_folders) if lane.nested else None,
        asks_only_to_escape=True,
    )


def _managed(lane: TargetLane) -> ManagedFiles | None:
    unwanted = _NOT_MANAGED if lane.web_search else (*_NOT_MANAGED, "web_search")
    settings = {"requirements.toml": home.managed_settings(lane, MANAGED / "requirements.toml")}
    for name in _MANAGED_DEFAULTS:
        found = home.managed_settings(lane, MANAGED / name)
        settings[name] = {key: value for key, value in found.items() if key not in unwanted}
    files = {name: tomli_w.dumps(each) for name, each in settings.items() if each}
    return ManagedFiles(Path("/etc/codex"), files) if files else None


def _subscription(lane: TargetLane) -> dict[str, Any]:
    """The token is given as a plain key. Codex would try to refresh a login."""
    provider: dict[str, Any] = {
        "name": "ChatGPT",
        "base_url": "https://chatgpt.com/backend-api/codex",
        "env_key": "CHATGPT_ACCESS_TOKEN",
    }
    if account := lane.environ.get("CHATGPT_ACCOUNT_ID"):
        provider["http_headers"] = {"ChatGPT-Account-ID": account}
    return {"model_provider": "chatgpt", "model_providers": {"chatgpt": provider}}


def _forced(lane: TargetLane) -> dict[str, Any]:
    config: dict[str, Any] = {
        # Asked, a client could only allow an escape or end the turn.
        "approval_policy": "never",
        "check_for_update_on_startup": False,
        "cli_auth_credentials_store": "file",
        "analytics": {"enabled": False},
        "feedback": {"enabled": False},
        "features": dict.fromkeys(_FEATURES_OFF, False),
    }
    if not lane.web_search:
        config["web_search"] = "disabled"
    if lane.model:
        config["model"] = lane.model
    if not lane.nested:
        return config | {"sandbox_mode": "danger-full-access"}
    # Codex closes .git unless it is named. This one is the lane's own.
    folders = (lane.project, lane.project / ".git", *lane.scratch_folders)
    writable = {str(folder): "write" for folder in folders}
    # The lane's only network is its loopback, and which hosts may be reached is the broker's decision.
    profile = {"filesystem": {":root": "read"} | writable, "network": {"enabled": True}}
    return config | {"default_permissions": _PROFILE, "permissions": {_PROFILE: profile}}
