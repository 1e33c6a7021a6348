"""The Python that a project's tests would run in, and what it has installed."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from fanlane.ecosystems.checks.folder import Folder
from fanlane.ecosystems.environments import python_environment
from fanlane.ecosystems.places import home_of, read_text


@dataclass(frozen=True)
class Interpreter:
    command: str
    libraries: tuple[Path, ...]
    environment: Path | None = None
    promised: tuple[str, ...] = ()
    """Packages that it will have, though it has not been made yet."""

    def has(self, package: str) -> bool:
        return package in self.promised or any(os.path.isdir(library / package) for library in self.libraries)

    def imports_from(self, folder: Path) -> bool:
        """Whether an editable install leads there."""
        patterns = ("*.pth", "__editable__*.py", "_*editable*.py")
        files = (file for library in self.libraries for pattern in patterns for file in library.glob(pattern))
        return any(str(folder) in read_text(file) for file in files)


def interpreter_of(folder: Folder) -> Interpreter:
    if folder.installed is not None:
        made = [folder.root / each for each in folder.installed]
        if above := next((each for each in folder.upwards() if each in made), None):
            return Interpreter(folder.spelled(above / ".venv/bin/python"), (), above / ".venv", ("pytest", "django"))
        return Interpreter("python3", ())
    # A workspace's members share the environment at its top.
    found = [each for above in folder.upwards() if (each := python_environment(above, folder.environ))]
    if environment := min(found, key=lambda each: not each.is_relative_to(folder.root), default=None):
        return in_environment(folder, environment)
    program = folder.program("python3")
    libraries = _libraries_of(program, folder) if program else ()
    # A version manager's shim leads nowhere, but there is one beside it for each installed program.
    if program and program.parent.name == "shims":
        versions = (*program.parents[1].glob("versions/*"), *program.parents[1].glob("installs/python/*"))
        libraries = tuple(library for version in versions for library in _site_packages(version))
    return Interpreter("python3", libraries)


def in_environment(folder: Folder, environment: Path) -> Interpreter:
    program, libraries = environment / "bin/python", _site_packages(environment)
    if re.search(r"^include-system-site-packages *= *true", read_text(environment / "pyvenv.cfg"), re.MULTILINE):
        libraries += _libraries_of(program, folder)
    return Interpreter(folder.spelled(program), libraries, environment)


def _site_packages(prefix: Path) -> tuple[Path, ...]:
    return tuple(prefix.glob("lib/*/site-packages"))


def _libraries_of(program: Path, folder: Folder) -> tuple[Path, ...]:
    real = Path(os.path.realpath(program))
    prefix, version = real.parent.parent, real.name if re.fullmatch(r"python3\.\d+", real.name) else "python3*"
    prefixes = (program.parent.parent, prefix, prefix / "local", home_of(folder.environ) / ".local")
    found = (each for above in prefixes for each in above.glob(f"lib/{version}/*-packages"))
    return *found, prefix / "lib/python3/dist-packages"
