"""Finds the API socket of the Podman Machine that is running."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from fanlane_providers.api import ProviderError
from fanlane_providers.common.text import last_line, printable

# An editor that was started from the Dock has none of these on its PATH.
_USUAL_FOLDERS = ("/opt/podman/bin", "/opt/homebrew/bin", "/usr/local/bin")
_CREATE = "podman machine init --memory 8192 --now"
_SECONDS = 30


def find_socket() -> Path:
    """Blocks. Raises ProviderError with the user's next step."""
    folders = [*filter(os.path.isabs, os.get_exec_path()), *_USUAL_FOLDERS]
    if not (podman := shutil.which("podman", path=os.pathsep.join(folders))):
        raise ProviderError(f"Podman is not installed. Run: brew install podman && {_CREATE}")
    try:
        name = _running(_ask(podman, "list", "--format=json") or [])
        return Path(_ask(podman, "inspect", name)[0]["ConnectionInfo"]["PodmanSocket"]["Path"])
    except (ValueError, LookupError, TypeError):
        raise ProviderError("`podman machine` does not say where its socket is. Install Podman 5 or newer.") from None


def _running(machines: list[dict[str, Any]]) -> str:
    if not machines:
        raise ProviderError(f"Podman has no machine yet. Run: {_CREATE}")
    best = max(machines, key=lambda each: (each["Running"], each.get("Starting", False), each["Default"]))
    # Some versions mark the default one.
    name = str(best["Name"]).removesuffix("*")
    if best.get("Starting"):
        raise ProviderError(f"Podman's machine {printable(name)} is still starting. Try again in a moment.")
    if not best["Running"]:
        raise ProviderError(f"Podman's machine is stopped. Run: podman machine start {printable(name)}")
    return name


def _ask(podman: str, *arguments: str) -> Any:
    command = [podman, "machine", *arguments]
    try:
        done = subprocess.run(command, cwd="/", stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS)
    except subprocess.TimeoutExpired:
        cause = f"no answer in {_SECONDS} s"
    except OSError as error:
        cause = str(error.strerror)
    else:
        if not done.returncode:
            return json.loads(done.stdout)
        cause = last_line(done.stderr) or f"status {done.returncode}"
    raise ProviderError(f"`podman machine {arguments[0]}` failed ({cause}). Run it yourself, and mend what it says.")
