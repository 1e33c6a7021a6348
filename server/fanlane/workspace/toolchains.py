"""Finds the toolchains on the user's PATH, so that a lane can use them read-only."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fanlane_providers.api import Bind

_SYSTEM = tuple(map(Path, ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", "/proc", "/sys", "/dev")))
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
# What a program needs of the folder that it was installed in. Tools keep their settings and tokens beside these.
_PARTS = ("bin", "sbin", "lib", "lib64", "libexec", "include", "share", "ssl", "pyvenv.cfg")
_ROOT_PARTS = {
    "pyenv, rbenv and nodenv": ("shims", "versions", "version", "plugins", "pyenv.d", "rbenv.d", "completions"),
    "asdf and mise": ("installs",),
    "conda": ("conda-meta", "condabin", "etc/conda", "x86_64-conda-linux-gnu", "aarch64-conda-linux-gnu"),
    "Go": ("src", "pkg/tool", "pkg/include", "api", "go.env", "VERSION"),
    "Java": ("conf", "jmods", "release"),
    "Volta": ("tools",),
}
# Variables that say where a toolchain is or which version to use. None of them can hold a secret.
_PLACES = ("PYENV_ROOT", "RBENV_ROOT", "GOROOT", "JAVA_HOME", "CONDA_PREFIX", "VIRTUAL_ENV", "VOLTA_HOME")
_CHOICES = ("PYENV_VERSION", "RBENV_VERSION", "RUSTUP_TOOLCHAIN")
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
    entries = [Path(os.path.normpath(entry)) for entry in environ.get("PATH", "").split(":") if entry.startswith("/")]
    path = [str(entry) for entry in dict.fromkeys(entries) if search.add_path_entry(entry)]
    for program in programs:
        search.add_program(Path(program))
    for marker in project_root.glob("*/pyvenv.cfg"):
        search.add_base_interpreter(marker.parent)
    env = {name: environ[name] for name in _CHOICES if environ.get(name)}
    env |= {name: environ[name] for name in _PLACES if environ.get(name) and search.add_prefix(Path(environ[name]))}
    env |= search.add_rustup(path)
    return Toolchains(search.mounts(), ":".join(dict.fromkeys([*path, *_SYSTEM_PATH])), env)


class _Search:
    def __init__(self, environ: Mapping[str, str], project_root: Path) -> None:
        self._environ, self._project = environ, project_root
        self._home = Path(environ.get("HOME") or Path.home())
        defaults = {"CONFIG": ".config", "STATE": ".local/state", "CACHE": ".cache", "DATA": ".local/share"}
        bases = {kind: Path(environ.get(f"XDG_{kind}_HOME") or self._home / name) for kind, name in defaults.items()}
        secret = [self._home / name for name in (".ssh", ".gnupg", ".aws", ".kube", ".docker")]
        self._closed = _both([bases["STATE"] / "fanlane", bases["CONFIG"] / "fanlane", *secret])
        # No mount may be one of these or hold one.
        self._too_wide = [
            *self._closed,
            *_both([self._home, project_root, *bases.values(), Path("/tmp"), Path("/run")]),
        ]
        self._found: dict[Path, Path] = {}
        self._visited: set[Path] = set()

    def mounts(self) -> tuple[Bind, ...]:
        outermost = (target for target in self._found if self._found.keys().isdisjoint(target.parents))
        return tuple(Bind(self._found[target], target) for target in sorted(outermost))

    def add_path_entry(self, folder: Path) -> bool:
        """Returns whether a lane will have the folder."""
        if folder.is_relative_to(self._project):
            return True
        if not os.path.isdir(folder) or not (_is_system(folder) or self._allowed(folder)):
            return False
        if folder.name in ("bin", "sbin", "shims", "condabin"):
            self.add_prefix(folder.parent)
        if not _is_system(folder) or folder.is_relative_to("/usr/local"):
            with suppress(OSError), os.scandir(folder) as scan:
                entries = list(scan)
                self._add_programs_of(folder, entries)
        return True

    def _add_programs_of(self, folder: Path, entries: Sequence[os.DirEntry[str]]) -> None:
        if folder.name == ".bin":
            self._add_installation(folder)
        elif folder.name in ("bin", "sbin", "shims", "condabin"):
            self._show(folder)
        # Any folder can be put on the PATH, so of the others a lane gets the programs and nothing else.
        for entry in entries:
            place = Path(entry.path)
            if entry.is_symlink() and "/" in os.readlink(place):
                self.add_program(place)
            elif folder.name != "bin" and entry.is_file() and os.access(place, os.X_OK):
                self._show(place)

    def add_program(self, program: Path) -> None:
        """With each link on the way to it, what it was installed with, and its interpreter."""
        if program in self._visited or not os.path.isfile(program) or not os.access(program, os.X_OK):
            return
        self._visited.add(program)
        for step in _chain(program):
            self._add_installation(step)
            self._show(step)
        if interpreter := self._interpreter(program):
            self.add_program(interpreter)

    def add_prefix(self, prefix: Path) -> bool:
        """Shows the parts of a folder such as `~/.pyenv` or a virtualenv. Returns whether a lane will have it."""
        if _is_system(prefix) or prefix.is_relative_to(self._project):
            return True
        if prefix == self._home / ".local":
            for packages in (*prefix.glob("lib/python*"), prefix / "lib/node_modules"):
                self._show(packages)
        if not prefix.is_absolute() or not os.path.isdir(prefix) or not self._allowed(prefix):
            return False
        if prefix not in self._visited:
            self._visited.add(prefix)
            for name in (*_PARTS, *self._root_parts(prefix)):
                self._show(prefix / name)
            self.add_base_interpreter(prefix)
        return True

    def add_base_interpreter(self, virtualenv: Path) -> None:
        if os.path.isfile(virtualenv / "pyvenv.cfg"):
            for step in _chain(virtualenv / "bin/python"):
                if re.fullmatch(r"(python|pypy)[\d.]*t?", step.name):
                    self._add_installation(step)

    def add_rustup(self, path: Sequence[str]) -> dict[str, str]:
        home = Path(self._environ.get("RUSTUP_HOME") or self._home / ".rustup")
        if not os.path.isdir(home / "toolchains") or not any(os.path.exists(f"{folder}/rustup") for folder in path):
            return {}
        self._show(home / "toolchains")
        self._show(home / "settings.toml")
        return {"RUSTUP_HOME": str(home)}

    def _root_parts(self, prefix: Path) -> Iterator[str]:
        marks = {
            "pyenv, rbenv and nodenv": "shims",
            "asdf and mise": "shims",
            "conda": "conda-meta",
            "Go": "pkg/tool",
            "Java": "bin/java",
            "Volta": "bin/volta",
        }
        for tool, mark in marks.items():
            if os.path.exists(prefix / mark):
                yield from _ROOT_PARTS[tool]

    def _add_installation(self, place: Path) -> None:
        if "node_modules" in place.parts:
            self._show(Path(*place.parts[: place.parts.index("node_modules") + 1]))
        elif place.parent.name == "bin":
            self.add_prefix(place.parent.parent)

    def _interpreter(self, program: Path) -> Path | None:
        try:
            with program.open("rb") as file:
                line = file.readline(512)
        except OSError:
            return None
        words = os.fsdecode(line[2:]).split() if line.startswith(b"#!") and b"\0" not in line else []
        return Path(words[0]) if words and words[0].startswith("/") else None

    def _allowed(self, place: Path) -> bool:
        return not any(
            any(wide.is_relative_to(spelling) for wide in self._too_wide)
            or any(spelling.is_relative_to(closed) for closed in (*self._closed, self._project))
            for spelling in _both([place])
        )

    def _show(self, place: Path) -> None:
        if place in self._found or _is_system(place) or not self._found.keys().isdisjoint(place.parents):
            return
        if os.path.exists(place) and self._allowed(place):
            self._found[place] = Path(os.path.realpath(place))


def _both(places: Sequence[Path]) -> set[Path]:
    """Each as it is spelled, and as it really is."""
    return {*places, *(Path(os.path.realpath(place)) for place in places)}


def _is_system(place: Path) -> bool:
    return any(place.is_relative_to(folder) for folder in _SYSTEM)


def _chain(program: Path) -> Iterator[Path]:
    for _ in range(_MOST_LINKS):
        yield program
        if not os.path.islink(program):
            break
        program = Path(os.path.normpath(program.parent / os.readlink(program)))
    yield Path(os.path.realpath(program))
