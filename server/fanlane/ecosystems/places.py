"""Finds and reads the files and folders that tools keep on the user's machine."""

import json
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from string import Template
from typing import Any

BASE_FOLDERS = {
    "XDG_CONFIG_HOME": ".config",
    "XDG_STATE_HOME": ".local/state",
    "XDG_CACHE_HOME": ".cache",
    "XDG_DATA_HOME": ".local/share",
}


def home_of(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("HOME") or Path.home())


def tool_path(environ: Mapping[str, str], *choices: str) -> Path:
    """Expands the first choice, such as `$XDG_CACHE_HOME/uv`, whose variable holds an absolute path.

    The last choice must start with `$HOME` or one of the base folders, which always have a value.
    """
    home = home_of(environ)
    values = {name: str(home / usual) for name, usual in BASE_FOLDERS.items()} | {"HOME": str(home)}
    for choice in map(Template, choices):
        [name] = choice.get_identifiers()
        # GOPATH is a list, whose first entry has the cache.
        value = environ.get(name, "").partition(":")[0] if name == "GOPATH" else environ.get(name, "")
        value = f"{home}{value[1:]}" if value.startswith("~/") else value
        if value := value if value.startswith("/") else values.get(name, ""):
            return Path(os.path.normpath(choice.substitute({name: value})))
    raise ValueError(f"{choices[-1]} does not start with a folder that always has a value")


def keys_folder(environ: Mapping[str, str]) -> Path:
    """Not beside the configuration, which many keep in a public repository."""
    return tool_path(environ, "$XDG_DATA_HOME/fanlane/keys")


def node_folder(environ: Mapping[str, str]) -> Path:
    """Where fanlane installs a Node of its own."""
    return tool_path(environ, "$XDG_DATA_HOME/fanlane/node")


def shortened(path: Path, home: Path) -> str:
    return f"~/{path.relative_to(home)}" if path.is_relative_to(home) else str(path)


def read_text(file: Path, most: int = 1 << 20) -> str:
    """Empty unless it is a regular file that can be read. A stranger's project may have a fifo or a device there."""
    try:
        if not file.is_file():
            return ""
        with file.open(encoding="utf-8-sig", errors="replace") as opened:
            return opened.read(most)
    except OSError:
        return ""


def read_toml(file: Path) -> dict[str, Any]:
    """Empty if it cannot be read. The tool that owns it says why."""
    try:
        return tomllib.loads(read_text(file))
    except (tomllib.TOMLDecodeError, RecursionError):
        return {}


def read_json(file: Path) -> object:
    """None if it cannot be read."""
    try:
        return json.loads(read_text(file))
    except (ValueError, RecursionError):
        return None


def setting(table: object, *keys: str) -> Any:
    """What nested tables hold under these keys, or None."""
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table
