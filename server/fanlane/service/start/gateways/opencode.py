"""Which providers the user's OpenCode would use, and where each of them is."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from fanlane.agents.home import parse_settings
from fanlane.broker.credentials import BUILT_IN
from fanlane.ecosystems.places import read_text
from fanlane.model.errors import FanlaneError, UsageError
from fanlane.model.network import FromSettings, Gateway, NoKey
from fanlane.model.text import one_line
from fanlane.service.start.gateways.destination import (
    URL_VARIABLES,
    Destination,
    Key,
    azure_url,
    check_project,
    gateway_at,
    headers_of,
)
from fanlane.service.start.gateways.opencode_providers import AZURE, KNOWN_PROVIDERS
from fanlane.service.start.gateways.settings import (
    SYSTEM,
    AgentSettings,
    Json,
    SettingsFile,
    Value,
    at,
    given,
    last,
    merged_table,
    table,
)

INLINE = "OPENCODE_CONFIG_CONTENT"
_FILES = ("opencode.json", "opencode.jsonc")
_REFERENCE = re.compile(r"\{(env|file):([^}]+)\}")
_SIGNED = re.compile(r"bedrock|vertex")
_VERSIONS = {"anthropic": "/v1", "google": "/v1beta"}
# A model's other keys can hold headers.
_OF_MODEL = ("id", "name", "limit", "reasoning", "tool_call", "attachment", "temperature", "modalities", "interleaved")
_OPTIONS = ("apiVersion", "useCompletionUrls", "timeout")


class OpenCode:
    def __init__(self, settings: AgentSettings) -> None:
        self._settings = settings

    def described(self) -> list[str]:
        """The providers in the user's own settings, and those that need none."""
        try:
            return list(dict.fromkeys([*merged_table(self._own, "provider"), *KNOWN_PROVIDERS]))
        except FanlaneError:  # It is told to whoever asks for OpenCode.
            return []

    def providers(self, model: str | None, vendors: Collection[str]) -> list[str]:
        """Those that may serve a lane, in order of preference."""
        if model and "/" in model:
            return [model.partition("/")[0]]
        # A project may choose a model, but its provider only counts where that has to be refused.
        wish = last(self._project, "model")
        if wish and last(self._project, "provider", name := wish.text.partition("/")[0], "options", "baseURL"):
            return [name]
        if "/" in self._model:
            return [self._model.partition("/")[0]]
        enabled, disabled = self._listed("enabled_providers"), self._listed("disabled_providers")
        in_project = merged_table(self._project, "provider")
        if named := [name for name in in_project if table(in_project, name, "options").get("baseURL")]:
            return named[:1]
        configured = merged_table(self._own, "provider")
        known = [name for name in enabled or [*configured, *vendors] if name not in disabled]
        # It prefers the providers that its settings describe.
        moved = [name for name in known if self._url(name) or _SIGNED.search(name)]
        usual = [name for name in known if name in vendors or name in KNOWN_PROVIDERS] or known or list(vendors)
        # The other providers' keys are too often set for other purposes.
        if not enabled and "openrouter" not in disabled and self._settings.environ.get("OPENROUTER_API_KEY"):
            usual.append("openrouter")
        return list(dict.fromkeys(moved or usual))

    def destination(self, name: str, usual: Gateway | None) -> Destination | None:
        """`usual` is where the user sends that vendor's calls outside OpenCode."""
        url, package = self._url(name), last(self._own, "provider", name, "npm")
        gateway = gateway_at(url) if url else None
        vendor = name if name in URL_VARIABLES else _vendor_of(package.text if package else "")
        if name in KNOWN_PROVIDERS and not package:
            vendor = KNOWN_PROVIDERS[name].vendor
        if named := last(self._project, "provider", name, "options", "baseURL"):
            named = replace(named, text=self._filled(named, files=False))
            own = gateway or (usual and _versioned(usual, vendor))
            check_project(named, own, vendor, "give that baseURL in your own opencode.json")
        if not url and name in KNOWN_PROVIDERS:
            url = self._known_url(name)
            gateway = gateway_at(url)
        if _SIGNED.search(name + (package.text if package else "")) or not (url or name in URL_VARIABLES):
            raise UsageError(
                f"fanlane cannot log in to OpenCode's provider '{one_line(name, 60)}' for a lane. Give that provider a "
                "baseURL and an apiKey in your own opencode.json, or name a model of another provider."
            )
        if not url or not gateway:
            return None

        key, variable = self._key(name), BUILT_IN[vendor].env
        own_options = merged_table(self._own, "provider", name, "options")
        options: Json = {"baseURL": gateway.lane_url} | {n: own_options[n] for n in _OPTIONS if n in own_options}
        if not isinstance(key.source, NoKey):
            options["apiKey"] = f"{{env:{variable}}}"
        models = merged_table(self._own, "provider", name, "models")
        provider: Json = {"options": options} | ({"npm": package.text} if package else {})
        provider["models"] = {
            model: {field: value for field, value in table(models, model).items() if field in _OF_MODEL}
            for model in models
        }
        forced: Json = {"enabled_providers": [name], "provider": {name: provider}}
        if self._model.startswith(f"{name}/"):
            forced["model"] = self._model
        written = merged_table(self._own, "provider", name, "options", "headers")
        file = next((each.file for each in reversed(self._own) if table(each.content, "provider", name)), None)
        pairs = ((field, self._filled(Value(field, str(text), file))) for field, text in written.items())
        return Destination(vendor, gateway, url.origin, key, variable, headers_of(pairs, url.origin), settings=forced)

    def _key(self, name: str) -> Key:
        usual = BUILT_IN[name].env if name in URL_VARIABLES else None
        if written := last(self._own, "provider", name, "options", "apiKey"):
            if (whole := _REFERENCE.fullmatch(written.text)) and whole[1] == "env":
                return Key(whole[2])
            return Key(written.name, FromSettings(str(written.file), self._filled(written)))
        listed = merged_table(self._own, "provider", name).get("env")
        if isinstance(listed, list) and listed:
            return Key(str(next((each for each in listed if self._settings.environ.get(str(each))), listed[0])))
        if usual:
            return Key(usual)
        if (known := KNOWN_PROVIDERS.get(name)) and (self._settings.environ.get(known.variable) or not self._url(name)):
            return Key(known.variable)
        # The other providers that OpenCode knows by itself take their key from a variable of this form.
        guess = re.sub(r"\W", "_", name).upper() + "_API_KEY"
        is_its_own = not last(self._own, "provider", name, "npm") and self._settings.environ.get(guess)
        return Key(guess) if is_its_own else Key(guess, NoKey())

    def _url(self, name: str) -> Value | None:
        url = last(self._own, "provider", name, "options", "baseURL") or last(self._own, "provider", name, "api")
        return replace(url, text=text) if url and (text := self._filled(url)) else None

    def _known_url(self, name: str) -> Value:
        url = KNOWN_PROVIDERS[name].url
        if name != AZURE:
            return Value(f"the provider {name}", url, "OpenCode")
        written = last(self._own, "provider", name, "options", "resourceName")
        resource = replace(written, text=self._filled(written)) if written else None
        if not (resource := resource or given(self._settings.shell(), "AZURE_RESOURCE_NAME")):
            raise UsageError("OpenCode's provider 'azure' has no address. Set AZURE_RESOURCE_NAME.")
        return azure_url(url, resource)

    def _filled(self, value: Value, *, files: bool = True) -> str:
        def content(found: re.Match[str]) -> str:
            if found[1] == "env":
                name = found[2]
                # A project's file must not get just any variable into a message.
                return self._settings.environ.get(name, "") if files or name.endswith("URL") else ""
            beside = self._path(value.file or "").parent
            return read_text(beside / self._path(found[2])).strip() if files else ""

        return _REFERENCE.sub(content, value.text)

    def _path(self, text: str) -> Path:
        return self._settings.home / text[2:] if text.startswith("~/") else Path(text)

    def _listed(self, key: str) -> list[str]:
        lists = [found for layer in self._own if isinstance(found := at(layer.content, key), list)]
        return [str(name) for name in lists[-1]] if lists else []

    @property
    def _model(self) -> str:
        return self._filled(model) if (model := last(self._own, "model")) else ""

    @cached_property
    def _own(self) -> list[SettingsFile]:
        return own_layers(self._settings)

    @cached_property
    def _project(self) -> list[SettingsFile]:
        return list(self._settings.of_project(*_FILES, *(f".opencode/{name}" for name in _FILES)))


def own_layers(settings: AgentSettings) -> list[SettingsFile]:
    """A later one overrides an earlier one."""
    environ = settings.environ
    folder = settings.path("XDG_CONFIG_HOME", settings.home / ".config") / "opencode"
    paths = [folder / name for name in ("config.json", *_FILES)]
    paths += [Path(chosen)] if (chosen := environ.get("OPENCODE_CONFIG")) else []
    paths += [settings.home / ".opencode" / name for name in _FILES]
    paths += [Path(chosen, name) for name in _FILES] if (chosen := environ.get("OPENCODE_CONFIG_DIR")) else []
    inline = f"${INLINE}"
    content = parse_settings(environ.get(INLINE, "").encode(errors="replace"), inline)
    managed = (SYSTEM / "opencode" / name for name in _FILES)
    return [*settings.own(*paths), SettingsFile(inline, content), *settings.own(*managed)]


def pointed_at(gateway: Gateway, vendor: str) -> Json:
    """Settings that send a vendor's calls where the user's other programs send them."""
    return {"provider": {vendor: {"options": {"baseURL": _versioned(gateway, vendor).lane_url}}}}


def _versioned(gateway: Gateway, vendor: str) -> Gateway:
    """OpenCode wants the API's version in the address. Claude Code and Gemini CLI add it themselves."""
    version = _VERSIONS.get(vendor, "")
    return replace(gateway, path=gateway.path.removesuffix(version) + version)


def _vendor_of(package: str) -> str:
    return next((vendor for vendor in ("anthropic", "google") if vendor in package), "openai")
