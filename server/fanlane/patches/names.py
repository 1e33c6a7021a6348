"""The paths in a patch's headers. Text here is Latin-1, so that a character is a byte."""

import codecs
import os
import re
from itertools import takewhile

from fanlane.model.text import shown_path
from fanlane.patches.patch import BadPatch

NOTHING = "/dev/null"
_QUOTED = r'"(?:[^"\\]|\\[0-3][0-7]{2}|\\[abfnrtv"\\])*+"'
_PREFIX = re.compile("[abciow12]/")
_LONGEST = 4096
# Other spellings that macOS and Windows take for .git.
_IGNORED_BY_HFS = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")
_GIT = re.compile(r"(?:\.git|git~1)[. ]*(?::.*)?", re.IGNORECASE | re.DOTALL)


def unquoted(name: str) -> str:
    raw = name.encode("latin-1")
    if re.fullmatch(_QUOTED, name):
        raw = codecs.decode(raw[1:-1], "unicode_escape").encode("latin-1")
    return os.fsdecode(raw)


def checked(path: str) -> str:
    """The path, tidied, if it is one that a patch may write."""
    if problem := _problem(path):
        raise BadPatch(f"the path '{shown_path(path[:200])}' {problem}")
    return "/".join(_names(path))


def _names(path: str) -> list[str]:
    return [name for name in path.split("/") if name not in ("", ".")]


def _problem(path: str) -> str | None:
    names = _names(path)
    if path.startswith("/") or ".." in names:
        return "is outside the project"
    if any(_GIT.fullmatch(_IGNORED_BY_HFS.sub("", name)) for name in names):
        return "is inside .git"
    if not names or "\0" in path or len(path) > _LONGEST or any(len(os.fsencode(name)) > 255 for name in names):
        return "is not a file's name"
    return None


def git_path(names: str) -> str | None:
    """The one path in what follows `diff --git`, or `None` if it gives two. Names may hold spaces, and " b/"."""
    if len(names) > 2 * _LONGEST:
        raise BadPatch("a path is too long")
    if match := re.fullmatch(f"({_QUOTED}) ({_QUOTED})", names):
        gaps = [match.end(1)]
    else:
        gaps = [space.start() for space in re.finditer(" ", names)]
    for gap in gaps:
        old, new = names[:gap], names[gap + 1 :]
        if old == new:
            return checked(unquoted(new))
        if (rest := old.partition("/")[2]) and rest == new.partition("/")[2]:
            return checked(unquoted(new).partition("/")[2])
    return None


def plain_paths(old: str, new: str) -> tuple[str, tuple[str, ...]]:
    """The likeliest path for a `---` and `+++` pair, and every path that it may mean, in the order to try."""
    given = [unquoted(name) for name in (new, old) if name != NOTHING]
    if not given:
        raise BadPatch("a diff names no file")
    if all(map(_PREFIX.match, given)) and len({name[0] for name in given}) == len(given):
        given = [name[2:] for name in given]
    # Two copies of a tree: project.orig/src/f and project/src/f.
    backwards = zip(*(reversed(_names(name)) for name in given), strict=False)
    shared = [names[0] for names in takewhile(lambda names: len(set(names)) == 1, backwards)][::-1]
    differ = len({tuple(_names(name)) for name in given}) > 1
    endings = ["/".join(shared)] if shared and differ else []
    if any(_problem(name) == "is inside .git" for name in given):
        endings = []
    usable = [checked(name) for name in (*given, *endings) if not _problem(name)] or [checked(given[0])]
    return usable[-1] if endings else usable[0], tuple(dict.fromkeys(usable))
