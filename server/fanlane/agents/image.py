"""A lane image with the pinned agents, for the providers that do not have this machine's toolchain."""

import os
import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from fanlane.agents.catalogue import ADAPTER_PACKAGES, AGENT_PACKAGES, BUILT_IN
from fanlane.model.agent import AgentDefinition, Installed
from fanlane.model.errors import FanlaneError, UsageError, instead
from fanlane.model.text import one_line

LANE_IMAGE = "localhost/fanlane-lane"
BASE_IMAGE = "node:22-bookworm"
_LABEL = "fanlane.agents"
_PREFIX = "/opt/fanlane"
_TOOLS = {"git": "git", "curl": "curl", "python3": "python3", "socat": "socat", "bwrap": "bubblewrap"}


def build_image(agents: Sequence[str], base: str, name: str, environ: Mapping[str, str]) -> None:
    """Podman says what it does on stderr. It pulls `base` if that is not here."""
    for agent in agents:
        if agent not in BUILT_IN:
            raise UsageError(f"fanlane cannot install '{one_line(agent)}'. Choose from: {', '.join(BUILT_IN)}.")
    _check_name(base)
    _check_name(name)
    kinds = [BUILT_IN[agent].kind for agent in agents]
    packages = [table[kind] for kind in kinds for table in (AGENT_PACKAGES, ADAPTER_PACKAGES) if kind in table]
    pins = " ".join(f"{package.name}@{package.version}" for package in packages)
    present = " && ".join(f"command -v {program}" for program in _TOOLS)
    steps = [
        f"FROM {base}",
        f"RUN ({present}) > /dev/null || (apt-get update && apt-get install -y --no-install-recommends "
        f"{' '.join(_TOOLS.values())} && rm -rf /var/lib/apt/lists/*)",
        f"RUN npm install --prefix {_PREFIX} --cache /tmp/npm --save-exact --no-audit --no-fund {pins} "
        f"&& rm -rf /tmp/npm && chmod -R a+rX {_PREFIX}",
        f'LABEL {_LABEL}="{",".join(agents)}"',
    ]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "Containerfile").write_text("\n".join(steps) + "\n")
        # A chroot needs no OCI runtime and no network helper, so it works wherever Podman is installed.
        command = ["build", "--isolation=chroot", "--network=host", "--layers=false", f"--tag={name}", folder]
        if _podman(command, environ, stdout=2).returncode:
            raise FanlaneError(
                f"Podman could not build {name}; its reason is above. The base needs Node 22 and npm, and either "
                f"apt-get or {', '.join(_TOOLS)}."
            )


def agents_in(image: str, environ: Mapping[str, str]) -> frozenset[str]:
    """Also makes sure that the image is there."""
    _check_name(image)
    command = ["image", "inspect", f'--format={{{{index .Labels "{_LABEL}"}}}}', image]
    found = _podman(command, environ, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    if found.returncode:
        if image == LANE_IMAGE:
            raise UsageError(f"Podman has no image {image}.", instead("Build it", "image"))
        raise UsageError(f"Podman has no image {image}. Build it, or run: podman pull {image}")
    return frozenset(found.stdout.decode(errors="replace").strip().split(",")).intersection(BUILT_IN)


def in_image(definition: AgentDefinition) -> Installed:
    """An agent that `build_image` has installed. It needs nothing of the host's."""
    package, adapter = AGENT_PACKAGES[definition.kind], ADAPTER_PACKAGES.get(definition.kind)
    program = f"{_PREFIX}/node_modules/.bin/{package.program}"
    if adapter is None:
        return Installed(definition, "acp", (program, *definition.argv[1:]))
    return Installed(
        definition, "acp", (os.path.join(os.path.dirname(program), adapter.program),), agent_program=program
    )


def _check_name(image: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][\w.:/@+-]*", image):
        raise UsageError(f"'{one_line(image, 80)}' cannot name an image. Give a name that `podman images` lists.")


def _podman(
    arguments: Sequence[str], environ: Mapping[str, str], stdout: int, stderr: int | None = None
) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            ["podman", *arguments], env=environ, cwd="/", stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
        )
    except FileNotFoundError:
        raise FanlaneError(
            "Images are kept by Podman, which is not installed. Install it: sudo apt install podman"
        ) from None
