"""Installs pinned agents and adapters with npm, into a folder of fanlane's own."""

import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from fanlane.agents.catalogue import ADAPTER_PACKAGES, AGENT_PACKAGES, BUILT_IN, TITLES, Package
from fanlane.agents.locate import find_node, find_program, search_folders
from fanlane.fs.locks import locked
from fanlane.model.errors import FanlaneError, UsageError
from fanlane.model.progress import Report
from fanlane.model.text import counted, one_line, printable, shown_path

_REPORT_SECONDS = 0.25
_FETCHED = "npm http "


def packages_for(name: str, adapters: Path, environ: Mapping[str, str]) -> list[Package]:
    """A built-in agent's adapter, and the agent too unless the user has their own."""
    if name not in BUILT_IN:
        raise UsageError(f"fanlane cannot install '{one_line(name)}'. Choose from: {', '.join(BUILT_IN)}.")
    kind = BUILT_IN[name].kind
    packages = [ADAPTER_PACKAGES[kind]] if kind in ADAPTER_PACKAGES else []
    agent = find_program(AGENT_PACKAGES[kind].program, search_folders(environ, adapters))
    if agent is None or Path(agent).is_relative_to(adapters):
        packages.append(AGENT_PACKAGES[kind])
    return packages


def find_npm(oldest: int, needed_by: str, folders: list[str]) -> tuple[str, str]:
    """A Node that is new enough, and an npm. Debian packages them apart."""
    node = find_node(oldest, needed_by, folders)
    if (npm := find_program("npm", [os.path.dirname(node), *folders])) is None:
        raise FanlaneError(f"Installing {needed_by} needs npm, which was not found.")
    return node, npm


def install(name: str, adapters: Path, environ: Mapping[str, str], report: Report, local: Sequence[Path] = ()) -> str:
    """`local` are packages as `npm pack` makes them, in place of the pinned ones. Returns what to tell the user."""
    packages, folders = packages_for(name, adapters, environ), search_folders(environ, adapters)
    if not packages:
        return f"{name} is already installed, at {find_program(name, folders)}, and needs no adapter."
    wanted = list(map(str, local)) or [f"{package.name}@{package.version}" for package in packages]
    npm_install(wanted, max(package.node for package in packages), name, TITLES[name], adapters, environ, report)
    if local and not any((adapters / "node_modules/.bin" / package.program).exists() for package in packages):
        names = " or ".join(package.name for package in packages)
        raise UsageError(f"{shown_path(str(local[0]))} does not bring {name}. Give a package of {names}.")
    return f"Installed {TITLES[name]}."


def npm_install(
    wanted: Sequence[str], oldest: int, name: str, title: str, folder: Path, environ: Mapping[str, str], report: Report
) -> None:
    """`oldest` is the Node that they need. Errors call them `name`, and progress calls them `title`."""
    folders = search_folders(environ, folder)
    node, npm = find_npm(oldest, name, folders)
    options = ("--save-exact", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=http")
    env = {**environ, "PATH": os.pathsep.join([os.path.dirname(node), *folders])}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder):
            _run_npm([npm, "install", "--prefix", str(folder), *options, *wanted], folder, env, name, title, report)
    except OSError as error:
        raise FanlaneError(f"Could not install {name} into {folder}: {error.strerror}. Check that folder.") from error


def _run_npm(argv: list[str], folder: Path, env: Mapping[str, str], name: str, title: str, report: Report) -> None:
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(argv, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as npm,
    ):
        try:
            while npm.returncode is None:
                fetched = Path(log.name).read_bytes().count(b".tgz ")
                report(f"Installing {title}" + f": {counted(fetched, 'package')} so far" * bool(fetched), None)
                with suppress(subprocess.TimeoutExpired):
                    npm.wait(_REPORT_SECONDS)
        finally:
            # Asked this way, npm puts back what it has moved. One that waits for the network has to be killed.
            npm.terminate()
            with suppress(subprocess.TimeoutExpired):
                npm.wait(5)
            npm.kill()
        lines = Path(log.name).read_text(errors="replace").splitlines()
    if npm.returncode != 0:
        said = printable("\n".join([line for line in lines if not line.startswith(_FETCHED)][-8:]))
        raise FanlaneError(f"npm could not install {name}. Check your network and npm's settings. It said:\n{said}")
