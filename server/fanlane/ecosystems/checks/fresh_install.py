"""The commands that install a project's dependencies from nothing, in an image that has none of this machine's."""

import hashlib
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from fanlane.ecosystems.checks.command import package_folders
from fanlane.ecosystems.checks.folder import Folder
from fanlane.ecosystems.checks.python import PROJECT_MARKS, needs_pytest
from fanlane.ecosystems.places import read_text, setting
from fanlane.ecosystems.table import ECOSYSTEMS, GO, JAVASCRIPT, LOCK_FILES, NATIVE, PYTHON, RUST, Ecosystem

_USUAL_PYTHON, _PYTHONS = 12, range(9, 15)
_FOR_TESTS = ("test", "tests", "testing", "dev")
"""Names of extras, groups and lists. Only the first that a project has is installed, as two may pin a package twice."""
_ALSO_READ = re.compile(r"(?:^|/)(?:\.npmrc|\.yarnrc(?:\.yml)?|pnpm-workspace\.yaml|requirements/.*|patches/.*)\Z")
_PIP = "python3 -m pip install --disable-pip-version-check"
# These would bring their own dependencies into the project's environment.
_APART = "python3 -m venv /tmp/tool && /tmp/tool/bin/pip install {0} && /tmp/tool/bin/{0} {1}"
_PYTHON_TOOLS = {
    "uv.lock": f"{_PIP} uv && uv sync --frozen --inexact --python .venv/bin/python",
    "poetry.lock": _APART.format("poetry", "install --no-interaction"),
    "pdm.lock": _APART.format("pdm", "install"),
    "Pipfile": _APART.format("pipenv", "install --dev"),
}


@dataclass(frozen=True)
class Step:
    folder: str
    ecosystem: Ecosystem
    command: str


def install_steps(root: Folder) -> list[Step]:
    steps: list[Step] = []
    for name in package_folders(root):
        folder = root.below(name) if name else root
        for ecosystem, command_for in ((PYTHON, _python), (JAVASCRIPT, _javascript), (RUST, _rust), (GO, _go)):
            above = (each.folder for each in steps if each.ecosystem is ecosystem)
            # A workspace installs its members, which have no lock file of their own.
            is_member = any(not each or name.startswith(f"{each}/") for each in above)
            if (not is_member or folder.has(*ecosystem.lock_files)) and (command := command_for(folder)):
                steps.append(Step(name, ecosystem, command))
    return steps


def joined(steps: list[Step]) -> str:
    """For a shell in the project's root."""
    return " && ".join(
        f"(cd {shlex.quote(f'./{each.folder}')} && {each.command})" if each.folder else f"({each.command})"
        for each in steps
    )


def inputs_digest(root: Folder, steps: list[Step]) -> str:
    digest = hashlib.sha256()
    # Installing a Python package also compiles its modules.
    compiled = (*NATIVE.sources, *RUST.sources) if any(each.ecosystem is PYTHON for each in steps) else ()
    for path in sorted(root.files):
        name = path.rpartition("/")[2]
        is_list = name in LOCK_FILES or any(each.lists_dependencies(name) for each in ECOSYSTEMS)
        if is_list or _ALSO_READ.search(path) or path.endswith(compiled):
            digest.update(ascii((path, root.read_from_root(path))).encode())
    return digest.hexdigest()


def languages(root: Folder) -> list[str]:
    """The names of the ecosystems whose tools the project needs."""
    folders = [root.below(name) if name else root for name in package_folders(root)]
    marks = {each.name: [name for name in each.manifests if "akefile" not in name] for each in ECOSYSTEMS}
    marks[PYTHON.name] = list(PROJECT_MARKS)
    found = [name for name in marks if any(folder.has(*marks[name]) for folder in folders)]
    return found + [PYTHON.name] * (PYTHON.name not in found and needs_pytest(root))


def python_version(root: Folder) -> str:
    """The one that the project pins, or that the user's own environment has, or else one that it allows."""
    said = (root.text(".python-version"), read_text(Path(root.path, ".venv/pyvenv.cfg")))
    for text in said:
        found = re.search(r"^(?:version\w* *= *)?3\.(\d\d?)\b", text, re.MULTILINE)
        if found and int(found[1]) in _PYTHONS:
            return f"3.{found[1]}"
    allowed = str(setting(root.toml("pyproject.toml"), "project", "requires-python"))
    least = max(map(int, re.findall(r"[>~=]=\s*3\.(\d\d?)", allowed)), default=0)
    most = [int(minor) - (sign == "<") for sign, minor in re.findall(r"(<=?|==)\s*3\.(\d\d?)", allowed)]
    minor = min([max(least, _USUAL_PYTHON), *most])
    return f"3.{minor if minor in _PYTHONS else _USUAL_PYTHON}"


def _python(folder: Folder) -> str:
    command = next((command for name, command in _PYTHON_TOOLS.items() if folder.has(name)), "")
    if not command and (targets := list(_pip_targets(folder))):
        command = f"{_PIP} {shlex.join(targets)}"
    is_own = not folder.ending(*(f"/{name}" for name in PROJECT_MARKS)) or folder.has(*PROJECT_MARKS)
    if not command and not (is_own and needs_pytest(folder)):
        return ""
    environment = "python3 -m venv .venv && echo '*' > .venv/.gitignore && . .venv/bin/activate"
    return " && ".join(filter(None, (environment, command, f"{_PIP} pytest")))


def _pip_targets(folder: Folder) -> Iterator[str]:
    manifest = folder.toml("pyproject.toml")
    if folder.has("setup.py") or "project" in manifest or "build-system" in manifest:
        extras = setting(manifest, "project", "optional-dependencies")
        declared = folder.text("setup.py") + folder.text("setup.cfg")
        # pip only warns of an extra that a package lacks.
        guessed = [name for name in _FOR_TESTS if re.search(rf"""^\s+{name} *=|["']{name}["'] *:""", declared, re.M)]
        extra = next((name for name in _FOR_TESTS if name in (extras if isinstance(extras, dict) else guessed)), None)
        yield from ("-e", f".[{extra}]" if extra else ".")
    groups = manifest.get("dependency-groups")
    if isinstance(groups, dict):
        yield from _group(groups, next((name for name in _FOR_TESTS if name in groups), ""), ())
    spellings = ("requirements-{}.txt", "requirements_{}.txt", "{}-requirements.txt", "requirements/{}.txt")
    for_tests = next((path for name in _FOR_TESTS for each in spellings if folder.has(path := each.format(name))), "")
    for path in ("requirements.txt", for_tests):
        if folder.has(path) and re.search(r"^\s*[^#\s]", folder.text(path), re.MULTILINE):
            yield from ("-r", path)


def _group(groups: dict[str, object], name: str, outer: tuple[str, ...]) -> Iterator[str]:
    """Only a recent pip can read a group itself."""
    members = groups.get(name)
    for member in members if isinstance(members, list) and name not in outer else ():
        if isinstance(member, str) and member.isprintable():
            yield member
        elif isinstance(included := setting(member, "include-group"), str):
            yield from _group(groups, included, (*outer, name))


def _javascript(folder: Folder) -> str:
    manifest = folder.json("package.json") if folder.has("package.json") else None
    lists = ("dependencies", "devDependencies", "optionalDependencies", "workspaces")
    if not manifest or not (folder.has("pnpm-workspace.yaml") or any(setting(manifest, name) for name in lists)):
        return ""
    declared = str(setting(manifest, "packageManager")).partition("@")[0]
    if declared == "pnpm" or folder.has("pnpm-lock.yaml", "pnpm-workspace.yaml"):
        return "pnpm install"
    return "yarn install" if declared == "yarn" or folder.has("yarn.lock") else "npm install --no-audit --no-fund"


def _rust(folder: Folder) -> str:
    return "cargo fetch" if re.search(r"dependencies[].]", folder.text("Cargo.toml")) else ""


def _go(folder: Folder) -> str:
    return "go mod download" if folder.has("go.sum") and not folder.has("vendor/modules.txt") else ""
