"""The images of the Podman behind a socket."""

import asyncio
import contextlib
import io
import json
import tarfile
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from fanlane_providers.api import Image, ProviderError
from fanlane_providers.backends.podman_socket.service import Service
from fanlane_providers.common.images import check_image_name
from fanlane_providers.common.text import printable

if TYPE_CHECKING:
    from podman import PodmanClient

_SILENT_SECONDS = 3600
# As `podman build --network=host`, which needs no network helper on that machine.
_NAMESPACES = json.dumps([{"Name": name, "Host": True} for name in ("user", "network")])


async def find_image(service: Service, name: str) -> Image | None:
    def find(client: "PodmanClient") -> Image | None:
        from podman.errors import ImageNotFound

        try:
            found = client.images.get(name).attrs
        except ImageNotFound:
            return None
        env = dict(each.partition("=")[::2] for each in found["Config"].get("Env") or ())
        return Image(found["Id"], found["Architecture"], found.get("Labels") or {}, env)

    check_image_name(name)
    return await service.call(f"read the image {name}", find)


async def build_image(service: Service, name: str, containerfile: str, say: Callable[[str], None]) -> None:
    """The SDK's own `build` tells nothing until it is over, and cannot be stopped."""
    check_image_name(name)
    options: dict[str, Any] = {"t": name, "dockerfile": "Containerfile", "nsoptions": _NAMESPACES, "networkmode": "2"}
    options |= {"layers": "1", "forcerm": "1"}
    await asyncio.to_thread(service.socket)
    with service.client(f"build {name}") as client:
        response = await asyncio.to_thread(
            client.api.post,
            "/build",
            params=options,
            data=_archive(containerfile),
            headers={"Content-Type": "application/x-tar"},
            stream=True,
            timeout=_SILENT_SECONDS,
        )
        try:
            response.raise_for_status()
            lines = response.iter_lines()
            while (line := await asyncio.to_thread(next, lines, None)) is not None:
                event = json.loads(line or "{}")
                if error := event.get("error"):
                    reason = error.strip().rpartition('": ')[2]  # It quotes the whole step first.
                    raise ProviderError(f"Podman cannot build {name}: {printable(reason[-300:])}.")
                for text in event.get("stream", "").splitlines():
                    say(text)
        finally:
            # Wakes a thread that still reads. Podman may finish the step that it is in.
            with contextlib.suppress(OSError, ValueError, RuntimeError):
                response.raw.shutdown()


def _archive(containerfile: str) -> bytes:
    data, text = io.BytesIO(), containerfile.encode()
    with tarfile.open(fileobj=data, mode="w") as archive:
        entry = tarfile.TarInfo("Containerfile")
        entry.size = len(text)
        archive.addfile(entry, io.BytesIO(text))
    return data.getvalue()
