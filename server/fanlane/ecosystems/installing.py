"""The command that installs a folder's dependencies."""

import posixpath
import shlex
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

from fanlane.ecosystems.table import ECOSYSTEMS, Ecosystem


def install_command(ecosystem: Ecosystem, names: Iterable[str]) -> str:
    """`names` are the folder's files. Empty if none of them lists dependencies."""
    names = sorted(names)
    for pattern, command in ecosystem.requirements.items():
        for name in names:
            if fnmatchcase(name, pattern):
                return command.format(file=shlex.quote(name))
    return ""


def installs_after(changed: Iterable[str], files: Collection[str]) -> dict[tuple[str, str], list[str]]:
    """For each folder and the command to run in it, the changed files that call for that."""
    found: dict[tuple[str, str], list[str]] = {}
    for path in changed:
        folder, name = posixpath.split(path)
        for ecosystem in (each for each in ECOSYSTEMS if each.lists_dependencies(name)):
            # A workspace has one lock file, above its packages.
            above = (each for each in files if f"{folder}/".startswith(each[: each.rfind("/") + 1]))
            locks = [each for each in above if "lock" in posixpath.basename(each).lower()]
            locks = [each for each in locks if ecosystem.lists_dependencies(posixpath.basename(each))]
            chosen = max(locks, key=lambda each: each.count("/")) if locks and not name.endswith(".txt") else path
            command = install_command(ecosystem, [posixpath.basename(chosen)])
            found.setdefault((posixpath.dirname(chosen), command), []).append(path)
    return found
