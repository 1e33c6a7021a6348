"""The sandbox of every backend. Its files outlast its processes, so it can be stopped and started."""

import asyncio
import contextlib
import socket
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from typing import Protocol

from fanlane_providers.api import Authority, Metrics, ProviderError, SandboxSpec
from fanlane_providers.common import copying
from fanlane_providers.common.forwarding import Forwarder
from fanlane_providers.common.validation import check_argv, check_env, check_port


class Runtime(Protocol):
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


type Boot[R] = Callable[[AsyncExitStack], Awaitable[R]]
"""Starts a runtime, and puts on the stack whatever ends it."""


class ManagedSandbox[R: Runtime]:
    """A backend that can take snapshots and fork adds those in a subclass."""

    _runtime: R

    def __init__(
        self, spec: SandboxSpec, boot: Boot[R], remove: Callable[[], Awaitable[None]], largest_copy: int | None = None
    ) -> None:
        """`remove` runs once the processes have ended. It brings back the changes, and removes all else."""
        self._spec, self._boot, self._remove, self._largest_copy = spec, boot, remove, largest_copy
        self._running: AsyncExitStack | None = None
        self._turn = asyncio.Lock()
        """Held while the runtime starts, stops or is saved."""
        self._breach: str | None = None
        self._published: list[Forwarder] = []
        self._removal: asyncio.Task[None] | None = None

    @property
    def authority(self) -> Authority:
        return self._runtime.authority

    @property
    def breach(self) -> str | None:
        self._breach = self._breach or (self._runtime.breach() if self._running else None)
        return self._breach

    async def start(self) -> None:
        async with self._turn:
            await self._start(self._boot)

    async def _start(self, boot: Boot[R]) -> None:
        self._check_not_over()
        if not self._running:
            async with AsyncExitStack() as undo:
                with self._errors("start"):
                    self._runtime = await boot(undo)
                self._running = undo.pop_all()

    async def stop(self) -> None:
        # A caller that is cancelled must not leave half a sandbox.
        await asyncio.shield(self._stop_in_turn())

    async def _stop_in_turn(self) -> None:
        async with self._turn:
            await self._stop()

    async def _stop(self) -> None:
        self._breach, running, self._running = self.breach, self._running, None
        if running:
            await running.aclose()

    async def hand_back(self) -> None:
        self._removal = self._removal or asyncio.create_task(self._hand_back())
        await asyncio.shield(self._removal)

    async def _hand_back(self) -> None:
        try:
            try:
                for forwarder in self._published:
                    await forwarder.close()
                await self._stop_in_turn()
            finally:
                await self._remove()
        except (ProviderError, OSError) as error:
            raise ProviderError(f"{self._breach}; {error}" if self._breach else str(error)) from error

    async def exec(self, argv: Sequence[str], env: Mapping[str, str] | None = None) -> asyncio.subprocess.Process:
        with self._starting(argv, env or {}) as whole:
            return await (await self._ready()).exec(argv, whole)

    async def terminal(self, argv: Sequence[str], env: Mapping[str, str] | None = None) -> int:
        with self._starting(argv, env or {}) as whole:
            return await (await self._ready()).terminal(argv, whole)

    async def copy_in(self, source: Path, target: Path) -> None:
        await copying.copy_in(self, source, target)

    async def copy_out(self, source: Path, target: Path) -> None:
        await copying.copy_out(self, source, target, self._largest_copy)

    async def metrics(self) -> Metrics:
        with self._errors("measure"):
            return await (await self._ready()).metrics()

    async def publish(self, port: int) -> int:
        check_port(port)
        await self._ready()
        with self._errors("publish a port of"):
            listener = socket.create_server(("127.0.0.1", 0))
        self._published.append(Forwarder(listener, partial(self._dial, port)))
        return int(listener.getsockname()[1])

    async def _dial(self, port: int) -> socket.socket:
        return await (await self._ready()).dial(port)

    @contextlib.contextmanager
    def _starting(self, argv: Sequence[str], env: Mapping[str, str]) -> Iterator[Mapping[str, str]]:
        check_argv(argv)
        check_env(env)
        try:
            with self._errors(f"start {argv[0]} in"):
                yield {**self._spec.env, **env}
        except ProviderError:
            # If the sandbox has ended meanwhile, that is the better explanation.
            self._checked()
            raise

    @contextlib.contextmanager
    def _errors(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ProviderError(f"cannot {action} the sandbox {self._spec.name}: {error}") from error

    async def _ready(self) -> R:
        async with self._turn:
            return self._checked()

    def _checked(self) -> R:
        self._check_not_over()
        if not self._running:
            raise ProviderError(f"the sandbox {self._spec.name} is stopped. Start it.")
        return self._runtime

    def _check_not_over(self) -> None:
        if self._removal or self.breach or (self._running and self._runtime.ended):
            raise ProviderError(f"the sandbox {self._spec.name} {self.breach or 'has ended'}. Start another.")
