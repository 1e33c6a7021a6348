"""Runs commands on another machine through the system's ssh, which must already know the machine's key."""

import asyncio
import contextlib
import os
import re
import shlex
import socket
from collections.abc import Sequence
from subprocess import DEVNULL, PIPE
from typing import IO

from fanlane_providers.api import Options, ProviderError
from fanlane_providers.common.program import tail
from fanlane_providers.common.text import last_line, printable
from fanlane_providers.remote.backend import Stream

OPTIONS: dict[str, type] = {"host": str, "port": int, "identity": str, "known_hosts": str, "ssh_config": str}
# On the command line, these win over any configuration. A shared connection may have been made without them.
_SETTINGS = (
    *("StrictHostKeyChecking=yes", "NoHostAuthenticationForLocalhost=no", "BatchMode=yes", "ControlPath=none"),
    *("ForwardAgent=no", "ForwardX11=no", "ClearAllForwardings=yes", "Tunnel=no", "GSSAPIDelegateCredentials=no"),
    *("RemoteCommand=none", "LogLevel=ERROR", "ServerAliveCountMax=2"),
)
_OWN_FAILURE = 255


class Ssh:
    def __init__(self, options: Options, patience: int) -> None:
        self.host, port = str(options.get("host", "")), options.get("port")
        if self.host and not re.fullmatch(r"\w[\w.@:%+-]*", self.host):
            raise ProviderError(f"{self.host!r} cannot name a machine. Give a host as ssh takes it: user@name.")
        if isinstance(port, int) and not 0 < port < 65536:
            raise ProviderError(f"{port} is not a port. Use 1 to 65535.")
        self.address = f"{self.host} (port {port})" if self.host and port else self.host
        self._way = ["-p", str(port)] if port else []
        if "ssh_config" in options:
            self._way += ["-F", _path(options, "ssh_config")]
        if "identity" in options:
            self._way += [f"-oIdentityFile={_quoted(_path(options, 'identity'))}", "-oIdentitiesOnly=yes"]
        if "known_hosts" in options:
            self._way.append(f"-oUserKnownHostsFile={_quoted(_path(options, 'known_hosts'))}")
        self._settings = [*_SETTINGS, f"ConnectTimeout={patience}", f"ServerAliveInterval={patience}"]
        self._longest = 10 * patience
        # sshd drops connections at random while ten have not yet logged in.
        self._logins = asyncio.Semaphore(6)

    async def run(self, argv: Sequence[str], stdin: IO[bytes] | None = None) -> tuple[int, str, str]:
        """Its status, output and last line of errors. Raises ProviderError if ssh itself fails."""
        async with self._logins:
            process = await self._start(argv, stdin or DEVNULL, PIPE)
            assert process.stdout and process.stderr
            try:
                # ssh notices only a silent machine, not a program that hangs on it. An image takes as long as it does.
                async with asyncio.timeout(None if stdin else self._longest):
                    output, errors = await asyncio.gather(tail(process.stdout), tail(process.stderr))
                    status = await process.wait()
            except TimeoutError:
                raise ProviderError(
                    f"`{' '.join(argv[:2])}` did not end on {self.address} in {self._longest} s. "
                    "Look at that machine, or raise the provider's patience."
                ) from None
            finally:
                await _end(process)
        if status == _OWN_FAILURE:
            raise ProviderError(self._explain(errors))
        return status, output.decode(errors="replace"), last_line(errors)

    async def open(self, argv: Sequence[str]) -> Stream:
        async with self._logins, contextlib.AsyncExitStack() as failure:
            ours, theirs = socket.socketpair()
            failure.enter_context(ours).setblocking(False)
            with theirs:
                command = ["sh", "-c", 'echo; exec "$@"', "sh", *argv]
                process = await self._start(command, theirs.fileno(), theirs.fileno())
            assert process.stderr
            errors = asyncio.create_task(tail(process.stderr))

            async def close() -> str:
                ours.close()
                await asyncio.wait([errors], timeout=1)
                await _end(process)
                return last_line(errors.result()) if errors.done() else ""

            failure.push_async_callback(close)
            # The first byte shows that the login is over.
            if not await asyncio.get_running_loop().sock_recv(ours, 1):
                raise ProviderError(self._explain(await errors))
            failure.pop_all()
        return Stream(ours, close)

    async def _start(self, argv: Sequence[str], stdin: int | IO[bytes], stdout: int) -> asyncio.subprocess.Process:
        settings = (f"-o{each}" for each in self._settings)
        command = ["ssh", "-T", *settings, *self._way, "--", self.host, shlex.join(argv)]
        try:
            # In a session of its own, so that Ctrl-C leaves it to bring the changes back.
            return await asyncio.create_subprocess_exec(
                *command, stdin=stdin, stdout=stdout, stderr=PIPE, start_new_session=True
            )
        except OSError as error:
            raise ProviderError(f"cannot run ssh: {error.strerror}. Install OpenSSH's client.") from None

    def _explain(self, errors: bytes) -> str:
        said, by_hand = errors.decode(errors="replace"), shlex.join(["ssh", *self._way, self.host, "true"])
        if "HOST IDENTIFICATION HAS CHANGED" in said:
            place = re.search(r"Offending \S+ key in (.*):(\d+)", said)
            old = f"line {place[2]} of {printable(place[1])}" if place else "its line in known_hosts"
            return (
                f"the host key of {self.address} has changed, so another machine may be posing as it. "
                f"If its owner confirms the change, remove {old}, then run: {by_hand}"
            )
        if "Host key verification failed" in said:
            return f"the host key of {self.address} is not known. Compare and accept it by running: {by_hand}"
        if "Permission denied" in said:
            return (
                f"{self.address} refused the login ({last_line(errors)}). "
                "Add your key to its authorized_keys, and load a key that has a passphrase with ssh-add."
            )
        return f"cannot reach {self.address} ({last_line(errors) or 'ssh failed'}). Check that this works: {by_hand}"


def _path(options: Options, name: str) -> str:
    path = os.path.expanduser(str(options[name]))
    if not os.path.isabs(path) or not path.isprintable() or "${" in path:
        raise ProviderError(f"the option {name} is {path!r}. Give a plain path that starts with / or ~.")
    return path


def _quoted(path: str) -> str:
    """ssh splits these values at spaces, and expands its own tokens in them."""
    return '"{}"'.format(path.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%"))


async def _end(process: asyncio.subprocess.Process) -> None:
    if process.returncode is None:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
    # Its streams may be held by a proxy of its own, or be full.
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(process.wait(), 1)
