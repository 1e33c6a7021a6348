"""Sets an agent up for one turn in one lane."""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from fanlane.agents.launch import AgentLaunch, TargetLane
from fanlane.agents.setups import claude, codex, gemini, opencode
from fanlane.model.agent import AgentKind, Installed
from fanlane.model.keys import NO_KEYS, Keys


def prepare(
    installed: Installed,
    *,
    model: str | None,
    credential: str | None,
    home: Path,
    lane_home: Path,
    user_home: Path,
    environ: Mapping[str, str],
    project: Path,
    nested: bool,
    views: tuple[Path, ...] = (),
    keys: Keys = NO_KEYS,
    web_search: bool = False,
) -> AgentLaunch:
    """Fills the lane's home and says how to start the agent. Call it before every turn, while the lane is stopped."""
    lane = TargetLane(
        installed, model, credential, home, lane_home, user_home, environ, project, nested, views, keys, web_search
    )
    launch = _SETUPS[installed.definition.kind](lane)
    chosen = {"FANLANE_MODEL": model} if model else {}
    return replace(launch, env={**launch.env, **chosen, **installed.definition.env})


def _command(lane: TargetLane) -> AgentLaunch:
    *shell, script = lane.installed.argv
    if lane.model_args:
        script = f"{script.rstrip()} {shlex.join(lane.model_args)}"
    return AgentLaunch("command", (*shell, script), {}, "none: a plain command")


def _other_agent(lane: TargetLane) -> AgentLaunch:
    return AgentLaunch(
        "acp",
        (*lane.installed.argv, *lane.model_args),
        {},
        "unknown: fanlane does not set this agent up",
        session_model=None if lane.model_args else lane.model,
    )


_SETUPS: Mapping[AgentKind, Callable[[TargetLane], AgentLaunch]] = {
    "claude": claude.prepare,
    "codex": codex.prepare,
    "opencode": opencode.prepare,
    "gemini": gemini.prepare,
    "acp": _other_agent,
    "command": _command,
}
