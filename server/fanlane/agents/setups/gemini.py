"""Gemini CLI."""

import json
from pathlib import Path

from fanlane.agents import home
from fanlane.agents.launch import AgentLaunch, TargetLane

_OWN_FILES = ("GEMINI.md", "commands", "skills", "agents")
_OWN_SETTINGS = ("model", "context", "general")
_GENERAL = {"enableAutoUpdate": False, "enableAutoUpdateNotification": False, "sessionRetention": {"enabled": False}}
# On a terminal of its own, a command that prompts would wait for ever.
_TOOLS = {"shell": {"enableInteractiveShell": False}}
_FORCED = {
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
}
_ENV = {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true", "GEMINI_SANDBOX": "false"}

# Its `auto` sends hard tasks to Pro, of which an unpaid key has none. It would ask before it falls back to Flash, but
# over ACP it cannot ask, and fails. An entry's actions say how it may fall back to that model.
_FAILURES = ("terminal", "transient", "not_found", "unknown")
_FALLBACK = {
    "experimental": {"dynamicModelConfiguration": True},
    "modelConfigs": {
        "modelChains": {
            "auto": [
                {
                    "model": "pro",
                    "maxAttempts": 3,
                    "actions": dict.fromkeys(_FAILURES, "prompt"),
                    "stateTransitions": dict.fromkeys(_FAILURES, "terminal") | {"transient": "sticky_retry"},
                },
                {
                    "model": "flash",
                    "isLastResort": True,
                    "actions": dict.fromkeys(_FAILURES, "silent"),
                    "stateTransitions": dict.fromkeys(_FAILURES, "terminal"),
                },
            ]
        }
    },
}

# Over ACP, a reply that was blocked or cut off ends the turn like any other. A hook sees why the model stopped.
_FINISH = ".gemini/finish"
_NOTE_FINISH = f"""grep -o '"finishReason":"[A-Z_]*"' | cut -d '"' -f 4 > "$HOME/{_FINISH}"\n"""


def prepare(lane: TargetLane) -> AgentLaunch:
    own = Path(lane.environ.get("GEMINI_CLI_HOME") or lane.user_home) / ".gemini"
    home.copy_own(lane, own, ".gemini", _OWN_FILES)
    home.copy_own(lane, lane.user_home / ".agents", ".agents", ["skills"])
    settings = home.own_settings(lane, own / "settings.json", _OWN_SETTINGS) | _FORCED
    general = settings.get("general")
    attempts = general.get("maxAttempts") if isinstance(general, dict) else None
    settings["general"] = _GENERAL | ({"maxAttempts": attempts} if attempts else {})
    settings["tools"] = _TOOLS | ({} if lane.web_search else {"exclude": ["google_web_search"]})
    if lane.model in (None, "auto"):
        settings |= _FALLBACK
    # Started in a subfolder, it would refuse to edit the rest of the project.
    context = settings.get("context")
    settings["context"] = (context if isinstance(context, dict) else {}) | {"includeDirectories": [str(lane.project)]}
    home.write(lane, _FINISH, "")
    home.write(lane, ".gemini/note-finish.sh", _NOTE_FINISH)
    hook = {"name": "fanlane", "type": "command", "command": 'sh "$HOME/.gemini/note-finish.sh"'}
    settings["hooks"] = {"AfterModel": [{"hooks": [hook]}]}
    home.write(lane, ".gemini/settings.json", json.dumps(settings, indent=2))
    return AgentLaunch(
        "acp",
        (*lane.installed.argv, *lane.model_args),
        _ENV,
        # Its tool sandboxing adds ignore files to the project and an error to every command's output.
        "off: Gemini CLI's needs a container engine, and its optional tool sandboxing alters the project",
        ending_script=f'cat "$HOME/{_FINISH}"',
    )
