"""Installs what a first run needs: Node, an agent, or a sandbox. And the browser's packages."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from fanlane.agents import install as npm
from fanlane.agents.locate import search_folders
from fanlane.ecosystems.places import node_folder
from fanlane.model.errors import FanlaneError, UsageError
from fanlane.model.progress import Report
from fanlane.model.text import shown_path
from fanlane.service.admin.machine import configuration_here
from fanlane.service.context import Context
from fanlane_providers import host_checks

_START_MACHINE = "{ podman machine inspect >/dev/null || podman machine init --memory 8192; } && podman machine start"


def install(context: Context, name: str, report: Report, local: Sequence[Path] = ()) -> str:
    """`name` is "node", "browser" or an agent. Node is installed too if need be. Returns what to tell the user."""
    try:
        if name == "node":
            return _install_node(context, report)
        if name == "browser":
            return _install_browser(context, report, local)
        adapters, environ, said = context.home.adapters, context.environ, []
        archives = [each for path in local for each in _archives(context.cwd / path.expanduser())]
        if packages := npm.packages_for(name, adapters, environ):
            try:
                npm.find_npm(max(each.node for each in packages), name, search_folders(environ, adapters))
            except FanlaneError:
                said.append(_install_node(context, report))
        return " ".join([*said, npm.install(name, adapters, environ, report, archives)])
    finally:
        context.store.database.wake()


def sandbox_command(context: Context) -> str | None:
    """A line for the shell. Only a terminal can run it, as it may ask for a password."""
    if sys.platform == "darwin":
        podman, brew = (shutil.which(name, path=context.environ.get("PATH")) for name in ("podman", "brew"))
        return _START_MACHINE if podman else brew and f"brew install podman && {_START_MACHINE}"
    return host_checks.install_command()


def sandbox_install(context: Context) -> str:
    if (command := sandbox_command(context)) is None:
        raise FanlaneError("fanlane knows no package manager here. Install Podman, or bubblewrap and socat, yourself.")
    return command


def _archives(path: Path) -> Iterator[Path]:
    """npm would link to a folder rather than copy it, and a lane could not follow the link."""
    found = sorted(path.glob("*.tgz")) if path.is_dir() else [path] * path.is_file()
    if not found:
        raise UsageError(f"{shown_path(str(path))} is no package. Give a .tgz from `npm pack`, or a folder of them.")
    yield from found


def _install_browser(context: Context, report: Report, local: Sequence[Path]) -> str:
    from fanlane.browser import parts

    if local:
        raise UsageError("The browser's packages come only from npm's registry. Leave the local package out.")
    environ, folder, said = context.environ, context.home.browser, []
    try:
        npm.find_npm(parts.OLDEST_NODE, "the browser", search_folders(environ, folder))
    except FanlaneError:
        said.append(_install_node(context, report))
    said.append(parts.install_packages(environ, folder, report))
    try:
        parts.find_programs(environ, folder)
    except FanlaneError as error:
        said.append(str(error))
    return " ".join(said)


def _install_node(context: Context, report: Report) -> str:
    from fanlane.agents.node import install_node
    from fanlane.broker.certificates import trusting

    files = configuration_here(context).files
    version = install_node(context.environ, trusting(files.ca_file), files.config.network.proxy, report)
    return f"Installed Node {version} in {shown_path(str(node_folder(context.environ)))}."
