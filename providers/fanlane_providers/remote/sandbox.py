"""A sandbox in a container on another machine."""

import asyncio
import contextlib
import os
import secrets
import stat
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from fanlane_providers.api import Authority, Bind, Metrics, Mount, ProviderError, SandboxSpec
from fanlane_providers.linux.seccomp import bpf_program
from fanlane_providers.linux.validation import check_argv, check_env
from fanlane_providers.remote import trees
from fanlane_providers.remote.authority import authority_of, breach_of
from fanlane_providers.remote.download import Pool, bring_home
from fanlane_providers.remote.far.wire import PIECE, Channel, join
from fanlane_providers.remote.program import KILLED, Program
from fanlane_providers.remote.records import Record, Return, in_order, landing_of
from fanlane_providers.remote.session import Lost, Session, printable

_COPY_IN = 'rm -f -- "$1" && cat > "$1" && chmod "$2" -- "$1"'
_COPY_OUT = 'test -f "$1" || { echo "it is not a file" >&2; exit 1; }; test -x "$1"; printf $?; exec cat < "$1"'


class FarSandbox:
    authority: Authority

    def __init__(self, pool: Pool, spec: SandboxSpec) -> None:
        self._pool, self._spec = pool, spec
        self.container, self.machine = f"fanlane-{secrets.token_hex(8)}", pool.backend.address
        self._mounts: list[dict[str, Any]] = []
        self._session: Session | None = None
        self._life: asyncio.Task[None] | None = None
        self._breach: str | None = None
        self._published: list[asyncio.Server] = []
        self._removal: asyncio.Task[None] | None = None

    async def create(self, backend: str, make: Callable[[str], Awaitable[str]], parent: "FarSandbox | None") -> None:
        """`make` makes the container of that name, and returns its machine's. A fork has its `parent`'s layers."""
        pool, spec, mounts = self._pool, self._spec, in_order(self._spec.mounts)
        pool.records.claim(spec.name, Record(spec.owner, self.container))
        try:
            self.machine = await make(self.container)
            try:
                self._session = await pool.connect(self.container, spec.sockets)
            except Lost as error:
                raise ProviderError(f"{error}. The image must have sh, sleep, and python3 3.11 or newer") from None
            self._mounts = parent._mounts if parent else [await self._send(self._session, each) for each in mounts]
            self.authority = authority_of(spec, backend, self.machine, await self._start(self._session))
            returns: list[Return] = []
            for number, mount in enumerate(mounts):
                if landing := landing_of(mount, mounts):
                    inherited = [Return(self._mounts[number]["layers"][0], landing)] if parent else []
                    returns += [*inherited, Return(number, landing)]
            pool.records.write(spec.name, Record(spec.owner, self.container, tuple(returns)))
        except BaseException:
            with contextlib.suppress(ProviderError):
                await self.hand_back()
            raise

    async def _send(self, session: Session, mount: Mount) -> dict[str, Any]:
        sources = [mount.source] if isinstance(mount, Bind) else [mount.upper, mount.lower]
        layers = []
        for source in sources:
            is_upper = not isinstance(mount, Bind) and source == mount.upper
            tree = await asyncio.to_thread(trees.scan, source, self._pool.digests, is_upper=is_upper)
            try:
                await session.send(tree)
            except ProviderError as error:
                raise ProviderError(f"cannot send {source}: {error}") from error
            layers.append(tree.digest)
        is_file = not sources[0].is_dir()
        return {
            "target": mount.target.as_posix(),
            "layers": layers,
            "writable": not isinstance(mount, Bind) or mount.writable,
            "is_file": is_file,
            "mode": 0o755 if is_file else stat.S_IMODE(sources[0].stat().st_mode),
        }

    async def _start(self, session: Session) -> dict[str, Any]:
        spec = self._spec
        plan = {
            "mounts": self._mounts,
            "workdir": spec.workdir.as_posix(),
            "env": dict(spec.env),
            "ports": list(spec.sockets),
            "memory": spec.limits.memory,
            "processes": spec.limits.processes,
            "seccomp": bpf_program().hex(),
        }
        (channel,) = session.open("start", plan=plan)
        facts = await session.hear(channel)

        async def live() -> None:
            await self._outcome(session, channel)

        self._life = asyncio.create_task(live())
        return facts

    async def _outcome(self, session: Session, channel: Channel) -> int:
        """Waits for the end of a program or of the sandbox, and notes the reason if it was not asked for."""
        try:
            ended = await session.hear(channel)
        except ProviderError as error:
            if session is self._session:
                self._breach = self._breach or f"lost its machine, {self.machine}: {error}"
            return KILLED
        self._breach = self._breach or breach_of(self._spec.limits, ended.get("passed"))
        return status if isinstance(status := ended.get("status"), int) else KILLED

    @property
    def breach(self) -> str | None:
        return self._breach

    @contextlib.asynccontextmanager
    async def _running(self, doing: str) -> AsyncIterator[Session]:
        if not self._session or not self._life or self._life.done() or self._removal or self._breach:
            raise ProviderError(f"the sandbox {self._spec.name} {self._breach or 'is not running'}. Start another.")
        try:
            yield self._session
        except (ProviderError, OSError) as error:
            raise ProviderError(f"cannot {doing} in the sandbox on {self.machine}: {error}") from error

    async def _run(self, argv: Sequence[str], env: Mapping[str, str] | None, size: tuple[int, int] | None) -> Program:
        check_argv(argv)
        check_env(env or {})
        async with self._running(f"start {argv[0]}") as session:
            channels = session.open("exec", 2 if size else 3, argv=list(argv), env=dict(env or {}), size=size)
            started = await session.hear(channels[0])
            return Program(started.get("pid", 0), channels, self._outcome(session, channels[0]))

    async def exec(self, argv: Sequence[str], env: Mapping[str, str] | None = None) -> asyncio.subprocess.Process:
        return await self._run(argv, env, None)

    async def terminal(self, argv: Sequence[str], env: Mapping[str, str] | None = None) -> int:
        from fanlane_providers.remote import terminal

        return await terminal.relay(await self._run(argv, env, terminal.size()))

    async def stop(self) -> None:
        if session := self._session:
            with contextlib.suppress(Lost):
                await session.ask("stop")
            self._session = None
            await session.close()

    async def start(self) -> None:
        if self._removal:
            raise ProviderError(f"the sandbox {self._spec.name} has been removed. Start another.")
        if not self._session:
            await self._pool.backend.wake(self.container)
            self._session, self._breach = await self._pool.connect(self.container, self._spec.sockets), None
            await self._start(self._session)

    async def copy_in(self, source: Path, target: Path) -> None:
        async with self._running(f"write {target}"):
            with source.open("rb") as file:
                mode = "755" if os.fstat(file.fileno()).st_mode & stat.S_IXUSR else "644"
                program = await self.exec(["sh", "-c", _COPY_IN, "sh", target.as_posix(), mode])
                assert program.stdin
                with contextlib.closing(program.stdin), contextlib.suppress(ConnectionError):
                    while data := file.read(PIECE):
                        program.stdin.write(data)
                        await program.stdin.drain()
            await _succeeds(program)

    async def copy_out(self, source: Path, target: Path) -> None:
        draft = target.with_name(f".fanlane-{secrets.token_hex(8)}")
        async with self._running(f"read {source}"), contextlib.AsyncExitStack() as stack:
            program = await self.exec(["sh", "-c", _COPY_OUT, "sh", source.as_posix()])
            assert program.stdout
            stack.callback(program.kill)
            stack.callback(draft.unlink, missing_ok=True)
            is_executable = await program.stdout.read(1) == b"0"
            with draft.open("xb") as file:
                while data := await program.stdout.read(PIECE):
                    if file.write(data) and file.tell() > self._pool.room:
                        raise ProviderError("it is too large. Raise the provider's return_mib")
            await _succeeds(program)
            draft.chmod(0o755 if is_executable else 0o644)
            draft.replace(target)

    async def publish(self, port: int) -> int:
        async def carry(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            with contextlib.closing(writer), contextlib.suppress(ProviderError):
                async with self._running("connect") as session:
                    await join(session.open("connect", port=port)[0], reader, writer)

        if not 0 < port < 65536:
            raise ProviderError(f"{port} is not a port. Use 1 to 65535.")
        async with self._running(f"publish port {port}"):
            self._published.append(server := await asyncio.start_server(carry, "127.0.0.1", 0))
            return int(server.sockets[0].getsockname()[1])

    async def metrics(self) -> Metrics:
        async with self._running("measure") as session:
            figures = await session.ask("measure")
            return Metrics(float(figures["cpu_seconds"]), int(figures["memory"]))

    async def hand_back(self) -> None:
        # A caller that is cancelled must not leave half a sandbox.
        self._removal = self._removal or asyncio.create_task(self._end())
        await asyncio.shield(self._removal)

    async def _end(self) -> None:
        for server in self._published:
            server.close()
        session, self._session = self._session, None
        try:
            await bring_home(self._pool, self._spec.name, session)
        except (ProviderError, OSError) as error:
            raise ProviderError("; ".join(filter(None, (self._breach, str(error))))) from error
        finally:
            if session:
                await session.close()


async def _succeeds(program: asyncio.subprocess.Process) -> None:
    assert program.stderr
    if status := await program.wait():
        said = (await program.stderr.read(PIECE)).decode(errors="replace")
        raise ProviderError(printable(said) or f"it ended with status {status}")
