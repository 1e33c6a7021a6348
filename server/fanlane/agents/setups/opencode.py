"""OpenCode."""

import json
from pathlib import Path
from typing import Any

from fanlane.agents import home
from fanlane.agents.catalogue import OPENCODE_MODELS
from fanlane.agents.launch import AgentLaunch, TargetLane

_OWN_FILES = ("AGENTS.md", "agent", "agents", "command", "commands", "skill", "skills")
_OWN_SETTINGS = ("model", "instructions", "default_agent", "command", "compaction", "permission")
_ENV = {
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
    "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
}
_VENDORS = ("anthropic", "openai", "google")

# Over ACP, a reply that was cut off ends the turn like any other. A plugin sees why the model stopped.
_FINISH = ".config/opencode/finish"
_NOTE_FINISH = """import { writeFileSync } from "node:fs"

export const NoteFinish = async () => ({
  event: async ({ event }) => {
    const finish = event.type === "message.updated" && event.properties.info.finish
    if (finish) writeFileSync(new URL("../finish", import.meta.url), finish)
  },
})
"""
# OpenCode downloads its plugin kit on every start, unless a lock file says that it has it.
_LOCK_FILE = ".config/opencode/package-lock.json"
_LOCK = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
# It gives a project's .opencode an ignore file that lists itself. Only one from this turn is removed.
_SWEEP = f'find .opencode/.gitignore -newer "$HOME/{_LOCK_FILE}" -exec grep -qxF .gitignore {{}} ";" -delete'


def prepare(lane: TargetLane) -> AgentLaunch:
    own = Path(lane.environ.get("XDG_CONFIG_HOME") or lane.user_home / ".config") / "opencode"
    home.copy_own(lane, own, ".config/opencode", _OWN_FILES)
    config: dict[str, Any] = {"permission": {"edit": "ask", "bash": "ask"}}
    for name in ("opencode.json", "opencode.jsonc"):
        config |= home.own_settings(lane, own / name, _OWN_SETTINGS)
    config |= {"autoupdate": False, "share": "disabled", "snapshot": False}
    if lane.credential in _VENDORS:
        # Left to itself, OpenCode may pick a free model of its own service.
        config["enabled_providers"] = [lane.credential]
    provider = lane.credential or ""
    if provider in OPENCODE_MODELS and not str(config.get("model")).startswith(f"{provider}/"):
        config["model"] = f"{provider}/{OPENCODE_MODELS[provider]}"
        # An older OpenCode refuses a model that it has not heard of.
        config["provider"] = {provider: {"models": {OPENCODE_MODELS[provider]: {}}}}
    home.write(lane, ".config/opencode/opencode.json", json.dumps(config, indent=2))
    home.write(lane, _FINISH, "")
    home.write(lane, ".config/opencode/plugin/fanlane.js", _NOTE_FINISH)
    home.write(lane, _LOCK_FILE, json.dumps(_LOCK))
    home.make_folders(lane, [".config/opencode/node_modules"])
    # Settings in this variable come before the project's.
    gateway = lane.installed.definition.settings
    return AgentLaunch(
        "acp",
        lane.installed.argv,
        _ENV | ({"OPENCODE_CONFIG_CONTENT": json.dumps(gateway)} if gateway else {}),
        "none: OpenCode has no sandbox of its own",
        env_aliases={"GOOGLE_GENERATIVE_AI_API_KEY": "GEMINI_API_KEY"},
        session_model=lane.model,
        sweep_script=_SWEEP,
        ending_script=f'cat "$HOME/{_FINISH}"',
    )
