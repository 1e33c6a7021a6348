"""One Podman's API service: where its socket is, and calls of the SDK on it with errors for the user."""

import asyncio
import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from fanlane_providers.api import ProviderError
from fanlane_providers.backends.podman_socket import machine
from fanlane_providers.common.forwarding import short_address
from fanlane_providers.common.text import printable

if TYPE_CHECKING:
    from podman import PodmanClient

API_VERSION = "4.0.0"
"""The oldest that has all that is used. A service answers to any version."""


class Service:
    def __init__(self, socket: str | None, seconds: int) -> None:
        """Without a `socket`, it is Podman Machine's. `seconds` bounds the wait for each answer."""
        self._socket, self._seconds = None if socket is None else _path(socket), seconds
        self.is_machine = socket is None and sys.platform == "darwin"
        self.address = "Podman Machine" if self.is_machine else str(self._socket or "")

    def socket(self) -> Path:
        """Blocks at its first call."""
        if self._socket is None and not self.is_machine:
            raise ProviderError(
                "no socket is named. Add a table [providers.NAME] to your config, "
                'with kind = "podman-socket" and socket.'
            )
        self._socket = self._socket or machine.find_socket()
        return self._socket

    async def call[T](self, action: str, work: "Callable[[PodmanClient], T]") -> T:
        """Runs `work` in a thread. `action` is what it does, such as "start a container"."""

        def run() -> T:
            with self.client(action) as client:
                return work(client)

        return await asyncio.to_thread(run)

    @contextlib.contextmanager
    def client(self, action: str) -> "Iterator[PodmanClient]":
        path = self.socket()
        # It takes a fifth of a second to load, which a provider with no socket need not spend.
        from podman import PodmanClient
        from podman.errors import APIError

        try:
            with (
                short_address(path) as address,
                PodmanClient(
                    base_url=f"http+unix://{quote(address, safe='')}", version=API_VERSION, timeout=self._seconds
                ) as client,
            ):
                yield client
        except APIError as error:
            if error.response is None:
                raise self.unreachable() from error
            raise ProviderError(f"Podman cannot {action}: {printable(error.explanation)}.") from error
        except OSError as error:
            raise self.unreachable() from error

    def unreachable(self) -> ProviderError:
        if self.is_machine:
            return ProviderError("Podman Machine does not answer. Run: podman machine stop; podman machine start")
        return ProviderError(
            f"no Podman answers at {printable(self.address)}. "
            "Check that you may open that socket, and start its service: systemctl --user start podman.socket"
        )


def _path(socket: str) -> Path:
    path = os.path.expanduser(socket.strip().removeprefix("unix://"))
    if not os.path.isabs(path):
        raise ProviderError(
            f"the option socket is {socket!r}. Give the path of a unix socket, from / or ~. For ssh, use podman-ssh."
        )
    return Path(path)
