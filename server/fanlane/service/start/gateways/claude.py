"""Where the user's Claude Code sends its model calls."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from fanlane.agents.setups.claude import managed_folder, managed_paths
from fanlane.model.errors import UsageError
from fanlane.model.network import FromCommand
from fanlane.service.start.gateways.destination import (
    Destination,
    Key,
    azure_url,
    cannot_follow,
    check_project,
    gateway_at,
    headers_of,
)
from fanlane.service.start.gateways.settings import (
    AgentSettings,
    SettingsFile,
    Value,
    given,
    is_on,
    last,
    table,
    values,
)

_URL, _KEY, TOKEN = "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"
_CLOUD = re.compile(r"CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|GATEWAY|ANTHROPIC_\w+)")
# A gateway has its own names for models, and may not know the newest features.
_CARRIED = re.compile(r"ANTHROPIC_(\w+_)?MODEL|CLAUDE_CODE_(SUBAGENT_MODEL|DISABLE_EXPERIMENTAL_BETAS)|API_TIMEOUT_MS")
_FOUNDRY, _FOUNDRY_URL = "CLAUDE_CODE_USE_FOUNDRY", "ANTHROPIC_FOUNDRY_BASE_URL"
_FOUNDRY_KEY = "ANTHROPIC_FOUNDRY_API_KEY"


def destination(settings: AgentSettings) -> Destination | None:
    layers = _layers(settings)
    variables = settings.shell() | _variables(layers)
    of_project = _variables(settings.of_project(".claude/settings.json", ".claude/settings.local.json"))
    if (switch := given(variables, _FOUNDRY)) and is_on(switch) and given(variables, _FOUNDRY_KEY):
        return _foundry(switch, variables, of_project)
    _refuse_clouds(variables)
    url = variables.get(_URL)
    if url and not url.text:  # It hides any that the environment has.
        url = replace(url, text="https://api.anthropic.com")
    gateway = gateway_at(url, _URL) if url else None
    _refuse_clouds(of_project)
    if named := given(of_project, _URL):
        check_project(named, gateway, "anthropic", f"set {_URL} to that yourself")
    if not url or not gateway:
        return None

    forced: dict[str, Any] = {"env": {_URL: gateway.lane_url}}
    key, lane_variable = Key(_KEY), _KEY
    if token := given(variables, TOKEN):
        key, lane_variable = Key.of(token), TOKEN
    elif written := given(variables, _KEY):
        key = Key.of(written)
    elif helper := last(layers, "apiKeyHelper"):
        key, lane_variable = Key(TOKEN, FromCommand(helper.text)), TOKEN
        # A helper's key is sent in both headers.
        forced["apiKeyHelper"] = f'printf %s "${TOKEN}"'
    headers, env = _headers(variables), _carried(variables)
    return Destination("anthropic", gateway, url.origin, key, lane_variable, headers, env, forced)


def _foundry(switch: Value, variables: Mapping[str, Value], of_project: Mapping[str, Value]) -> Destination:
    """Microsoft Foundry speaks Anthropic's API, and takes a plain key."""
    for layer in (variables, of_project):
        _refuse_clouds({name: value for name, value in layer.items() if name != _FOUNDRY})
    if not (url := _foundry_url(variables)):
        raise UsageError(f"{switch.origin} is set, but no address. Set ANTHROPIC_FOUNDRY_RESOURCE or {_FOUNDRY_URL}.")
    gateway = gateway_at(url, _FOUNDRY_URL)
    if named := _foundry_url(of_project):
        check_project(named, gateway, "anthropic", f"set {_FOUNDRY_URL} to that yourself")
    pointed = {_FOUNDRY: "1", _FOUNDRY_URL: gateway.lane_url}
    key, env = Key.of(variables[_FOUNDRY_KEY]), _carried(variables) | pointed
    return Destination("anthropic", gateway, url.origin, key, _FOUNDRY_KEY, _headers(variables), env, {"env": pointed})


def _foundry_url(variables: Mapping[str, Value]) -> Value | None:
    url, resource = given(variables, _FOUNDRY_URL), given(variables, "ANTHROPIC_FOUNDRY_RESOURCE")
    return url or (resource and azure_url("https://{resource}.services.ai.azure.com/anthropic", resource))


def _headers(variables: Mapping[str, Value]) -> dict[str, str]:
    if not (custom := given(variables, "ANTHROPIC_CUSTOM_HEADERS")):
        return {}
    return headers_of((line.partition(":")[::2] for line in custom.text.splitlines()), custom.origin)


def _carried(variables: Mapping[str, Value]) -> dict[str, str]:
    return {name: value.text for name, value in variables.items() if _CARRIED.fullmatch(name) and value.text}


def written_variables(settings: AgentSettings) -> dict[str, Value]:
    return _variables(_layers(settings))


def _layers(settings: AgentSettings) -> list[SettingsFile]:
    """Claude Code's settings files. A later one overrides an earlier one, and any overrides the environment."""
    folder = settings.path("CLAUDE_CONFIG_DIR", settings.home / ".claude")
    # This file is mostly history, and can be large.
    state = settings.path("CLAUDE_CONFIG_DIR", settings.home) / ".claude.json"
    paths = [folder / "settings.json", *managed_paths(managed_folder(settings.environ))]
    # The last is its copy of the settings that a company manages at the vendor.
    paths.append(folder / "remote-settings.json")
    return settings.own(state, mentioning='"(ANTHROPIC_|CLAUDE_CODE_USE_)') + settings.own(*paths)


def _variables(layers: Iterable[SettingsFile]) -> dict[str, Value]:
    return {name: value for layer in layers for name, value in values(table(layer.content, "env"), layer.file).items()}


def _refuse_clouds(variables: Mapping[str, Value]) -> None:
    chosen = (value for name, value in variables.items() if _CLOUD.fullmatch(name) and is_on(value))
    if cloud := next(chosen, None) or given(variables, "ANTHROPIC_UNIX_SOCKET"):
        raise cannot_follow("Claude Code", cloud.origin, "anthropic")
