"""Reads one configuration file. Every complaint names the file and the line."""

import difflib
import hashlib
import os
import re
import stat
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from fanlane.config.schema import Config, ConfigTable
from fanlane.model.errors import UsageError
from fanlane.model.text import byte_size, one_line, shown_path

LARGEST = 1 << 20
_KEY = r"""(?:[\w-]+|"(?:[^"\\]|\\.)*"|'[^']*')"""
_STATEMENT = re.compile(rf"\s*(\[?)\[?\s*({_KEY}(?:\s*\.\s*{_KEY})*)\s*[=\]]")
_TOML_WORDS = {"valid dictionary or instance of": "table:", "valid dictionary": "table", "valid ": ""}


@dataclass(frozen=True)
class ConfigFile:
    path: Path
    text: str
    config: Config

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()

    def error(self, key: Sequence[str | int], problem: str) -> UsageError:
        return _error(self.path, self.text, key, problem)

    def resolve(self, path: str, home: str) -> Path:
        """A path as the file means it: absolute, under `~`, or relative to the file."""
        return self.path.parent / (home + path[1:] if path == "~" or path.startswith("~/") else path)


def read_config(path: Path) -> ConfigFile:
    """A file that does not exist is an empty one."""
    text = _read_text(path)
    try:
        return ConfigFile(path, text, Config.model_validate(tomllib.loads(text)))
    except tomllib.TOMLDecodeError as error:
        problem, _, where = str(error).partition(" (at ")
        line = int(found[1]) if (found := re.match(r"line (\d+)", where)) else text.rstrip().count("\n") + 1
        raise UsageError(f"{_place(path, line)}: this is not valid TOML ({one_line(problem)}). Correct it.") from None
    except RecursionError:
        raise UsageError(f"{_place(path, 1)}: values are nested too deeply. Flatten them.") from None
    except ValidationError as error:
        first = error.errors()[0]
        # Pydantic adds the names of a union's members to the place.
        key = [part for part in first["loc"] if not (isinstance(part, str) and "[" in part)]
        raise _error(path, text, key, _problem(first)) from None


def _read_text(path: Path) -> str:
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                raise UsageError(f"{shown_path(str(path))} is not a regular file. Remove or replace it.")
            content = file.read(LARGEST + 1)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise UsageError(f"{shown_path(str(path))} cannot be read ({error.strerror}). Check or remove it.") from None
    if len(content) > LARGEST:
        raise UsageError(f"{shown_path(str(path))} is larger than {byte_size(LARGEST)}. Shorten it.")
    try:
        return re.sub(r"\r\n?", "\n", content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{_place(path, line)}: this is not UTF-8. Save the file as UTF-8.") from None


def _problem(details: ErrorDetails) -> str:
    if details["type"] == "extra_forbidden":
        known = {name for table in ConfigTable.__subclasses__() for name in table.model_fields}
        name = str(details["loc"][-1])
        if name in known:
            return "This key does not belong in this table. Keys of the top level go above the first [table]."
        close = difflib.get_close_matches(name.lower(), known, 1)
        return "There is no such key. " + (f"Did you mean `{close[0]}`?" if close else "Remove it.")
    if details["type"] == "missing":
        return "This key is missing. Add it."
    if details["type"] == "value_error":
        return details["msg"].removeprefix("Value error, ")
    message = details["msg"].replace("Input should", "It must").replace("List should", "It must")
    for theirs, ours in _TOML_WORDS.items():
        message = message.replace(theirs, ours)
    return message.partition(":")[0].replace("a integer", "an integer").removesuffix(" after validation, not 0") + "."


def _place(path: Path, line: int) -> str:
    return f"{shown_path(str(path))}:{line}"


def _error(path: Path, text: str, key: Sequence[str | int], problem: str) -> UsageError:
    names = tuple(part for part in key if isinstance(part, str))
    shared = [(_in_common(names, found), -line) for line, found in _keys(text)]
    line = -max(shared, default=(0, -1))[1]
    return UsageError(f"{_place(path, line)}: {one_line('.'.join(names))}: {problem}")


def _in_common(one: Sequence[str], other: Sequence[str]) -> int:
    return max(length for length in range(len(one) + 1) if one[:length] == other[:length])


def _keys(text: str) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Each line that starts a table or sets a key, with its full name. tomllib keeps no positions."""
    table: tuple[str, ...] = ()
    for number, line in enumerate(text.split("\n"), 1):
        if found := _STATEMENT.match(line):
            parts = tuple(_parts(found[2]))
            table = parts if found[1] else table
            yield number, parts if found[1] else table + parts


def _parts(dotted: str) -> Iterator[str]:
    try:
        nested: Any = tomllib.loads(f"{dotted} = 0")
    except tomllib.TOMLDecodeError:
        return  # It only looked like a key, inside a string of several lines.
    while nested:
        name, nested = nested.popitem()
        yield name
