"""Finds the toolchains on the user's PATH, so that a lane can use them read-only.

A tool's folder is never shown whole, only its parts that are known to hold programs: tokens are kept beside those.
"""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fanlane.ecosystems.environments import python_environments
from fanlane.ecosystems.places import home_of, tool_path
from fanlane.ecosystems.search_path import program_folders, snap_folders
from fanlane.workspace.outside.bounds import Bounds, is_system
from fanlane_providers.api import Bind

_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
_PROGRAM_FOLDERS = ("bin", "sbin", "shims", "condabin")
_PARTS = (*_PROGRAM_FOLDERS, "lib", "lib64", "libexec", "include", "share", "pyvenv.cfg")
# Further parts, by a path that tells what kind of installation it is.
_PARTS_BY_MARK = {
    "shims": ("versions", "version", "installs", "plugins", "*env.d"),
    "conda-meta": ("conda-meta", "etc/conda", "ssl/cacert.pem", "ssl/openssl.cnf", "*-conda-linux-gnu"),
    "pkg/tool": ("src", "pkg", "api", "go.env", "VERSION"),
    "bin/java": ("conf", "jmods", "release"),
    "bin/mvn": ("boot", "conf/logging"),
    "bin/volta": ("tools", "layout.v*"),
    "tools/image": ("tools", "layout.v*"),
    "bin/asdf": ("asdf.sh", "defaults", "help.txt", "version.txt"),
    "Cellar": ("Cellar", "opt"),
}
# Variables that say where a toolchain is, and which version to use. None of them can hold a secret.
_LOCATION_VARIABLES = (
    *("PYENV_ROOT", "RBENV_ROOT", "NODENV_ROOT", "ASDF_DIR", "VOLTA_HOME", "CONDA_PREFIX", "VIRTUAL_ENV"),
    *("GOROOT", "JAVA_HOME", "MAVEN_HOME", "GRADLE_HOME"),
)
_VERSIONS = re.compile(r"(PYENV|RBENV|NODENV|(MISE|ASDF)_\w+)_VERSION|RUSTUP_TOOLCHAIN", re.ASCII)
_VIRTUALENVS = ("*", "*/.venv", *(f"{group}/*/.venv" for group in ("packages", "apps", "services", "libs")))
_MOST_LINKS = 40


@dataclass(frozen=True)
class Toolchains:
    mounts: tuple[Bind, ...]
    path: str
    """The lane's PATH."""
    env: Mapping[str, str]


def find_toolchains(environ: Mapping[str, str], project_root: Path, programs: Sequence[str] = ()) -> Toolchains:
    """`programs` are absolute paths that must run in the lane, whether or not they are on the PATH."""
    search = _Search(environ, project_root)
    for folder in program_folders(environ):
        search.add_to_path(Path(folder))
    for program in programs:
        search.add_program(Path(program))
    for environment in python_environments(project_root, environ):
        search.add_base_interpreter(environment)
    for pattern in _VIRTUALENVS:
        for settings in project_root.glob(f"{pattern}/pyvenv.cfg"):
            search.add_base_interpreter(settings.parent)
    env = {name: value for name, value in environ.items() if value and _VERSIONS.fullmatch(name)}
    env |= {
        name: environ[name]
        for name in _LOCATION_VARIABLES
        if environ.get(name) and search.add_prefix(Path(environ[name]))
    }
    env |= search.add_rustup()
    env |= search.add_version_manager("mise", "MISE_DATA_DIR", "$XDG_DATA_HOME/mise")
    env |= search.add_version_manager("asdf", "ASDF_DATA_DIR", "$HOME/.asdf")
    return Toolchains(search.mounts(), ":".join(dict.fromkeys([*search.path, *_SYSTEM_PATH])), env)


class _Search:
    def __init__(self, environ: Mapping[str, str], project: Path) -> None:
        self.path: list[str] = []
        self._environ, self._project = environ, project
        self._home, self._is_allowed = home_of(environ), Bounds(environ, project).allows
        self._found: dict[Path, Path] = {}
        self._visited: set[Path] = set()

    def mounts(self) -> tuple[Bind, ...]:
        outermost = (target for target in self._found if self._found.keys().isdisjoint(target.parents))
        return tuple(Bind(self._found[target], target) for target in sorted(outermost))

    def add_to_path(self, folder: Path) -> None:
        if str(folder) in self.path:
            return
        if folder.is_relative_to(self._project):
            self.path.append(str(folder))
            self.add_base_interpreter(folder.parent)
        elif os.path.isdir(folder) and self._is_allowed(folder):
            self.path.append(str(folder))
            self._add_folder(folder)
            for entry in _entries(folder):
                if not entry.is_symlink():
                    if not is_system(folder) and folder not in self._found and _is_program(entry.path):
                        self._show(Path(entry.path))
                elif _leads_elsewhere(entry):
                    self.add_program(Path(entry.path))

    def add_program(self, program: Path) -> None:
        """With each link on the way to it, what it was installed with, and its interpreter."""
        if program in self._visited or not _is_program(program):
            return
        self._visited.add(program)
        for step in _chain(program):
            self._add_folder(step.parent)
            self._show(step)
        match _interpreter(program):
            case [env, *words] if env.endswith("/env"):
                name = next((word for word in words if not word.startswith("-") and "=" not in word), "")
                # An editor's PATH can be bare, and a version manager keeps the interpreter beside the program.
                if not shutil.which(name, path=":".join(self.path)) and _is_program(program.parent / name):
                    self.add_to_path(program.parent)
            case [interpreter, *_] if interpreter.startswith("/"):
                self.add_program(Path(interpreter))

    def add_prefix(self, prefix: Path) -> bool:
        """Shows the parts of a folder such as `~/.pyenv` or a virtualenv. Returns whether a lane will have it."""
        if is_system(prefix) or prefix.is_relative_to(self._project):
            return True
        if prefix == self._home / ".local":
            self._show_parts(prefix, ("lib/python*", "lib/node_modules"))
        if not prefix.is_absolute() or not os.path.isdir(prefix) or not self._is_allowed(prefix):
            return False
        further = (part for mark, parts in _PARTS_BY_MARK.items() if os.path.exists(prefix / mark) for part in parts)
        self._show_parts(prefix, (*_PARTS, *further))
        self.add_base_interpreter(prefix)
        return True

    def add_base_interpreter(self, virtualenv: Path) -> None:
        settings = virtualenv / "pyvenv.cfg"
        if not os.path.isfile(settings):
            return
        candidates = list(_chain(virtualenv / "bin/python"))
        with suppress(OSError), settings.open("rb") as file:
            homes = re.findall(r"^home *= *(/[^\0\n]*?) *$", os.fsdecode(file.read(4096)), re.MULTILINE)
            candidates += (Path(os.path.normpath(home), "python3") for home in homes)
        # The project may be a stranger's, so all that it can ask for is an installation of Python.
        for candidate in candidates:
            if re.fullmatch(r"(python|pypy)[\d.]*t?", candidate.name) and _is_program(candidate):
                self._add_folder(candidate.parent)

    def add_rustup(self) -> dict[str, str]:
        home = tool_path(self._environ, "$RUSTUP_HOME", "$HOME/.rustup")
        if not shutil.which("rustup", path=":".join(self.path)) or not os.path.isdir(home / "toolchains"):
            return {}
        self._show_parts(home, ("toolchains", "settings.toml"))
        return {"RUSTUP_HOME": str(home)}

    def add_version_manager(self, program: str, variable: str, usual: str) -> dict[str, str]:
        """Its installations are needed even where none of its shims is on the PATH, as for `mise exec`."""
        data, path = tool_path(self._environ, f"${variable}", usual), ":".join(self.path)
        is_used = shutil.which(program, path=path) or any(Path(each).is_relative_to(data) for each in self.path)
        if not is_used or not os.path.isdir(data) or not self._is_allowed(data):
            return {}
        self._show_parts(data, ("installs", "plugins", "shims"))
        return {variable: str(data)}

    def _add_folder(self, folder: Path) -> None:
        """Shows what a program in this folder was installed with."""
        if folder in self._visited or is_system(folder):
            return
        self._visited.add(folder)
        if Path(os.path.realpath(folder)).is_relative_to("/nix/store"):
            self._show(Path("/nix/store"))
        for snap in snap_folders(folder):
            self._show(snap)
        if "node_modules" in folder.parts:
            self._show(Path(*folder.parts[: folder.parts.index("node_modules") + 1]))
        elif folder.name in _PROGRAM_FOLDERS:
            self._show(folder)
            self.add_prefix(folder.parent)
        elif folder == tool_path(self._environ, "$PNPM_HOME", "$XDG_DATA_HOME/pnpm"):
            self._show_parts(folder, ("global", "nodejs", ".tools"))
        # Any folder can be put on the PATH. One that holds more than programs is not shown.
        elif all(entry.is_symlink() or _is_program(entry.path) for entry in _entries(folder)):
            self._show(folder)

    def _show_parts(self, prefix: Path, patterns: Iterable[str]) -> None:
        for pattern in patterns:
            for part in prefix.glob(pattern) if "*" in pattern else [prefix / pattern]:
                self._show(part)

    def _show(self, path: Path) -> None:
        shown = is_system(path) or not self._found.keys().isdisjoint((path, *path.parents))
        if not shown and os.path.exists(path) and self._is_allowed(path):
            self._found[path] = Path(os.path.realpath(path))


def _is_program(path: Path | str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as scan:
            return list(scan)
    except OSError:
        return []


def _leads_elsewhere(link: os.DirEntry[str]) -> bool:
    target = os.readlink(link)
    return "/" in target and not is_system(os.path.normpath(os.path.join(os.path.dirname(link), target)))


def _chain(program: Path) -> Iterator[Path]:
    """The program, each link's target, and the file that it really is."""
    step = program
    for _ in range(_MOST_LINKS):
        yield step
        if not os.path.islink(step):
            break
        step = Path(os.path.normpath(step.parent / os.readlink(step)))
    yield Path(os.path.realpath(program))


def _interpreter(program: Path) -> list[str]:
    try:
        with program.open("rb") as file:
            line = file.readline(512)
    except OSError:
        return []
    return os.fsdecode(line[2:]).split() if line.startswith(b"#!") and b"\0" not in line else []
