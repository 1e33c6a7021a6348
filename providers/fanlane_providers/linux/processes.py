"""Processes of the host, held by pidfd so that a reused pid is never signalled."""

import asyncio
import contextlib
import fcntl
import os
import resource
import signal
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from fanlane_providers.api import ProviderError
from fanlane_providers.guest import kernel


def allow_many_descriptors() -> None:
    """Fifty sandboxes and their connections need more than the usual soft limit of 1024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 1 << 16)), hard))


def birth(pid: int) -> str | None:
    """What tells a process from every other that has had, or will have, its pid."""
    try:
        ticks = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[19]
    except (FileNotFoundError, ProcessLookupError):
        return None
    return f"{boot()} {ticks.decode()}"


def boot() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()


class Handle:
    """Any process. The handle closes itself when the process ends."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.descriptor = kernel.open_process(pid)
        self.ended = False
        self._ending = asyncio.Event()
        asyncio.get_running_loop().add_reader(self.descriptor, self._end)

    def _end(self) -> None:
        asyncio.get_running_loop().remove_reader(self.descriptor)
        os.close(self.descriptor)
        self.ended = True
        self._ending.set()

    def send(self, number: int) -> None:
        if not self.ended:
            kernel.send_signal(self.descriptor, number)

    async def wait(self) -> None:
        await self._ending.wait()

    async def kill(self) -> None:
        self.send(signal.SIGKILL)
        await self.wait()


class Child(Handle):
    """A program in a process group of its own, given `descriptors` as 3, 4 and so on, and no other of ours."""

    def __init__(self, argv: Sequence[str], env: Mapping[str, str], descriptors: Sequence[int] = ()) -> None:
        self.status: asyncio.Future[int] = asyncio.get_running_loop().create_future()
        self.output = ""
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            super().__init__(_spawn(argv, env, [self._log.fileno(), self._log.fileno(), *descriptors]))
        except OSError as error:
            self._log.close()
            raise ProviderError(f"cannot run {argv[0]}: {error.strerror}") from None

    def _end(self) -> None:
        self.status.set_result(kernel.shell_status(os.waitpid(self.pid, 0)[1]))
        with self._log as log:
            self.output = os.pread(log.fileno(), 1 << 16, 0).decode(errors="replace")
        super()._end()

    async def succeeds(self) -> bool:
        return await asyncio.shield(self.status) == 0

    async def failure(self) -> str:
        """Why it ended: the last line that it printed."""
        await self.wait()
        lines = self.output.strip().splitlines()
        return lines[-1].rstrip(".") if lines else f"it ended with status {self.status.result()}"


def _spawn(argv: Sequence[str], env: Mapping[str, str], descriptors: Sequence[int]) -> int:
    # subprocess cannot choose the numbers of descriptors above 2, and both sh and Podman need low ones.
    with contextlib.ExitStack() as stack:
        actions: list[tuple[object, ...]] = [(os.POSIX_SPAWN_CLOSE, each) for each in _inheritable()]
        actions.append((os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0))
        for number, descriptor in enumerate(descriptors, 1):
            copy = fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, len(descriptors) + 1)
            stack.callback(os.close, copy)
            actions.append((os.POSIX_SPAWN_DUP2, copy, number))
        signals = signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}
        return os.posix_spawn(
            argv[0], list(argv), env, file_actions=actions, setpgroup=0, setsigdef=signals, setsigmask=()
        )


def _inheritable() -> list[int]:
    found = []
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        with contextlib.suppress(OSError):
            if os.get_inheritable(descriptor):
                found.append(descriptor)
    return found
