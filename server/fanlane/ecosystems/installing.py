"""The command that installs a folder's dependencies."""

import posixpath
import re
import shlex
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from fanlane.ecosystems.environments import is_environment
from fanlane.ecosystems.places import read_text, read_toml, setting
from fanlane.ecosystems.table import ECOSYSTEMS, PYTHON, Ecosystem


def install_command(ecosystem: Ecosystem, folder: Path, names: Iterable[str]) -> str:
    """`names` are files of the folder. Empty if none of them lists dependencies."""
    names = sorted(names, key=len)
    for pattern, command in ecosystem.requirements.items():
        for name in names:
            if fnmatchcase(name, pattern):
                return _with_own_pip(command.format(file=shlex.quote(name)), folder)
    return ""


def module_command(module: str, folder: Path, files: Collection[str]) -> str:
    """For a Python module that is missing. pip has to be told which of a project's lists names it."""
    usual = install_command(PYTHON, folder, [path for path in files if "/" not in path])
    if usual and "pip install" not in usual:
        return usual
    named = re.compile(rf"(?:^|['\"])(?:py)?{re.escape(module).replace('_', '[-_]')}(?![\w-])", re.I | re.MULTILINE)
    project = read_toml(folder / "pyproject.toml")
    tables = setting(project, "project", "optional-dependencies"), setting(project, "dependency-groups")
    extras, groups = (table if isinstance(table, dict) else {} for table in tables)
    lists = sorted((path for path in files if re.fullmatch(r"[^/]*requirements[^/]*(?:/[^/]+)?\.txt", path)), key=len)
    ways = [
        *((f"-e {shlex.quote(f'.[{name}]')}", str(each)) for name, each in extras.items()),
        *((f"--group {shlex.quote(name)}", str(each)) for name, each in groups.items()),
        *((f"-r {shlex.quote(path)}", read_text(folder / path)) for path in lists),
    ]
    way = next((way for way, text in sorted(ways, key=lambda each: "test" not in each[0]) if named.search(text)), None)
    return _with_own_pip(f"pip install {way}", folder) if way else usual


def installs_after(changed: Iterable[str], root: Path, files: Collection[str]) -> dict[tuple[str, str], list[str]]:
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
            where, chosen = posixpath.split(chosen)
            found.setdefault((where, install_command(ecosystem, root / where, [chosen])), []).append(path)
    return found


def _with_own_pip(command: str, folder: Path) -> str:
    """A bare `pip` would install somewhere else than in an environment that is not active."""
    environment = next((name for name in (".venv", "venv") if is_environment(folder / name)), None)
    if not environment or not command.startswith("pip "):
        return command
    if re.search(r"^uv = ", read_text(folder / environment / "pyvenv.cfg"), re.MULTILINE):
        return f"uv {command}" + (" --python venv" if environment == "venv" else "")
    return f"{environment}/bin/python -m {command}"
