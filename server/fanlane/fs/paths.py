"""Paths within a tree, as text: `/` is between their names, and the root is the empty path."""

from collections.abc import Container, Iterator


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def basename(path: str) -> str:
    return path.rpartition("/")[2]


def ancestors(path: str) -> Iterator[str]:
    """The folders above a path, nearest first, without the root."""
    while path := parent(path):
        yield path


def enclosing(path: str, paths: Container[str]) -> str | None:
    """The member of `paths` that is this path or a folder above it."""
    return next((each for each in (path, *ancestors(path)) if each in paths), None)


def joined(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name
