"""A running sandbox."""

import asyncio
import contextlib
import os
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from typing import BinaryIO

from fanlane_providers.api import Authority, ProviderError, SandboxSpec
from fanlane_providers.linux import identity
from fanlane_providers.linux.limits import Watch
from fanlane_providers.linux.processes import Child, Handle
from fanlane_providers.linux.program import Program, channel, greeter, shell_script
from fanlane_providers.linux.validation import check_argv, check_env


class RunningSandbox:
    def __init__(
        self,
        spec: SandboxSpec,
        authority: Authority,
        init: Handle,
        watch: Watch,
        enter: Callable[[Sequence[int]], Child],
        remove: Callable[[], Awaitable[None]],
    ) -> None:
        self.authority = authority
        self._spec, self._init, self._watch, self._enter, self._remove = spec, init, watch, enter, remove
        self._launchers: list[Child] = []
        self._programs: list[Program] = []
        self._removal: asyncio.Task[None] | None = None

    @property
    def breach(self) -> str | None:
        return self._watch.breach()

    async def exec(self, argv: Sequence[str], env: Mapping[str, str] | None = None) -> asyncio.subprocess.Process:
        with self._errors(), contextlib.ExitStack() as ours:
            stdin, stdout, stderr = _pipe(ours), _pipe(ours), _pipe(ours)
            with stdin[0], stdout[1], stderr[1]:
                theirs = [each.fileno() for each in (stdin[0], stdout[1], stderr[1])]
                program = Program(*await self._start(argv, env, theirs))
            try:
                await program.connect(stdin[1], stdout[0], stderr[0])
            except BaseException:
                program.kill()
                raise
            ours.pop_all()
        # Kept, or a caller that drops it would close its input.
        self._programs = [*(each for each in self._programs if each.returncode is None), program]
        return program

    async def terminal(self, argv: Sequence[str], env: Mapping[str, str] | None = None) -> int:
        from fanlane_providers.linux.terminal import Terminal

        self._check_running()
        with self._errors(), Terminal(self._init.pid) as terminal:
            program = Program(*await self._start(argv, env, [terminal.peer] * 3, terminal.path))
            await terminal.relay(until=program.wait())
            return await program.wait()

    async def hand_back(self) -> None:
        # A caller that is cancelled must not leave half a sandbox.
        self._removal = self._removal or asyncio.create_task(self._end())
        await asyncio.shield(self._removal)

    async def _end(self) -> None:
        self._watch.stop()
        await self._remove()
        for launcher in self._launchers:
            await launcher.wait()
        for program in self._programs:
            assert program.stdin
            program.stdin.close()

    @contextlib.contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ProviderError(f"cannot start a program in the sandbox {self._spec.name}: {error}") from error

    def _check_running(self) -> None:
        if self._init.ended or self._removal or self.breach:
            raise ProviderError(f"the sandbox {self._spec.name} {self.breach or 'has ended'}. Start another.")

    async def _start(
        self, argv: Sequence[str], env: Mapping[str, str] | None, streams: Sequence[int], terminal: str | None = None
    ) -> tuple[Child, Handle]:
        check_argv(argv)
        check_env(env or {})
        self._check_running()
        script = shell_script(argv, {**self._spec.env, **(env or {})}, self._spec.workdir, self._watch.rlimit, terminal)
        ours, theirs = channel()
        with ours:
            with theirs:
                launcher = self._enter([*streams, theirs.fileno()])
            self._launchers = [*(each for each in self._launchers if not each.ended), launcher]
            shell = await greeter(ours, launcher)
            if not shell:
                failure = await launcher.failure()
                self._check_running()
                raise ProviderError(f"cannot start {argv[0]} in the sandbox {self._spec.name}: {failure}")
            # If the shell has been killed, its status says so.
            with contextlib.suppress(ConnectionError):
                await asyncio.get_running_loop().sock_sendall(ours, script)
        return launcher, shell


def _pipe(stack: contextlib.ExitStack) -> tuple[BinaryIO, BinaryIO]:
    reading, writing = os.pipe()
    ends = stack.enter_context(open(reading, "rb", 0)), stack.enter_context(open(writing, "wb", 0))  # noqa: SIM115
    identity.lend(reading)
    return ends
