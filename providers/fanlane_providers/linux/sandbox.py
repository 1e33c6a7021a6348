"""A sandbox on this machine. Its files outlast its processes, so it can be stopped and started."""

import asyncio
import contextlib
import socket
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from typing import Protocol

from fanlane_providers import copying
from fanlane_providers.api import Authority, Metrics, ProviderError, SandboxSpec
from fanlane_providers.linux.forwarding import Publication
from fanlane_providers.linux.validation import check_argv, check_env, check_port


class Interior(Protocol):
    """A sandbox's processes, from a start to the next stop. `env` is the whole environment."""

    authority: Authority

    @property
    def ended(self) -> bool: ...

    def breach(self) -> str | None: ...

    async def exec(self, argv: Sequence[str], env: Mapping[str, str]) -> asyncio.subprocess.Process: ...

    async def terminal(self, argv: Sequence[str], env: Mapping[str, str]) -> int: ...

    async def metrics(self) -> Metrics: ...

    async def dial(self, port: int) -> socket.socket:
        """A connection to a port of the sandbox's loopback."""


class LocalSandbox:
    _interior: Interior

    def __init__(
        self,
        spec: SandboxSpec,
        boot: Callable[[AsyncExitStack], Awaitable[Interior]],
        forget: Callable[[], Awaitable[None]],
    ) -> None:
        """`boot` puts on the stack whatever ends the interior. `forget` removes the files."""
        self._spec, self._boot, self._forget = spec, boot, forget
        self._running: AsyncExitStack | None = None
        self._turn = asyncio.Lock()
        self._breach: str | None = None
        self._publications: list[Publication] = []
        self._removal: asyncio.Task[None] | None = None

    @property
    def authority(self) -> Authority:
        return self._interior.authority

    @property
    def breach(self) -> str | None:
        self._breach = self._breach or (self._interior.breach() if self._running else None)
        return self._breach

    async def start(self) -> None:
        async with self._turn, AsyncExitStack() as undo:
            self._check_not_over()
            if not self._running:
                with self._errors("start"):
                    self._interior = await self._boot(undo)
                self._running = undo.pop_all()

    async def stop(self) -> None:
        # A caller that is cancelled must not leave half a sandbox.
        await asyncio.shield(self._stop())

    async def _stop(self) -> None:
        async with self._turn:
            self._breach, running, self._running = self.breach, self._running, None
            if running:
                await running.aclose()

    async def hand_back(self) -> None:
        self._removal = self._removal or asyncio.create_task(self._remove())
        await asyncio.shield(self._removal)

    async def _remove(self) -> None:
        try:
            for publication in self._publications:
                await publication.close()
            await self._stop()
        finally:
            await self._forget()

    async def exec(self, argv: Sequence[str], env: Mapping[str, str] | None = None) -> asyncio.subprocess.Process:
        with self._starting(argv, env or {}) as whole:
            return await self._inside().exec(argv, whole)

    async def terminal(self, argv: Sequence[str], env: Mapping[str, str] | None = None) -> int:
        with self._starting(argv, env or {}) as whole:
            return await self._inside().terminal(argv, whole)

    async def copy_in(self, source: Path, target: Path) -> None:
        await copying.copy_in(self, source, target)

    async def copy_out(self, source: Path, target: Path) -> None:
        await copying.copy_out(self, source, target)

    async def metrics(self) -> Metrics:
        with self._errors("measure"):
            return await self._inside().metrics()

    async def publish(self, port: int) -> int:
        check_port(port)
        self._inside()
        with self._errors("publish a port of"):
            self._publications.append(Publication(partial(self._dial, port)))
        return self._publications[-1].port

    async def _dial(self, port: int) -> socket.socket:
        return await self._inside().dial(port)

    @contextlib.contextmanager
    def _starting(self, argv: Sequence[str], env: Mapping[str, str]) -> Iterator[Mapping[str, str]]:
        check_argv(argv)
        check_env(env)
        try:
            with self._errors(f"start {argv[0]} in"):
                yield {**self._spec.env, **env}
        except ProviderError:
            # If the sandbox has ended meanwhile, that is the better explanation.
            self._inside()
            raise

    @contextlib.contextmanager
    def _errors(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ProviderError(f"cannot {action} the sandbox {self._spec.name}: {error}") from error

    def _inside(self) -> Interior:
        self._check_not_over()
        if not self._running:
            raise ProviderError(f"the sandbox {self._spec.name} is stopped. Start it.")
        return self._interior

    def _check_not_over(self) -> None:
        if self._removal or self.breach or (self._running and self._interior.ended):
            raise ProviderError(f"the sandbox {self._spec.name} {self.breach or 'has ended'}. Start another.")
