"""Finds an agent's programs on this machine, without starting the agent."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from fanlane.agents.catalogue import ADAPTER_PACKAGES, AGENT_PACKAGES, NODE, TITLES, Package
from fanlane.ecosystems.places import node_folder
from fanlane.ecosystems.search_path import program_folders
from fanlane.model.agent import AgentDefinition, Installed
from fanlane.model.errors import FanlaneError, instead
from fanlane.model.text import one_line

# Where installers put programs. An editor started from a desktop has none of these on its PATH.
_HOME_PLACES = (
    ".local/bin",
    ".claude/local",
    ".opencode/bin",
    ".npm-global/bin",
    ".bun/bin",
    ".cargo/bin",
    ".local/share/pnpm",
    ".nix-profile/bin",
    "bin",
    ".nvm/versions/node/*/bin",
    ".config/nvm/versions/node/*/bin",
    ".local/share/fnm/node-versions/*/installation/bin",
    ".local/share/mise/installs/node/*/bin",
    ".asdf/installs/nodejs/*/bin",
    ".volta/tools/image/packages/*/bin",
    ".volta/tools/image/packages/@*/*/bin",
    ".volta/tools/image/node/*/bin",
)
_SYSTEM_PLACES = ("/usr/local/bin", "/usr/bin", "/bin", "/opt/homebrew/bin", "/home/linuxbrew/.linuxbrew/bin")


def locate(definition: AgentDefinition, environ: Mapping[str, str], adapters: Path) -> Installed:
    """How an agent will run here. Raises `FanlaneError`, with the fix, if it cannot."""
    if definition.kind == "command":
        return Installed(definition, "command", definition.argv)
    folders = search_folders(environ, adapters)
    if definition.kind in ADAPTER_PACKAGES:
        return _with_adapter(definition, folders, adapters)
    program = find_program(definition.argv[0], folders)
    if program is None:
        raise _missing(definition)
    package = AGENT_PACKAGES.get(definition.kind)
    programs = with_node(program, package, folders)
    # Node is named, since the first on the lane's PATH may be too old.
    return Installed(definition, "acp", (*programs, *definition.argv[1:]), programs, _version(program))


def search_folders(environ: Mapping[str, str], adapters: Path) -> list[str]:
    folders = program_folders(environ)
    folders.append(str(adapters / "node_modules/.bin"))
    if home := environ.get("HOME"):
        folders.append(str(node_folder(environ) / "bin"))
        for place in _HOME_PLACES:
            folders += sorted(map(str, Path(home).glob(place)), key=_numbers, reverse=True)
    # Shims choose a version from files in the user's home, which a lane does not have.
    return [folder for folder in dict.fromkeys([*folders, *_SYSTEM_PLACES]) if not _holds_shims(folder)]


def find_program(name: str, folders: list[str]) -> str | None:
    if os.sep in name and not os.path.isabs(name):
        return None
    return shutil.which(name, path=os.pathsep.join(folders))


def find_node(oldest: int, needed_by: str, folders: list[str]) -> str:
    """The first Node that is new enough."""
    too_old = ""
    for folder in folders:
        if node := shutil.which("node", path=folder):
            major = node_major(node)
            if major >= oldest:
                return node
            too_old = too_old or (f"{node} is Node {major}" if major else f"{node} does not run")
    found = too_old or "none was found"
    raise FanlaneError(
        f"{needed_by} needs Node {oldest} or newer, and {found}.",
        instead(f"Install Node {NODE} for agents", "install", agent="node"),
    )


def _with_adapter(definition: AgentDefinition, folders: list[str], adapters: Path) -> Installed:
    package = ADAPTER_PACKAGES[definition.kind]
    agent = find_program(definition.argv[0], folders)
    # The pinned adapter comes before any other that the user has.
    adapter = find_program(package.program, [str(adapters / "node_modules/.bin"), *folders])
    if adapter is None and agent is None:
        raise _missing(definition)
    tools = _claude_sandbox_tools(folders) if definition.kind == "claude" else ()
    if adapter is not None:
        try:
            programs = with_node(adapter, package, folders)
        except FanlaneError:
            if agent is None:
                raise
        else:
            needed = (*programs, *filter(None, [agent]), *tools)
            return Installed(definition, "acp", programs, needed, _version(agent or adapter), agent)
    assert agent is not None
    programs = with_node(agent, AGENT_PACKAGES[definition.kind], folders)
    return Installed(definition, "headless", programs, programs + tools, _version(agent))


def _claude_sandbox_tools(folders: list[str]) -> tuple[str, ...]:
    found = {"bubblewrap": find_program("bwrap", folders), "socat": find_program("socat", folders)}
    if missing := [package for package, program in found.items() if program is None]:
        raise FanlaneError(
            f"Claude Code's own sandbox needs {' and '.join(missing)}. "
            f"Install with your package manager, such as: sudo apt install {' '.join(missing)}",
            instead(f"Install {' and '.join(missing)}", "install", agent="sandbox"),
        )
    return tuple(program for program in found.values() if program)


def _missing(definition: AgentDefinition) -> FanlaneError:
    program = one_line(definition.argv[0])
    if definition.kind in AGENT_PACKAGES:
        install = instead(f"Install {TITLES[definition.kind]}", "install", agent=definition.kind)
        return FanlaneError(f"{program} is not installed.", install)
    return FanlaneError(
        f"The agent {definition.name} runs {program}, which was not found. "
        f"Install it, or give its absolute path under [agents.{definition.name}]."
    )


def with_node(program: str, package: Package | None, folders: list[str]) -> tuple[str, ...]:
    if not _is_node_script(program):
        return (program,)
    return find_node(package.node if package else 1, os.path.basename(program), folders), program


def _is_node_script(program: str) -> bool:
    try:
        with open(program, "rb") as file:
            return re.match(rb"#![^\n]*\bnode\b", file.read(200)) is not None
    except OSError:
        return False


def node_major(node: str) -> int:
    try:
        printed = subprocess.run([node, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=30).stdout
    except (OSError, subprocess.TimeoutExpired):
        return 0
    match = re.match(rb"v(\d+)\.", printed)
    return int(match[1]) if match else 0


def _version(program: str) -> str | None:
    """From the npm package that holds the program, or from a file that is named after its version."""
    real = Path(program).resolve()
    if re.fullmatch(r"\d+(\.\d+)+", real.name):
        return real.name
    for folder in real.parents[:2] if "node_modules" in real.parts else ():
        try:
            return one_line(str(json.loads((folder / "package.json").read_bytes())["version"]), 40)
        except (OSError, ValueError, KeyError, TypeError):
            continue
    return None


def _holds_shims(folder: str) -> bool:
    return folder.rstrip("/").endswith(("/shims", "/.volta/bin"))


def _numbers(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)]
