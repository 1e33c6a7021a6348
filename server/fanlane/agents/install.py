"""Installs pinned agents and adapters with npm, into a folder of fanlane's own."""

import os
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path

from fanlane.agents.catalogue import ADAPTER_PACKAGES, AGENT_PACKAGES, BUILT_IN
from fanlane.agents.locate import find_node, find_program, search_folders
from fanlane.model.errors import FanlaneError, UsageError
from fanlane.model.text import one_line, printable


def install(name: str, adapters: Path, environ: Mapping[str, str], say: Callable[[str], None]) -> None:
    """Installs a built-in agent's adapter, and the agent too unless the user has their own."""
    if name not in BUILT_IN:
        raise UsageError(f"fanlane cannot install '{one_line(name)}'. Choose from: {', '.join(BUILT_IN)}.")
    kind = BUILT_IN[name].kind
    folders = search_folders(environ, adapters)
    packages = [ADAPTER_PACKAGES[kind]] if kind in ADAPTER_PACKAGES else []
    agent = find_program(AGENT_PACKAGES[kind].program, folders)
    if agent is None or Path(agent).is_relative_to(adapters):
        packages.append(AGENT_PACKAGES[kind])
    if not packages:
        say(f"{name} is already installed, at {agent}, and needs no adapter.")
        return

    node_folder = os.path.dirname(find_node(max(package.node for package in packages), name, folders))
    npm = find_program("npm", [node_folder, *folders])
    if npm is None:
        raise FanlaneError(f"Installing {name} needs npm, which was not found. Install npm, then run this again.")
    pins = [f"{package.name}@{package.version}" for package in packages]
    say(f"Installing {' and '.join(pins)} into {adapters}")
    try:
        adapters.mkdir(parents=True, exist_ok=True)
        result = subprocess.run(
            [npm, "install", "--prefix", str(adapters), "--save-exact", "--no-audit", "--no-fund", *pins],
            cwd=adapters,
            env={**environ, "PATH": os.pathsep.join([node_folder, *folders])},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
    except OSError as error:
        raise FanlaneError(f"Could not install {name} into {adapters}: {error.strerror}. Check that folder.") from error
    if result.returncode != 0:
        said = printable("\n".join(result.stdout.splitlines()[-8:]))
        raise FanlaneError(f"npm could not install {name}. Check your network and npm's settings. It said:\n{said}")
    say(f"Installed {name}.")
