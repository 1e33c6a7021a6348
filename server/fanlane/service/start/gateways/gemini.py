"""Where the user's Gemini CLI sends its model calls."""

import re
from collections.abc import Mapping, Sequence

from fanlane.service.start.gateways.destination import (
    Destination,
    Key,
    cannot_follow,
    check_project,
    gateway_at,
    headers_of,
)
from fanlane.service.start.gateways.settings import SYSTEM, AgentSettings, SettingsFile, Value, given, is_on, last

_URL, _KEY = "GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY"
_CARRIED = ("GEMINI_MODEL", "GEMINI_API_KEY_AUTH_MECHANISM", "GOOGLE_GENAI_API_VERSION")
_ENV_FILES = (".env", ".gemini/.env")


def destination(settings: AgentSettings) -> Destination | None:
    home = settings.path("GEMINI_CLI_HOME", settings.home)
    system = settings.path("GEMINI_CLI_SYSTEM_SETTINGS_PATH", SYSTEM / "gemini-cli/settings.json")
    defaults = settings.path("GEMINI_CLI_SYSTEM_DEFAULTS_PATH", system.with_name("system-defaults.json"))
    layers = settings.own(defaults, home / ".gemini/settings.json")
    layers += [*settings.of_project(".gemini/settings.json"), *settings.own(system)]
    variables = written_variables(settings) | settings.shell()
    # It also looks in the folders above a project. They need not be the user's.
    above = reversed(settings.project[0].parents) if settings.project else ()
    files = (folder / name for folder in (*above, *settings.project) if folder != home for name in _ENV_FILES)
    of_project = {name: value for file in files for name, value in settings.dotenv(file).items()}
    of_project = {name: value for name, value in of_project.items() if name not in settings.environ}
    _refuse_vertex(layers, variables | of_project)
    url = given(variables, _URL)
    gateway = gateway_at(url, _URL) if url else None
    if named := given(of_project, _URL):
        check_project(named, gateway, "google", f"set {_URL} to that yourself")
    if not url or not gateway:
        return None

    headers = {}
    if custom := given(variables, "GEMINI_CLI_CUSTOM_HEADERS"):
        lines = re.split(r",(?=\s*[\w-]+:)", custom.text)
        headers = headers_of((line.partition(":")[::2] for line in lines), custom.origin)
    key = Key.of(written) if (written := given(variables, _KEY)) else Key(_KEY)
    env = {name: value.text for name in _CARRIED if (value := given(variables, name))}
    return Destination("google", gateway, url.origin, key, _KEY, headers, env)


def written_variables(settings: AgentSettings) -> dict[str, Value]:
    home = settings.path("GEMINI_CLI_HOME", settings.home)
    return settings.dotenv(home / ".env") | settings.dotenv(home / ".gemini/.env")


def _refuse_vertex(layers: Sequence[SettingsFile], variables: Mapping[str, Value]) -> None:
    """A login that was chosen in its settings comes before the variable."""
    chosen = last(layers, "security", "auth", "selectedType") or last(layers, "selectedAuthType")
    if chosen and chosen.text == "vertex-ai":
        raise cannot_follow("Gemini CLI", f"{chosen.origin} (Vertex AI)", "google")
    switch = given(variables, "GOOGLE_GENAI_USE_VERTEXAI")
    if switch and is_on(switch) and not (chosen and chosen.text == "gemini-api-key"):
        raise cannot_follow("Gemini CLI", switch.origin, "google")
