"""Which paths may be written at all, whatever is on the disk."""

import os
import re
from collections.abc import Iterable

from fanlane.fs.paths import enclosing, parent
from fanlane.model.errors import FanlaneError
from fanlane.model.files import Change
from fanlane.model.text import shown_path

_IGNORED_BY_HFS = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")
# NTFS also has a short name, drops final dots and spaces, names a stream after a colon, and splits at a backslash.
_DOT_GIT = re.compile(r"(?:^|[/\\])(?:\.git|git~1)[. ]*(?:\Z|[/\\:])", re.IGNORECASE)


def forbidden(path: str) -> str | None:
    """The reason, if there is one."""
    if path.startswith("/"):
        return "it is an absolute path"
    parts = path.split("/")
    if ".." in parts:
        return "it passes through .."
    if "" in parts or "." in parts or not _encodable(path):
        return "it is not a valid path"
    if _DOT_GIT.search(_IGNORED_BY_HFS.sub("", path)):
        return "it is a spelling of .git, or inside one"
    return None


def _encodable(path: str) -> bool:
    try:
        return b"\0" not in os.fsencode(path)
    except UnicodeEncodeError:
        return False


def check_paths(changes: Iterable[Change]) -> None:
    """Refuses changes that have a forbidden path, or that do not describe one tree."""
    seen: set[str] = set()
    files: set[str] = set()
    for change in changes:
        if reason := "it is changed twice" if change.path in seen else forbidden(change.path):
            raise refusal(change.path, reason)
        seen.add(change.path)
        if change.new:
            files.add(change.path)
    for path in files:
        if file := enclosing(parent(path), files):
            raise refusal(path, f"{shown_path(file)} would be both a file and its folder")


def refusal(path: str, reason: str) -> FanlaneError:
    return FanlaneError(
        f"{shown_path(path)} cannot be written: {reason}. Nothing was changed. Clear the way, or leave that file out."
    )
