"""Lays a project's file over the user's. Until it is trusted, it can only narrow what lanes may do."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fanlane.config.file import ConfigFile
from fanlane.config.schema import Config, ConfigTable
from fanlane.model.text import printable

PROJECT_FILE = "fanlane.toml"

# These run in a sandbox with no key, or are words such as a project's AGENTS.md may hold, so they grant nothing.
_HARMLESS = {"check", "setup", "cross_tests", "preview", "pages", "preamble"}
_LIMITS = {"time_limit", "memory", "disk", "processes", "cpus", "budget", "total_budget", "parallel"}
_HARMLESS_IN_TEMPLATE = {"agents", "commands", "count", "mix", "check", "preview", "pages", "until_pass"}
_USERS_OWN = {"routes", "ca_file", "proxy"}

type Key = tuple[str, ...]


@dataclass(frozen=True)
class Combined:
    config: Config
    user: ConfigFile
    project: ConfigFile
    ca_file: Path | None
    mounts: tuple[Path, ...]
    widening: tuple[str, ...]
    """What the project's file asks for beyond the user's own settings, a line each."""
    withheld: tuple[str, ...]
    """The keys of those requests, while the file is not trusted."""
    ignored: tuple[str, ...]
    """Settings that never have an effect where they are, a sentence each."""

    def origin(self, table: str, name: str) -> ConfigFile:
        """The file from which an entry of a table comes."""
        from_project = not self.withheld and name in getattr(self.project.config, table)
        return self.project if from_project else self.user


def combine(user: ConfigFile, project: ConfigFile, *, trusted: bool, home: str) -> Combined:
    config, widening, ignored = user.config, dict[Key, Any](), list[str]()
    for key, value in _settings(project.config).items():
        if key[0] in ("delegate", "referee", "referee_budget") or (key[0] == "network" and key[1] in _USERS_OWN):
            ignored.append(f"{PROJECT_FILE} sets {'.'.join(key)}, which only your own config.toml can. It is ignored.")
        elif key != ("direct",):
            if _widens(key, value, user.config):
                widening[key] = value
            if trusted or key not in widening:
                config = _with(config, key, value)
    ignored += [
        f"{file.path.name} asks for direct mode, which no file can turn on. Ask for it when you start a run."
        for file in (user, project)
        if file.config.direct
    ]
    mounts = [file.resolve(path, home) for file in (user, project)[: 1 + trusted] for path in file.config.mounts]
    ca_file = user.resolve(config.network.ca_file, home) if config.network.ca_file else None
    lines = tuple(printable(f"{'.'.join(key)} = {_shown(value)}") for key, value in widening.items())
    withheld = () if trusted else tuple(".".join(key) for key in widening)
    return Combined(config, user, project, ca_file, tuple(mounts), lines, withheld, tuple(ignored))


def _settings(config: Config) -> dict[Key, Any]:
    """What a file sets, with its tables taken apart."""
    found: dict[Key, Any] = {}
    for name in sorted(config.model_fields_set):
        value = getattr(config, name)
        if isinstance(value, ConfigTable):
            value = {inner: getattr(value, inner) for inner in sorted(value.model_fields_set)}
        found |= {(name, inner): each for inner, each in value.items()} if isinstance(value, dict) else {(name,): value}
    return found


def _widens(key: Key, value: Any, user: Config) -> bool:
    if key == ("preview",) and user.preview is False:
        return bool(value)
    if key[0] in _HARMLESS:
        return False
    if key[0] in _LIMITS:
        return (own := getattr(user, key[0])) is not None and value > own
    if key in (("check_mixes",), ("retry",)):
        return bool(value) and not getattr(user, key[0])
    if key == ("network", "web_search"):
        return bool(value) and not user.network.web_search
    if key == ("ask",):
        return user.ask and not value
    if key == ("network", "preset"):
        own = user.network.preset or "model"
        return value not in ("none", own) and (value != "model" or own == "none")
    if key[0] == "templates":
        is_harmless = value.model_fields_set <= _HARMLESS_IN_TEMPLATE and not _widens(("preview",), value.preview, user)
        return key[1] in user.templates or not is_harmless
    own = _at(user, key)
    return not set(value) <= set(own) if isinstance(value, list) and key[0] != "tiers" else bool(value != own)


def _at(holder: Any, key: Key) -> Any:
    for name in key:
        holder = holder.get(name) if isinstance(holder, dict) else getattr(holder, name)
    return holder


def _with[T: ConfigTable](table: T, key: Key, value: Any) -> T:
    own = getattr(table, key[0])
    if isinstance(own, ConfigTable):
        value = _with(own, key[1:], value)
    elif isinstance(own, dict):
        value = own | {key[1]: value}
    elif isinstance(own, list) and key not in (("lanes",), ("pages",)):
        value = list(dict.fromkeys(own + value))
    return table.model_copy(update={key[0]: value})


def _shown(value: Any) -> str:
    return json.dumps(
        value.model_dump(exclude_unset=True) if isinstance(value, ConfigTable) else value, ensure_ascii=False
    )
