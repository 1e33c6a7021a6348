"""What a detector is given, and what it answers."""

import json
import os
import shlex
import shutil
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import Any

from fanlane.ecosystems.table import Ecosystem

_MOST_SEARCHED = 2000
_IN_AN_IMAGE = ("npm", "pnpm", "yarn", "cargo", "go", "mvn", "make", "cmake", "meson")


@dataclass(frozen=True)
class Folder:
    """One folder of a project. Its own files come from the snapshot, and what is installed from the disk."""

    root: Path
    name: str
    """From the root, which itself is the empty name."""
    files: Sequence[str]
    """All that are below it and not ignored, from this folder."""
    read_from_root: Callable[[str], bytes | None]
    environ: Mapping[str, str]
    installed: tuple[str, ...] | None = None
    """For lanes that install their own dependencies, the folders that get a `.venv`. The disk then says nothing."""

    @property
    def path(self) -> Path:
        return self.root / self.name

    def below(self, name: str) -> "Folder":
        files = [path.removeprefix(f"{name}/") for path in self.files if path.startswith(f"{name}/")]
        return replace(self, name=os.path.join(self.name, name), files=files)

    def upwards(self) -> Iterator[Path]:
        """This folder and those above it, as far as the root."""
        return (each for each in (self.path, *self.path.parents) if each.is_relative_to(self.root))

    def has(self, *names: str) -> bool:
        return not self._file_set.isdisjoint(names)

    @cached_property
    def _file_set(self) -> frozenset[str]:
        return frozenset(self.files)

    def is_package(self, ecosystem: Ecosystem) -> bool:
        return self.has(*ecosystem.manifests)

    def text(self, name: str) -> str:
        return (self.read_from_root(os.path.join(self.name, name)) or b"").decode("utf-8-sig", errors="replace")

    def texts(self, names: Sequence[str]) -> Iterator[str]:
        return map(self.text, names[:_MOST_SEARCHED])

    def ending(self, *endings: str) -> list[str]:
        # A search of one text is far quicker than a look at each path, and most endings are not in a project.
        present = tuple(each for each in endings if f"{each}\0" in self._terminated)
        return [path for path in self.files if path.endswith(present)] if present else []

    @cached_property
    def _terminated(self) -> str:
        return "\0".join(self.files) + "\0"

    def toml(self, name: str) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text(name))
        except (tomllib.TOMLDecodeError, RecursionError):
            return {}

    def json(self, name: str) -> object:
        try:
            return json.loads(self.text(name))
        except (ValueError, RecursionError):
            return None

    def program(self, name: str) -> Path | None:
        if self.installed is not None:
            return Path(name) if name in _IN_AN_IMAGE else None
        folders = filter(os.path.isabs, self.environ.get("PATH", "").split(":"))
        return Path(found) if (found := shutil.which(name, path=":".join(folders))) else None

    def spelled(self, path: Path) -> str:
        """For a command that runs in this folder."""
        return shlex.quote(os.path.relpath(path, self.path) if path.is_relative_to(self.root) else str(path))


class Readiness(IntEnum):
    GUESS = 0
    """There are tests, but nothing says that they are the project's own."""
    MISSING = 1
    """Something that it needs is not installed. The check will say what."""
    RUNS = 2
    """Its tools are installed."""
    SET_UP = 3
    """It has been built here, or has all its dependencies."""


@dataclass(frozen=True)
class Suite:
    command: str
    readiness: Readiness
    covers: Callable[[str], bool] = lambda folder: True
    """Whether the command also tests its ecosystem's package in that folder below."""


def readiness(*, has_tools: object, is_set_up: object) -> Readiness:
    return Readiness.MISSING if not has_tools else Readiness.SET_UP if is_set_up else Readiness.RUNS


def each_of(commands: Sequence[str]) -> str:
    """Runs them all, and fails if any does."""
    if len(commands) == 1:
        return commands[0]
    return "; ".join(["status=0", *(f"({command}) || status=$?" for command in commands), "exit $status"])
