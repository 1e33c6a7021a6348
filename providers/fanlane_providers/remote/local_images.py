"""Takes images out of the user's own Podman. Nothing is pulled."""

import asyncio
import re
import subprocess
from pathlib import Path

from fanlane_providers.api import ProviderError
from fanlane_providers.remote.session import printable


async def identify(image: str) -> tuple[str, str]:
    """Its id and its architecture."""
    if not re.fullmatch(r"[A-Za-z0-9][\w.:/@+-]*", image):
        raise ProviderError(f"{image!r} cannot name an image. Give a name that `podman images` lists.")
    try:
        identifier, architecture = (
            await _podman("image", "inspect", "--format={{.Id}} {{.Architecture}}", image)
        ).split()
    except ProviderError as error:
        raise ProviderError(f"cannot find the image {image} ({error}). Build it, or run: podman pull {image}") from None
    return identifier, architecture


async def save(identifier: str, archive: Path) -> None:
    """As an image, for another Podman."""
    await _podman("save", "--quiet", f"--output={archive}", identifier)


async def export(identifier: str, archive: Path) -> None:
    """As one tree of files."""
    # Only a container can be exported. This one is never started.
    container = await _podman("create", "--pull=never", "--network=none", "--entrypoint=/bin/sh", identifier)
    try:
        await _podman("export", f"--output={archive}", container)
    finally:
        await _podman("rm", "--volumes", container)


async def _podman(*arguments: str) -> str:
    try:
        done = await asyncio.to_thread(
            subprocess.run, ["podman", *arguments], stdin=subprocess.DEVNULL, capture_output=True
        )
    except OSError:
        raise ProviderError("podman, which holds the images, is not installed on this machine") from None
    if done.returncode != 0:
        raise ProviderError(last_line(done.stderr))
    return done.stdout.decode().strip()


def last_line(errors: bytes) -> str:
    return printable(errors.decode(errors="replace").strip().rpartition("\n")[2].removeprefix("Error: "))
