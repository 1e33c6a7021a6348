"""Finds what a project's sandboxes get from outside its folder, beyond the toolchains."""

import hashlib
import os
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from fanlane.ecosystems import environments
from fanlane.ecosystems.places import home_of, read_text
from fanlane.ecosystems.table import JVM, PYTHON, Cache
from fanlane.ecosystems.tools import Tools, users_folder, usual_folder
from fanlane.ecosystems.versions import version_files
from fanlane.fs.copy import Copier, MemoryFile, read_content
from fanlane.fs.errors import explained
from fanlane.fs.locks import locked
from fanlane.model.images import Install
from fanlane.model.keys import Keys
from fanlane.model.run import Settings
from fanlane.model.snapshot import Snapshot
from fanlane.screening.key_search import keyed_files
from fanlane.workspace.git.listing import has_git
from fanlane.workspace.outside.bounds import Bounds
from fanlane.workspace.outside.instructions import instructions_above
from fanlane.workspace.outside.siblings import copy_sibling
from fanlane.workspace.snapshot.store import SnapshotFiles, file_paths
from fanlane_providers.api import Bind

type Copy = Literal["siblings", "instructions", "versions", "own"]

_OWN_PROGRAMS = Path("/run/fanlane-bin")
# What an environment can hold beside its packages, with logins and variables in it.
_SETTINGS = (
    *("pip.conf", "uv.toml", ".condarc", "condarc", "condarc.d/*", ".mambarc", "conda-meta/state", "etc/npmrc", ".env"),
    *("bin/postactivate", "bin/preactivate", "etc/conda/activate.d/env_vars.*", "ssl/*key*", "ssl/private/*"),
)
_ENVIRONMENT_ENTRIES, _MOUNT_ENTRIES = 200, 5000
"""How many of each are searched for keys."""
_LOGIN = re.compile(r"(?<=://)(?!git@)[^/@\s]+@")
_UV = """#!/bin/sh
# UV_NO_SYNC is meant for `uv run` alone.
for word; do
  case $word in
    run) break ;;
    add | remove | version) unset UV_NO_SYNC; break ;;
  esac
done
exec {} "$@"
"""


@dataclass(frozen=True)
class View:
    """A folder that each sandbox gets a copy-on-write view of."""

    name: str
    """Starts with its kind, and names its layer."""
    source: Path | None
    """None if the user has no such folder yet."""
    target: Path
    works_read_only: bool = False


@dataclass
class Outside:
    views: list[View] = field(default_factory=list)
    builds: dict[str, Path] = field(default_factory=dict)
    """Where a sandbox has each of fanlane's own build caches, by the cache's name."""
    binds: list[Bind] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    path: list[str] = field(default_factory=list)
    """Folders that come first on the PATH."""


def find_outside(
    snapshot: Snapshot, settings: Settings, environ: Mapping[str, str], copies: Path, image: str | None, keys: Keys
) -> Outside:
    """`copies` is a folder of the run's, for what is copied or filtered. It is laid out as `KIND/NAME`."""
    with explained("What lies outside the project cannot be shown"):
        copies.mkdir(parents=True, exist_ok=True)
        with locked(copies):
            search = _Search(snapshot, settings, environ, copies, keys)
            search.add_caches(image)
            search.add_siblings()
            for path, text in instructions_above(snapshot.project.root, home_of(environ)):
                search.add_file("instructions", path, text)
            # An image brings its own toolchain, which none of these would fit.
            if settings.install:
                search.add_installed(settings.install)
            elif image is None:
                search.found.env |= settings.variables
                search.add_environments()
                search.add_versions()
            search.adjust_tools(image)
            return search.found


def key_covers(shown: Iterable[Bind], root: Path, keys: Keys, copies: Path) -> list[Bind]:
    """For each of their files that holds a key, a copy without it. The project's own path shows a lane's files."""
    with explained("What lies outside the project cannot be shown"):
        copies.mkdir(parents=True, exist_ok=True)
        with locked(copies):
            covers = (cover for bind in shown for cover in _covers(bind, keys, copies, _MOUNT_ENTRIES))
            return [cover for cover in covers if not cover.target.is_relative_to(root)]


def _covers(shown: Bind, keys: Keys, copies: Path, most: int) -> Iterator[Bind]:
    real = shown.source.resolve()
    for file in keyed_files(real, keys, most):
        content = read_content(file)
        keyless = MemoryFile(keys.hidden_in_bytes(content.data), content.mode)
        yield Bind(_stored(keyless, copies / "own"), shown.target / file.relative_to(real))


def _stored(content: MemoryFile, folder: Path) -> Path:
    file = folder / hashlib.sha256(b"%o %b" % (content.mode, content.data)).hexdigest()[:16]
    if not file.exists() or file.stat().st_size != len(content.data):
        file.unlink(missing_ok=True)
        Copier().write(content, file)
    return file


class _Search:
    def __init__(
        self, snapshot: Snapshot, settings: Settings, environ: Mapping[str, str], copies: Path, keys: Keys
    ) -> None:
        self.found, self._keys = Outside(), keys
        self._settings, self._environ, self._copies = settings, environ, copies
        self._root, self._home = snapshot.project.root, home_of(environ)
        self._bounds = Bounds(environ, self._root)
        paths, files = file_paths(snapshot), SnapshotFiles(snapshot)
        start = self._root / snapshot.project.folder
        packages = [
            self._root / os.path.dirname(path) for path in paths if path.endswith(("pyproject.toml", "Pipfile"))
        ]
        by_folder = {
            folder: environments.python_environments(folder, environ)
            for folder in dict.fromkeys((start, self._root, *sorted(packages)[:50]))
        }
        self._likeliest = next(iter(by_folder[start] or by_folder[self._root]), None)
        self._environments = list(dict.fromkeys(each for found in by_folder.values() for each in found))
        own = [each for each in self._environments if not environments.is_conda_base(each)]
        # A library's lock file is often ignored.
        names = [*paths, *(name for name in os.listdir(self._root) if "lock" in name)] if self._root.exists() else paths
        self._tools = Tools(names, lambda path: (files.read(path) or b"").decode(errors="replace"), own)
        self._used = {cache.name for cache in self._tools.package_caches()}

    def add_caches(self, image: str | None) -> None:
        for cache in self._tools.package_caches():
            # With an image the sandbox may be on another machine, to which all of it would be sent.
            if image is None or cache.is_needed:
                self._add_cache(cache)
        for cache in self._tools.build_caches():
            name = _slug(cache.name) + (f"-{_digest(image)}" if image else "")
            self.found.builds[name] = usual_folder(cache, self._environ)

    def _add_cache(self, cache: Cache) -> None:
        folder, target = users_folder(cache, self._environ), usual_folder(cache, self._environ)
        real = Path(os.path.realpath(folder))
        is_allowed = self._bounds.allows(folder)
        # A project can keep a cache in an ignored folder of its own.
        is_shown = (is_allowed or self._root in real.parents) and os.path.isdir(real) and os.access(real, os.R_OK)
        is_shown = is_shown and not self._settings.install
        if cache.variables and is_shown and is_allowed:
            # What was installed from it can hold its path.
            target = folder
        if self._bounds.allows(target):
            self.found.env |= dict.fromkeys(cache.variables, str(target))
            name = f"packages-{_slug(cache.name)}"
            self.found.views.append(View(name, real if is_shown else None, target, cache.works_read_only))
            for file in (file for pattern in cache.addresses if is_shown for file in real.glob(pattern)):
                if _LOGIN.search(text := read_text(file)):
                    self.add_file("own", target / file.relative_to(real), _LOGIN.sub("", text))

    def add_siblings(self) -> None:
        is_foreign = self._settings.install is not None
        for sibling in filter(self._bounds.allows, self._settings.siblings):
            binds = copy_sibling(sibling, self._copies / "siblings" / _digest(sibling), self._bounds, self._keys)
            self.found.binds += (each for each in binds if not (is_foreign and each.source.name == "node_modules"))
        for folder in filter(os.path.isdir, filter(self._bounds.allows, () if is_foreign else self._settings.linked)):
            self._add_environment(folder, "environment" if environments.is_environment(folder) else "packages")

    def add_environments(self) -> None:
        # Conda's base holds every other environment, and a virtualenv can have been made in a project's own folder.
        # Their programs are among the toolchains.
        shown = [
            each
            for each in self._environments
            if self._bounds.allows(each) and not environments.is_conda_base(each) and not has_git(each)
        ]
        for environment in shown:
            self._add_environment(environment, "environment")
        if self._likeliest in shown and f"{self._likeliest}/bin" not in self._environ.get("PATH", "").split(":"):
            self.found.path.append(f"{self._likeliest}/bin")
        for variable, folder in self._homes_of_environments():
            if names := [each.name for each in shown if each.is_relative_to(folder)]:
                self.found.env[variable] = str(folder)
                if choices := environments.poetry_choices(folder, names):
                    self.add_file("own", folder / "envs.toml", choices)
        if not self._environments and "Poetry" in self._used:
            # For the one that a lane makes, which its check needs.
            usual = environments.poetry_folder({"HOME": str(self._home), "POETRY_CONFIG_DIR": os.devnull})
            self.found.views.append(View("environment-poetry", None, usual))

    def _homes_of_environments(self) -> Iterator[tuple[str, Path]]:
        yield "POETRY_VIRTUALENVS_PATH", environments.poetry_folder(self._environ)
        yield "WORKON_HOME", environments.pipenv_folder(self._environ)
        yield "HATCH_DATA_DIR", environments.hatch_folder(self._environ)

    def _add_environment(self, folder: Path, kind: str) -> None:
        if any(view.target == folder for view in self.found.views):
            return
        real = Path(os.path.realpath(folder))
        self.found.views.append(View(f"{kind}-{_slug(folder.name)}-{_digest(folder)}", real, folder, True))
        self.found.binds += _covers(Bind(real, folder), self._keys, self._copies, _ENVIRONMENT_ENTRIES)
        for file in (file for pattern in _SETTINGS for file in folder.glob(pattern)):
            if file.is_file() and not file.is_symlink():
                self.add_file("own", file, "{}" if file.name == "state" else "")

    def add_installed(self, install: Install) -> None:
        # A setup command of the user's will most likely make the usual one.
        self.found.path += (str(self._root / each / ".venv/bin") for each in install.environments or ("",))
        # An image has no other locale, and uv would go to the network to see that all is installed.
        self.found.env |= {"LANG": "C.UTF-8", "LC_ALL": "", "UV_NO_SYNC": "1"}

    def add_versions(self) -> None:
        for path, text in version_files(self._root, self._environ).items():
            self.add_file("versions", path, text)

    def adjust_tools(self, image: str | None) -> None:
        """Keeps tools from taking a sandbox's copy for a changed project, and from going to the network over it."""
        env = self.found.env
        if "pnpm" in self._used:
            env["pnpm_config_verify_deps_before_run"] = "false"
        if JVM in self._tools.ecosystems and "Maven" in self._used:
            # Maven notes the mirror that each file came from, and refuses the file where the settings lack that mirror.
            ignore_origins = "-Daether.enhancedLocalRepository.trackingFilename=_fanlane.repositories"
            env["MAVEN_OPTS"] = f"{env.get('MAVEN_OPTS', '')} {ignore_origins}".strip()
        if image is None and (shutil.which("mise", path=self._path()) or "/mise/" in self._path()):
            # Its list of trusted files stays out, and all that runs in a sandbox is the project's anyway.
            env["MISE_TRUSTED_CONFIG_PATHS"] = str(self._root)
        if image is None and PYTHON in self._tools.ecosystems and (uv := shutil.which("uv", path=self._path())):
            env["UV_LINK_MODE"] = "copy"
            if any(not environments.is_conda_base(each) for each in self._environments):
                # uv goes by the change time of pyproject.toml, which no copy keeps, and would build the project again.
                env["UV_NO_SYNC"] = "1"
                self.add_file("own", _OWN_PROGRAMS / "uv", _UV.format(shlex.quote(uv)), mode=0o755)
                self.found.path.insert(0, str(_OWN_PROGRAMS))

    def add_file(self, kind: Copy, target: Path, text: str, mode: int = 0o644) -> None:
        content = MemoryFile(os.fsencode(self._keys.hidden_in(text)), mode)
        self.found.binds.append(Bind(_stored(content, self._copies / kind), target))

    def _path(self) -> str:
        return ":".join(filter(os.path.isabs, self._environ.get("PATH", "").split(":")))


def _slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower().replace("'s", ""))[:40]


def _digest(name: object) -> str:
    return hashlib.sha256(os.fsencode(str(name))).hexdigest()[:8]
