"""File URIs. Projects are known by their real paths, and editors by the ones that the user opened."""

import os
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote


def named_path(uri: str) -> Path | None:
    """The path as the editor spells it."""
    if not uri.startswith("file:"):
        return None
    rest = uri.removeprefix("file:")
    if rest.startswith("//"):
        rest = "/" + rest[2:].partition("/")[2]
    path = unquote(rest, errors="surrogateescape")
    return None if "\0" in path else Path(path)


def real_path(uri: str) -> Path | None:
    path = named_path(uri)
    return Path(os.path.realpath(path)) if path else None


def real_paths(uris: Iterable[str]) -> list[Path]:
    return list(filter(None, map(real_path, uris)))


def uri_through(folders: Iterable[str], path: Path) -> str:
    """Reaches the file by way of a workspace folder, or the editor would open it in a second buffer."""
    for folder in folders:
        named, real = named_path(folder), real_path(folder)
        if named and real and path.is_relative_to(real):
            return (named / path.relative_to(real)).as_uri()
    return path.as_uri()
