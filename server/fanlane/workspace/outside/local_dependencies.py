"""Finds the code outside a project that it needs, and tells what the user installed from what a file only names."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from fanlane.ecosystems.environments import is_conda_base, is_environment, named_conda_environment, python_environments
from fanlane.ecosystems.local_packages import NAMES_PATHS, editable_installs, linked_packages, named_folders
from fanlane.ecosystems.table import ECOSYSTEMS, PACKAGE_FOLDERS
from fanlane.fs.paths import parent
from fanlane.fs.space import is_within
from fanlane.screening.secret_files import is_named_as_secret
from fanlane.workspace.git.listing import has_git, list_project
from fanlane.workspace.outside.bounds import Bounds, is_system

_MOST_MANIFESTS = 500
_LARGEST_CODE = 100 << 20
_SEARCH_PATHS = ("PYTHONPATH", "NODE_PATH")


@dataclass(frozen=True)
class Named:
    """A path that waits for the user's consent."""

    path: Path
    """As the project spells it."""
    by: str
    """The file or the variable that names it."""
    kind: Literal["code", "data", "dependencies"] = "code"
    """A link can lead to data that is too large to copy, or stand for a dependency folder."""

    @property
    def real(self) -> Path:
        return Path(os.path.realpath(self.path))


@dataclass(frozen=True)
class Needs:
    installed: tuple[Path, ...] = ()
    named: tuple[Named, ...] = ()
    uses_cargo: bool = False


def find_needs(root: Path, environ: Mapping[str, str]) -> Needs:
    search = _Search(root, environ)
    installed = list(dict.fromkeys(search.installed()))
    named: dict[Path, Named] = {}
    for each in search.named(installed):
        if not any(each.path.is_relative_to(other) for other in (*installed, *named)):
            named[each.path] = each
    return Needs(tuple(installed), tuple(named.values()), any(path.endswith("Cargo.toml") for path in search.manifests))


class _Search:
    def __init__(self, root: Path, environ: Mapping[str, str]) -> None:
        self._root, self._environ, self._bounds = root, environ, Bounds(environ, root)
        self._listing = list_project(root)
        paths = (*self._listing.tracked, *self._listing.untracked)
        manifests = (path for path in paths if NAMES_PATHS.fullmatch(path.rpartition("/")[2]))
        self.manifests = sorted(manifests, key=lambda path: (len(path), path))[:_MOST_MANIFESTS]
        self._packages = [root / folder for folder in dict.fromkeys(("", *map(parent, self.manifests)))]
        is_python = any(path.endswith((".py", ".ipynb", "pyproject.toml")) for path in paths)
        found = (
            environment
            for folder in self._packages
            if folder == root or os.path.isfile(folder / "pyproject.toml")
            for environment in python_environments(folder, environ)
        )
        self._environments = [each for each in dict.fromkeys(found) if is_python or not is_conda_base(each)]

    def installed(self) -> Iterator[Path]:
        for environment in self._environments:
            if not is_conda_base(environment):
                yield from self._editable(environment)
        for folder in self._packages:
            found = [target for link in linked_packages(folder / "node_modules") for target in self._target(link)]
            if found and self._is_users_own(folder / "node_modules"):
                yield from (path for path in found if os.path.isfile(path / "package.json"))

    def named(self, installed: Iterable[Path]) -> Iterator[Named]:
        root = self._root
        for link in (folder / name for folder in self._packages for name in sorted(PACKAGE_FOLDERS)):
            if os.path.islink(link) and os.path.isdir(link) and self._is_users_own(link):
                yield from (Named(path, str(link.relative_to(root)), "dependencies") for path in self._target(link))
        for name in self._listing.links:
            # A virtualenv's link to its Python is the toolchain's business.
            if not is_environment((root / name).parent.parent):
                yield from (
                    Named(path, name, "data" if _is_data(path) else "code") for path in self._target(root / name)
                )
        # Many shells activate it whatever the project, and it can have all the user's projects installed.
        for base in filter(is_conda_base, self._environments):
            yield from (Named(path, "conda's base environment") for path in self._editable(base))
        for file in ("environment.yml", "environment.yaml"):
            found = named_conda_environment(root / file, self._environ)
            if found and found not in self._environments and self._is_outside(found):
                yield Named(found, file, "dependencies")
        for variable in _SEARCH_PATHS:
            paths = (Path(os.path.normpath(root / each)) for each in self._environ.get(variable, "").split(":"))
            yield from (Named(path, variable) for path in paths if self._is_outside(path))
        manifests = [root / name for name in self.manifests]
        manifests += (manifest for folder in installed for manifest in _manifests_in(folder))
        # The list grows: a library beside the project can name another.
        for manifest in manifests:
            for path in filter(self._is_outside, named_folders(manifest)):
                yield Named(path, os.path.relpath(manifest, root))
                manifests += [each for each in _manifests_in(path) if each not in manifests]

    def _editable(self, environment: Path) -> list[Path]:
        found = (path for path in editable_installs(environment) if not path.is_relative_to(environment))
        outside = sorted(filter(self._is_outside, found))
        return outside if outside and self._is_users_own(environment) else []

    def _target(self, link: Path) -> Iterator[Path]:
        """Where a link leads, if that is outside."""
        if os.path.islink(link):
            path = Path(os.path.normpath(Path(os.path.realpath(link.parent), os.readlink(link))))
            # `npm link` goes by way of a link among the global packages, which may be in /usr.
            path = Path(os.path.realpath(path)) if is_system(path) else path
            if self._is_outside(path):
                yield path

    def _is_outside(self, path: Path) -> bool:
        if path.is_relative_to(self._root) or not (os.path.isdir(path) or os.path.isfile(path)):
            return False
        refused = (is_system(each) or is_named_as_secret(each) for each in (str(path), os.path.realpath(path)))
        return not any(refused) and self._bounds.allows(path)

    def _is_users_own(self, folder: Path) -> bool:
        """The spelling and the real place both count: a tracked link can lead anywhere."""
        spellings = (each for each in (folder, Path(os.path.realpath(folder))) if each.is_relative_to(self._root))
        return all(self._listing.is_users_own(each.relative_to(self._root).as_posix()) for each in spellings)


def _is_data(path: Path) -> bool:
    real = Path(os.path.realpath(path))
    if real.is_file():
        return real.stat().st_size > _LARGEST_CODE
    return not has_git(real) and not _manifests_in(real) and not is_within(real, _LARGEST_CODE)


def _manifests_in(folder: Path) -> list[Path]:
    names = (name for each in ECOSYSTEMS for name in each.manifests if NAMES_PATHS.fullmatch(name))
    return [folder / name for name in names if os.path.isfile(folder / name)]
