"""Tells from the files that a check read whether it built or tested the package of each changed source file."""

import os
import posixpath
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from fanlane.compare.roles import role
from fanlane.ecosystems.table import ECOSYSTEMS, GO, NATIVE, PYTHON, Ecosystem

_MOST_WITNESSES = 400
_OPTIONAL = re.compile(
    r"(?:^|/)(?:docs?|examples?|samples?|demos?|bench(?:es|marks?)?|scripts?|tools|fuzz\w*|fixtures|\.\w+)/"
    r"|\.(?:h|hh|hpp|d\.ts)$|(?:^|[/_.-])(?:win(?:32|dows)?|darwin|mac(?:os)?|osx|\w*bsd|wasm)(?:[/_.-])",
    re.IGNORECASE,
)
_TOOLING = re.compile(r"(?:setup|noxfile|manage|runtests)\.py|.*\.config\.\w+|\..*")


@dataclass(frozen=True)
class Watched:
    """A changed source file."""

    path: str
    witnesses: tuple[str, ...]
    """Its package was built or tested if one of these was read."""
    is_optional: bool
    """An example, a script, or code for another system: a suite may well leave it out."""


def watched(
    changed: Iterable[str], files: Collection[str], read: Callable[[str], bytes] | None = None, command: str = ""
) -> list[Watched]:
    """`files` are all the files of the tree that is checked."""
    names, found, members = set(map(posixpath.basename, files)), [], {}
    manifests: dict[str, set[str]] = {}
    for path in changed:
        for ecosystem in (each for each in ECOSYSTEMS if path.endswith(each.sources)):
            if ecosystem.name not in manifests:
                own = set(filter(ecosystem.is_manifest, names))
                manifests[ecosystem.name] = {folder for folder, name in map(posixpath.split, files) if name in own}
            package = _package(path, ecosystem, manifests[ecosystem.name], files)
            is_optional = bool(_OPTIONAL.search(path)) or (package is None and ecosystem is not NATIVE)
            if folder := _loose_folder(path, package, ecosystem, files):
                package, is_optional = folder, True
            key = ecosystem.name, package, role(path) == "code"
            if key not in members:
                members[key] = _members(ecosystem, package, manifests[ecosystem.name], files, is_code=key[2])
                if read and ecosystem is PYTHON and package and _is_unused(package, files, read, command):
                    members[key] = [each for each in members[key] if not each.endswith("/__init__.py")]
            # A C compiler is given its files one by one, so each is a package of its own.
            others = () if ecosystem is NATIVE else _nearest(path, members[key])
            found.append(Watched(path, (path, *others), is_optional))
    return found


def unbuilt(sources: Collection[Watched], read: Collection[str]) -> tuple[str, ...]:
    """The changed files that were not built. An optional one counts only if none of the changed code was."""
    missed = [each for each in sources if not any(path in read for path in each.witnesses)]
    has_built = any(role(each.path) == "code" and each not in missed for each in sources)
    is_all = len(missed) == len(sources)
    counted = (
        each for each in missed if not each.is_optional or is_all or (role(each.path) == "code" and not has_built)
    )
    return tuple(each.path for each in counted)


def _loose_folder(path: str, package: str | None, ecosystem: Ecosystem, files: Collection[str]) -> str | None:
    """The top folder of code that nothing marks as a package, such as `worker` for `worker/jobs/mail.py`."""
    is_loose = package is None or (ecosystem is PYTHON and f"{package}/__init__.py".lstrip("/") not in files)
    start = f"{package}/" if package else ""
    top = re.match(r"(?:(?:src|lib)/)?[^/]+(?=/)", path.removeprefix(start))
    return start + top[0] if top and is_loose and ecosystem is not NATIVE and role(path) == "code" else None


def _is_unused(package: str, files: Collection[str], read: Callable[[str], bytes], command: str) -> bool:
    """unittest imports every package in its search for tests, which says nothing of one that nothing else names."""
    name, start = posixpath.basename(package), f"{package}/"
    if f"{start}__init__.py" not in files or name in command:
        return False
    users = (path for path in files if path.endswith(".py") and not (path.startswith(start) and role(path) == "code"))
    tests_first = sorted(users, key=lambda path: role(path) == "code")
    return not any(path.startswith(start) or os.fsencode(name) in read(path) for path in tests_first)


def _package(path: str, ecosystem: Ecosystem, manifests: Collection[str], files: Collection[str]) -> str | None:
    folder = posixpath.dirname(path)
    if ecosystem is GO:
        return folder
    if ecosystem is PYTHON and role(path) == "code":
        top = None
        while folder and f"{folder}/__init__.py" in files:
            top, folder = folder, posixpath.dirname(folder)
        if top:
            return top
    return _nearest_manifest(path, manifests)


def _nearest_manifest(path: str, manifests: Collection[str]) -> str | None:
    while path:
        path = posixpath.dirname(path)
        if path in manifests:
            return path
    return None


def _members(
    ecosystem: Ecosystem, package: str | None, manifests: Collection[str], files: Collection[str], *, is_code: bool
) -> list[str]:
    """Tests are no witness for code: they may have run against an installed or a stale copy of it."""
    start = f"{package}/" if package else ""
    inside = (path for path in files if path.startswith(start) and path.endswith(ecosystem.sources))
    if ecosystem is GO:
        return [path for path in inside if posixpath.dirname(path) == package]
    home = _nearest_manifest(f"{start}file", manifests)
    own = (path for path in inside if _nearest_manifest(path, manifests) == home)
    return [path for path in own if not is_code or _is_code(path)]


def _is_code(path: str) -> bool:
    return role(path) == "code" and not _TOOLING.fullmatch(posixpath.basename(path))


def _nearest(path: str, members: list[str]) -> list[str]:
    """In a large package: its neighbours, and the files at the top, through which the rest is loaded."""
    if len(members) <= _MOST_WITNESSES:
        return members
    near = sorted(members, key=lambda each: -len(posixpath.commonprefix((path, each))))
    top = sorted(members, key=lambda each: each.count("/"))
    return near[: _MOST_WITNESSES // 2] + top[: _MOST_WITNESSES // 2]
