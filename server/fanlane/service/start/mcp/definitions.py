"""Reads MCP servers from each agent's settings into one form, with their references to variables filled in."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from fanlane.ecosystems.places import read_text
from fanlane.model.errors import FanlaneError
from fanlane.model.mcp import PROJECT_FILES
from fanlane.model.text import one_line
from fanlane.service.start.gateways import claude, codex, gemini
from fanlane.service.start.gateways.opencode import own_layers
from fanlane.service.start.gateways.settings import AgentSettings, Json, SettingsFile, Value, table

_IN_BRACES = r"\$\{(?P<name>\w+)(?::-(?P<default>[^}]*))?\}"
_CLAUDE_REFERENCE = re.compile(_IN_BRACES)
_GEMINI_REFERENCE = re.compile(rf"{_IN_BRACES}|\$(?P<bare>[A-Za-z_]\w*)")
_OPENCODE_REFERENCE = re.compile(r"\{env:(?P<name>[^}]+)\}|\{file:(?P<file>[^}]+)\}")
_NO_REFERENCE = re.compile(r"(?!)")
_LOGINS = ("oauth", "oauth_resource", "scopes", "authProviderType")
_HELPERS = ("headersHelper", "http_headers_helper")
_TOOL_LISTS = ("enabled_tools", "disabled_tools", "includeTools", "excludeTools")


@dataclass(frozen=True, repr=False)
class Definition:
    name: str
    file: str
    argv: tuple[str, ...]
    env: Mapping[str, str]
    cwd: str
    url: str
    is_sse: bool
    headers: Mapping[str, str]
    references: Mapping[str, str]
    """What was filled in, by the name of its variable or file."""
    problem: str
    """Why no lane can have it, with the fix. It goes on from the server's name."""
    is_on: bool


@dataclass
class _Filler:
    pattern: re.Pattern[str]
    variables: Mapping[str, Value]
    read: Callable[[str], str] = str
    filled: dict[str, str] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)

    def __call__(self, text: object) -> str:
        return self.pattern.sub(self._content, str(text).lower() if isinstance(text, bool) else str(text))

    def variable(self, name: str, default: str | None = None) -> str:
        return self._noted(name, self.variables[name].text if name in self.variables else "", default)

    def _content(self, found: re.Match[str]) -> str:
        parts = found.groupdict()
        if file := parts.get("file"):
            return self._noted(file, self.read(file).strip(), None)
        return self.variable(parts["name"] or parts["bare"], parts.get("default"))

    def _noted(self, name: str, value: str, default: str | None) -> str:
        if value:
            self.filled[name] = value
        elif default is None:
            self.missing.append(name)
        return value or default or ""


def own_definitions(settings: AgentSettings) -> tuple[list[Definition], list[str]]:
    """The first of a name is the one that counts. Also returns why any agent's settings could not be read."""
    found, errors = list[Definition](), list[str]()
    for reader in (_of_claude, _of_codex, _of_gemini, _of_opencode):
        try:
            found += reader(settings)
        except FanlaneError as error:
            errors.append(str(error))
    return found, errors


def project_names(settings: AgentSettings) -> dict[str, str]:
    """Each with the file that defines it."""
    files = ((key, each) for key, names in PROJECT_FILES.values() for each in settings.of_project(*names))
    return {name: each.file for key, each in files for name in table(each.content, key)}


def _entries(layers: list[SettingsFile], *keys: str) -> Iterator[tuple[str, str, Json]]:
    for layer in reversed(layers):
        named = table(layer.content, *keys).items()
        yield from ((name, layer.file, entry) for name, entry in named if isinstance(entry, dict))


def _of_claude(settings: AgentSettings) -> Iterator[Definition]:
    # The file is mostly history, and can be large.
    state = settings.path("CLAUDE_CONFIG_DIR", settings.home) / ".claude.json"
    layers = settings.own(state, mentioning=r'"mcpServers"\s*:\s*\{\s*"')
    local = [("projects", str(folder), "mcpServers") for folder in reversed(settings.project)]
    for keys in (*local, ("mcpServers",)):
        for name, file, entry in _entries(layers, *keys):
            fill = _Filler(_CLAUDE_REFERENCE, settings.shell() | claude.written_variables(settings))
            yield _definition(name, file, entry, fill)


def _of_codex(settings: AgentSettings) -> Iterator[Definition]:
    layers = settings.own(settings.path("CODEX_HOME", settings.home / ".codex") / "config.toml")
    for name, file, entry in _entries(layers, "mcp_servers"):
        fill = _Filler(_NO_REFERENCE, settings.shell() | codex.written_variables(settings))
        passed = (str(each.get("name") if isinstance(each, dict) else each) for each in _list(entry.get("env_vars")))
        env = {each: value for each in passed if (value := fill.variable(each, ""))} | table(entry, "env")
        named = table(entry, "env_http_headers").items()
        headers = {header: value for header, each in named if (value := fill.variable(str(each), ""))}
        variable = entry.get("bearer_token_env_var")
        if token := fill.variable(str(variable)) if variable else entry.get("bearer_token"):
            headers["Authorization"] = f"Bearer {token}"
        usual = {"type": None, "env": env, "headers": table(entry, "http_headers") | headers}
        yield _definition(name, file, entry | usual, fill)


def _of_gemini(settings: AgentSettings) -> Iterator[Definition]:
    layers = settings.own(settings.path("GEMINI_CLI_HOME", settings.home) / ".gemini/settings.json")
    for name, file, entry in _entries(layers, "mcpServers"):
        usual = {"url": entry["httpUrl"], "type": "http"} if entry.get("httpUrl") else {}
        fill = _Filler(_GEMINI_REFERENCE, gemini.written_variables(settings) | settings.shell())
        yield _definition(name, file, entry | usual, fill)


def _of_opencode(settings: AgentSettings) -> Iterator[Definition]:
    def path(text: str) -> Path:
        return settings.home / text[2:] if text.startswith("~/") else Path(text)

    def beside(file: str) -> Callable[[str], str]:
        return lambda name: read_text(path(file).parent / path(name))

    for name, file, entry in _entries(own_layers(settings), "mcp"):
        # An entry with neither only switches one of another file on or off.
        if entry.keys() & {"command", "url"}:
            usual = {"type": None, "env": entry.get("environment")}
            yield _definition(name, file, entry | usual, _Filler(_OPENCODE_REFERENCE, settings.shell(), beside(file)))


def _definition(name: str, file: str, entry: Json, fill: _Filler) -> Definition:
    command = entry.get("command")
    words = [*(_list(command) or filter(None, [command])), *_list(entry.get("args"))] if command else []
    argv, url, cwd = tuple(map(fill, words)), fill(entry.get("url") or "").strip(), fill(entry.get("cwd") or "")
    env, headers = ({key: fill(value) for key, value in table(entry, each).items()} for each in ("env", "headers"))
    # Agents try both transports where the settings name none, and the older one has this path by custom.
    is_sse = entry.get("type") == "sse" or (not entry.get("type") and url.partition("?")[0].endswith("/sse"))
    is_on = entry.get("enabled") is not False and not entry.get("disabled")
    problem = _problem(entry, fill.missing, has_target=bool(url or (argv and argv[0].strip())))
    return Definition(name, file, argv, env, cwd, url, is_sse, headers, fill.filled, problem, is_on)


def _problem(entry: Json, missing: list[str], *, has_target: bool) -> str:
    used = {key for key, value in entry.items() if value and not (isinstance(value, dict) and _is_off(value))}
    if missing:
        return f"needs {one_line(missing[0], 80)}, which is missing or empty here. Set it where you start fanlane."
    if not has_target or entry.get("type") not in (None, "stdio", "http", "streamable-http", "sse"):
        return "has neither a command nor an HTTP address. Give it one of them."
    if used.intersection(_LOGINS):
        return (
            "logs in with OAuth, which a lane cannot do. If it also takes a token, put that in its `headers` instead."
        )
    if key := next(filter(used.__contains__, _HELPERS), None):
        return f"gets its headers from a program (`{key}`), which fanlane does not run. Put its token in `headers`."
    if key := next(filter(used.__contains__, _TOOL_LISTS), None):
        return f"has `{key}`, and a lane would get all its tools. To allow that, add a copy without it by another name."
    return ""


def _is_off(setting: Json) -> bool:
    return setting.get("enabled") is False


def _list(value: object) -> list[object]:
    return value if isinstance(value, list) else []
