"""Reads agents' own settings, and remembers where each value came from."""

import contextlib
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fanlane.agents.home import parse_settings
from fanlane.ecosystems.places import read_text, shortened
from fanlane.model.errors import FanlaneError
from fanlane.model.text import shown_path

SYSTEM = Path("/etc")
_LARGEST = 64 << 20
_ASSIGNMENT = re.compile(r"""^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|([^#\r\n]*))""", re.M)

type Json = dict[str, Any]


@dataclass(frozen=True, repr=False)
class Value:
    name: str
    text: str
    file: str | None = None
    """Without one, it is a variable of the user's environment."""

    @property
    def origin(self) -> str:
        return f"{self.name} in {self.file}" if self.file else f"${self.name}"


@dataclass(frozen=True, repr=False)
class SettingsFile:
    file: str
    content: Json


@dataclass(frozen=True, repr=False)
class AgentSettings:
    environ: Mapping[str, str]
    project: tuple[Path, ...]
    """The project's folders in which agents look for settings, from its root down to the current one."""

    @property
    def home(self) -> Path:
        return Path(self.environ["HOME"])

    def path(self, variable: str, default: Path) -> Path:
        return Path(self.environ.get(variable) or default)

    def shown(self, path: Path) -> str:
        return shown_path(shortened(path, self.home))

    def own(self, *paths: Path, mentioning: str = "") -> list[SettingsFile]:
        """A broken file is an error, as it may be the one that names a gateway."""
        texts = ((self.shown(path), read_text(path, _LARGEST)) for path in paths)
        return [
            SettingsFile(file, parse_settings(text.encode(), file))
            for file, text in texts
            if re.search(mentioning, text)
        ]

    def of_project(self, *names: str) -> Iterator[SettingsFile]:
        for path in (folder / name for folder in self.project for name in names):
            with contextlib.suppress(FanlaneError):  # The agent can take no gateway from it either.
                yield from self.own(path)

    def dotenv(self, path: Path) -> dict[str, Value]:
        found = {name: "".join(text) for name, *text in _ASSIGNMENT.findall(read_text(path))}
        return values(found, self.shown(path))

    def shell(self) -> dict[str, Value]:
        return values(self.environ, None)


def values(table: Mapping[str, Any], file: str | None) -> dict[str, Value]:
    return {name: Value(name, str(text).strip(), file) for name, text in table.items() if text is not None}


def given(variables: Mapping[str, Value], *names: str) -> Value | None:
    """The first that is set. An empty one hides the same variable of an earlier layer."""
    return next((variables[name] for name in names if name in variables and variables[name].text), None)


def is_on(value: Value) -> bool:
    return value.text.lower() in ("1", "true", "yes", "on")


def at(holder: object, *keys: str) -> Any:
    for key in keys:
        holder = holder.get(key) if isinstance(holder, dict) else None
    return holder


def table(holder: object, *keys: str) -> Json:
    return found if isinstance(found := at(holder, *keys), dict) else {}


def merged_table(layers: Iterable[SettingsFile], *keys: str) -> Json:
    return {name: value for layer in layers for name, value in table(layer.content, *keys).items()}


def last(layers: Iterable[SettingsFile], *keys: str) -> Value | None:
    """The text that the latest layer has under these keys."""
    found = [(at(layer.content, *keys), layer.file) for layer in layers]
    texts = [Value(keys[-1], text.strip(), file) for text, file in found if isinstance(text, str) and text.strip()]
    return texts[-1] if texts else None
