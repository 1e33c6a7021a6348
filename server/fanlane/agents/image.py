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
EVERY_AGENT = frozenset((*BUILT_IN, "acp"))
"""The kinds that an image can have: those that fanlane installs, and one of the user's own."""
BASE_IMAGE = "node:22-bookworm"
AGENTS_LABEL = "fanlane.agents"
PREFIX = "/opt/fanlane"
_TOOLS = {"git": "git", "curl": "curl", "python3": "python3", "socat": "socat", "bwrap": "bubblewrap"}
_PRESENT = " && ".join(f"command -v {program}" for program in _TOOLS)
TOOLS_STEP = (
    f"RUN ({_PRESENT}) > /dev/null || (apt-get update && apt-get install -y --no-install-recommends "
    f"{' '.join(_TOOLS.values())} && rm -rf /var/lib/apt/lists/*)"
)


def install_step(agents: Sequence[str]) -> str:
    """The shell command that installs them in an image."""
    for agent in agents:
        if agent not in BUILT_IN:
            raise UsageError(f"fanlane cannot install '{one_line(agent)}'. Choose from: {', '.join(BUILT_IN)}.")
    kinds = [BUILT_IN[agent].kind for agent in agents]
    packages = [table[kind] for kind in kinds for table in (AGENT_PACKAGES, ADAPTER_PACKAGES) if kind in table]
    pins = " ".join(f"{package.name}@{package.version}" for package in packages)
    return (
        f"npm install --prefix {PREFIX} --cache /tmp/npm --save-exact --no-audit --no-fund {pins} "
        f"&& rm -rf /tmp/npm && chmod -R a+rX {PREFIX}"
    )


def build_image(agents: Sequence[str], base: str, name: str, environ: Mapping[str, str]) -> None:
    """Podman says what it does on stderr. It pulls `base` if that is not here."""
    steps = [f"FROM {base}", TOOLS_STEP, f"RUN {install_step(agents)}", f'LABEL {AGENTS_LABEL}="{",".join(agents)}"']
    check_name(base)
    check_name(name)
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
    check_name(image)
    command = ["image", "inspect", f'--format={{{{index .Labels "{AGENTS_LABEL}"}}}}', image]
    found = _podman(command, environ, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    if found.returncode:
        if image == LANE_IMAGE:
            raise UsageError(f"Podman has no image {image}.", instead("Build it", "image"))
        raise UsageError(f"Podman has no image {image}. Build it, or run: podman pull {image}")
    return agents_named({AGENTS_LABEL: found.stdout.decode(errors="replace").strip()})


def agents_named(labels: Mapping[str, str]) -> frozenset[str]:
    return frozenset(labels.get(AGENTS_LABEL, "").split(",")).intersection(BUILT_IN)


def in_image(definition: AgentDefinition) -> Installed:
    """An agent that the image has. It needs nothing of the host's."""
    if definition.kind not in AGENT_PACKAGES:
        return Installed(definition, "acp", definition.argv)
    package, adapter = AGENT_PACKAGES[definition.kind], ADAPTER_PACKAGES.get(definition.kind)
    program = f"{PREFIX}/node_modules/.bin/{package.program}"
    if adapter is None:
        return Installed(definition, "acp", (program, *definition.argv[1:]))
    return Installed(
        definition, "acp", (os.path.join(os.path.dirname(program), adapter.program),), agent_program=program
    )


def check_name(image: str) -> None:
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
