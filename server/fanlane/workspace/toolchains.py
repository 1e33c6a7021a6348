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

from fanlane_providers.api import Bind

# Every sandbox has its own.
_SYSTEM = re.compile(r"/(usr|s?bin|lib(32|64)?|etc|proc|sys|dev)(/|$)")
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
_WINDOWS_DRIVE = re.compile(r"/mnt/[a-z]/")
_PROGRAM_FOLDERS = ("bin", "sbin", "shims", "condabin")
_PARTS = (*_PROGRAM_FOLDERS, "lib", "lib64", "libexec", "include", "share", "pyvenv.cfg")
# Further parts, by a path that tells what kind of installation it is.
_PARTS_BY_MARK = {
    "shims": ("versions", "version", "installs", "plugins", "*env.d"),
    "conda-meta": ("conda-meta", "etc/conda", "ssl/cacert.pem", "ssl/openssl.cnf", "*-conda-linux-gnu"),
    "pkg/tool": ("src", "pkg", "api", "go.env", "VERSION"),
    "bin/java": ("conf", "jmods", "release"),
    "bin/volta": ("tools",),
    "Cellar": ("Cellar", "opt"),
}
# Variables that say where a toolchain is, and which version to use. None of them can hold a secret.
_PLACES = ("PYENV_ROOT", "RBENV_ROOT", "GOROOT", "JAVA_HOME", "CONDA_PREFIX", "VIRTUAL_ENV", "VOLTA_HOME")
_VERSIONS = ("PYENV_VERSION", "RBENV_VERSION", "RUSTUP_TOOLCHAIN")
_BASE_FOLDERS = {"CONFIG": ".config", "STATE": ".local/state", "CACHE": ".cache", "DATA": ".local/share"}
_KEY_FOLDERS = (".ssh", ".gnupg", ".aws", ".kube")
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
    for entry in environ.get("PATH", "").split(":"):
        if entry.startswith("/"):
            search.add_to_path(Path(os.path.normpath(entry)))
    for program in programs:
        search.add_program(Path(program))
    for pattern in _VIRTUALENVS:
        for settings in project_root.glob(f"{pattern}/pyvenv.cfg"):
            search.add_base_interpreter(settings.parent)
    env = {name: environ[name] for name in _VERSIONS if environ.get(name)}
    env |= {name: environ[name] for name in _PLACES if environ.get(name) and search.add_prefix(Path(environ[name]))}
    env |= search.add_rustup()
    search.add_downloaded_packages()
    return Toolchains(search.mounts(), ":".join(dict.fromkeys([*search.path, *_SYSTEM_PATH])), env)


class _Search:
    def __init__(self, environ: Mapping[str, str], project: Path) -> None:
        self.path: list[str] = []
        self._environ, self._project = environ, project
        self._home = Path(environ.get("HOME") or Path.home())
        bases = {kind: self._place(f"XDG_{kind}_HOME", name) for kind, name in _BASE_FOLDERS.items()}
        keys = [self._home / name for name in _KEY_FOLDERS]
        self._closed = _spellings([project, bases["STATE"] / "fanlane", bases["CONFIG"] / "fanlane", *keys])
        wide = self._closed | _spellings([self._home, *bases.values(), Path("/tmp"), Path("/var/tmp"), Path("/run")])
        self._too_wide = {folder for place in wide for folder in (place, *place.parents)}
        self._found: dict[Path, Path] = {}
        self._visited: set[Path] = set()

    def mounts(self) -> tuple[Bind, ...]:
        outermost = (target for target in self._found if self._found.keys().isdisjoint(target.parents))
        return tuple(Bind(self._found[target], target) for target in sorted(outermost))

    def add_to_path(self, folder: Path) -> None:
        if str(folder) in self.path or _WINDOWS_DRIVE.match(str(folder)):
            return
        if folder.is_relative_to(self._project):
            self.path.append(str(folder))
            self.add_base_interpreter(folder.parent)
        elif os.path.isdir(folder) and self._is_allowed(folder):
            self.path.append(str(folder))
            self._add_folder(folder)
            for entry in _entries(folder):
                if not entry.is_symlink():
                    if not _is_system(folder) and folder not in self._found and _is_program(entry.path):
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
        if _is_system(prefix) or prefix.is_relative_to(self._project):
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
        home = self._place("RUSTUP_HOME", ".rustup")
        if not shutil.which("rustup", path=":".join(self.path)) or not os.path.isdir(home / "toolchains"):
            return {}
        self._show_parts(home, ("toolchains", "settings.toml"))
        return {"RUSTUP_HOME": str(home)}

    def add_downloaded_packages(self) -> None:
        """Cargo and Go keep a project's dependencies outside it. A lane finds them in their usual place."""
        gopath = Path(self._environ.get("GOPATH", "").partition(":")[0] or self._home / "go")
        stores = (
            ("Cargo.toml", self._place("CARGO_HOME", ".cargo") / "registry", ".cargo/registry"),
            ("go.mod", Path(self._environ.get("GOMODCACHE") or gopath / "pkg/mod"), "go/pkg/mod"),
        )
        for manifest, source, usual in stores:
            used = os.path.isfile(self._project / manifest) or any(self._project.glob(f"*/{manifest}"))
            if used and os.path.isdir(source) and self._is_allowed(source) and self._is_allowed(self._home / usual):
                self._found[self._home / usual] = source.resolve()

    def _add_folder(self, folder: Path) -> None:
        """Shows what a program in this folder was installed with."""
        if folder in self._visited or _is_system(folder):
            return
        self._visited.add(folder)
        if Path(os.path.realpath(folder)).is_relative_to("/nix/store"):
            self._show(Path("/nix/store"))
        if "node_modules" in folder.parts:
            self._show(Path(*folder.parts[: folder.parts.index("node_modules") + 1]))
        elif folder.name in _PROGRAM_FOLDERS:
            self._show(folder)
            self.add_prefix(folder.parent)
        # Any folder can be put on the PATH. One that holds more than programs is not shown.
        elif all(entry.is_symlink() or _is_program(entry.path) for entry in _entries(folder)):
            self._show(folder)

    def _show_parts(self, prefix: Path, patterns: Iterable[str]) -> None:
        for pattern in patterns:
            for part in prefix.glob(pattern) if "*" in pattern else [prefix / pattern]:
                self._show(part)

    def _show(self, place: Path) -> None:
        shown = _is_system(place) or not self._found.keys().isdisjoint((place, *place.parents))
        if not shown and os.path.exists(place) and self._is_allowed(place):
            self._found[place] = Path(os.path.realpath(place))

    def _is_allowed(self, place: Path) -> bool:
        spellings = _spellings([place])
        return self._too_wide.isdisjoint(spellings) and all(self._closed.isdisjoint(each.parents) for each in spellings)

    def _place(self, variable: str, default: str) -> Path:
        value = self._environ.get(variable, "")
        return Path(value) if value.startswith("/") else self._home / default


def _spellings(places: Sequence[Path]) -> set[Path]:
    """Each as it is written, and as it really is."""
    return {*places, *(Path(os.path.realpath(place)) for place in places)}


def _is_system(place: Path | str) -> bool:
    return bool(_SYSTEM.match(str(place)))


def _is_program(place: Path | str) -> bool:
    return os.path.isfile(place) and os.access(place, os.X_OK)


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as scan:
            return list(scan)
    except OSError:
        return []


def _leads_elsewhere(link: os.DirEntry[str]) -> bool:
    target = os.readlink(link)
    return "/" in target and not _is_system(os.path.normpath(os.path.join(os.path.dirname(link), target)))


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
