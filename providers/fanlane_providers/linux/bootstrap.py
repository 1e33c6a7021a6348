"""Starts a program in a sandbox through the sandbox's own sh.

A backend only has to run `BOOTSTRAP` inside with descriptors 3 to 6: three streams and a channel. The shell greets
over the channel, which makes the kernel tell its pid on the host, then reads from it a script with the environment
and the command. So neither is ever on a command line or on disk, and no relay stands in the program's streams.
"""

import asyncio
import os
import shlex
import socket
import struct
from collections.abc import Mapping, Sequence
from pathlib import Path

from fanlane_providers.common.forwarding import readable
from fanlane_providers.linux.processes import Child, Handle

BOOTSTRAP = ("/bin/sh", "-c", "echo >&6; exec /bin/sh <&6 >&4 2>&5 4>&- 5>&- 6>&-")
_CREDENTIALS = struct.Struct("iII")


def channel() -> tuple[socket.socket, socket.socket]:
    """Our end, and the sandbox's."""
    ours, theirs = socket.socketpair()
    ours.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
    ours.setblocking(False)
    return ours, theirs


async def greeter(ours: socket.socket, launcher: Child) -> Handle | None:
    """The process that writes to the channel, or None if the launcher fails first."""

    async def failure() -> None:
        if await launcher.succeeds():
            await asyncio.Future()

    # A backend's other processes may keep the channel open after a failure.
    waits = [asyncio.create_task(readable(ours.fileno())), asyncio.create_task(failure())]
    try:
        await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for each in waits:
            each.cancel()
        await asyncio.wait(waits)
    try:
        greeting, details, _, _ = ours.recvmsg(1, socket.CMSG_SPACE(_CREDENTIALS.size))
        return Handle(_CREDENTIALS.unpack(details[0][2])[0]) if greeting else None
    except (BlockingIOError, ConnectionError, ProcessLookupError):
        return None


def shell_script(
    argv: Sequence[str], env: Mapping[str, str], workdir: Path, most_processes: int | None, terminal: str | None
) -> bytes:
    lines = [f"cd {shlex.quote(str(workdir))} || exit 126", "umask 022", "unset OLDPWD HOME HOSTNAME TERM container"]
    # If the machine runs out of memory, the kernel should end this before the user's own programs.
    lines.append("echo 500 2>/dev/null >/proc/self/oom_score_adj")
    if most_processes:
        # dash calls it -p.
        lines.append(f"ulimit -u {most_processes} 2>/dev/null || ulimit -p {most_processes} 2>/dev/null")
    # `command` keeps a variable that this shell holds read-only from ending it.
    lines += [f"command export {name}={shlex.quote(value)}" for name, value in env.items()]
    # The shell leads a session, so a terminal that it opens becomes the controlling one.
    streams = f"<>{terminal} >&0 2>&0" if terminal else "<&3"
    lines.append(f"exec {shlex.join(argv)} {streams} 3<&-")
    # In braces, a script that was cut short does nothing.
    return os.fsencode("{ " + "\n".join(lines) + "\n}\n")
