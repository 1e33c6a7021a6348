"""Where the user's Codex sends its model calls. It takes no provider from a project's files."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from fanlane.model.errors import UsageError
from fanlane.model.network import KEY_FIELD, FromCommand, FromSettings, NoKey
from fanlane.model.text import one_line
from fanlane.service.start.gateways.destination import Destination, Key, cannot_follow, gateway_at, headers_of
from fanlane.service.start.gateways.settings import (
    SYSTEM,
    AgentSettings,
    Json,
    SettingsFile,
    Value,
    given,
    last,
    merged_table,
    table,
)

_URL, _KEY, _OWN_KEY = "OPENAI_BASE_URL", "OPENAI_API_KEY", "CODEX_API_KEY"
_LOCAL_PORTS = {"ollama": 11434, "lmstudio": 1234}
_CARRIED = ("name", "wire_api", "query_params", "supports_websockets", "stream_idle_timeout_ms")


def destination(settings: AgentSettings) -> Destination | None:
    folder = _folder(settings)
    layers = settings.own(SYSTEM / "codex/config.toml", folder / "config.toml")
    # Versions before 0.134 have a default profile, and read OPENAI_BASE_URL.
    if profile := last(layers, "profile"):
        layers += [SettingsFile(layer.file, table(layer.content, "profiles", profile.text)) for layer in layers]
        layers += settings.own(folder / f"{profile.text}.config.toml")
    layers += settings.own(folder / "managed_config.toml", SYSTEM / "codex/managed_config.toml")
    variables = settings.shell() | written_variables(settings)
    model: Json = {"model": named.text} if (named := last(layers, "model")) else {}

    if (chosen := last(layers, "model_provider")) and chosen.text != "openai":
        return _provider(chosen, layers, variables, model)
    if url := last(layers, "openai_base_url"):
        key = _usual_key(variables, _OWN_KEY, _KEY)
    elif url := given(variables, _URL):
        key = _usual_key(variables, _KEY, _OWN_KEY)
    else:
        return None
    gateway = gateway_at(url, _URL)
    return Destination("openai", gateway, url.origin, key, _KEY, settings=model | {"openai_base_url": gateway.lane_url})


def written_variables(settings: AgentSettings) -> dict[str, Value]:
    return settings.dotenv(_folder(settings) / ".env")


def _folder(settings: AgentSettings) -> Path:
    return settings.path("CODEX_HOME", settings.home / ".codex")


def _provider(
    chosen: Value, layers: Sequence[SettingsFile], variables: Mapping[str, Value], model: Json
) -> Destination:
    keys = ("model_providers", chosen.text)
    provider, url = merged_table(layers, *keys), last(layers, *keys, "base_url")
    if not provider and chosen.text in _LOCAL_PORTS:
        usual = f"http://localhost:{_LOCAL_PORTS[chosen.text]}/v1"
        url = given(variables, "CODEX_OSS_BASE_URL") or Value(chosen.name, usual, chosen.file)
    elif provider and not url and "bedrock" not in chosen.text:
        url = Value(chosen.name, "https://api.openai.com/v1", chosen.file)
    if not url or "aws" in provider or chosen.text == "amazon-bedrock":
        raise cannot_follow("Codex", f"{chosen.origin} ({one_line(chosen.text, 60)})", "openai")
    if any(map(KEY_FIELD.search, table(provider, "query_params"))):
        raise UsageError(f"query_params in {url.file} has a key, which a lane would see. Give it as `env_key` instead.")

    from_variables = ((name, given(variables, str(each))) for name, each in table(provider, "env_http_headers").items())
    pairs = [*table(provider, "http_headers").items(), *((name, each.text) for name, each in from_variables if each)]
    gateway, key = gateway_at(url, _URL), _key(provider, str(url.file), variables)
    in_lane = {"name": chosen.text, "base_url": gateway.lane_url} | {n: provider[n] for n in _CARRIED if n in provider}
    if not isinstance(key.source, NoKey):
        in_lane["env_key"] = _KEY
    forced = model | {"model_provider": "gateway", "model_providers": {"gateway": in_lane}}
    return Destination("openai", gateway, chosen.origin, key, _KEY, headers_of(pairs, chosen.origin), settings=forced)


def _key(provider: Json, file: str, variables: Mapping[str, Value]) -> Key:
    if variable := provider.get("env_key"):
        return _usual_key(variables, str(variable))
    if token := provider.get("experimental_bearer_token"):
        return Key(_KEY, FromSettings(file, str(token)))
    if command := table(provider, "auth").get("command"):
        arguments = listed if isinstance(listed := provider["auth"].get("args"), list) else []
        return Key(_KEY, FromCommand(shlex.join(map(str, [command, *arguments]))))
    return _usual_key(variables, _OWN_KEY, _KEY) if provider.get("requires_openai_auth") else Key(_KEY, NoKey())


def _usual_key(variables: Mapping[str, Value], *names: str) -> Key:
    return Key.of(found) if (found := given(variables, *names)) else Key(_KEY if _KEY in names else names[0])
