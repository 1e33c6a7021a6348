"""A terminal of the sandbox's own, relayed to this process's streams. The sandbox never holds the user's terminal."""

import asyncio
import contextlib
import fcntl
import os
import select
import signal
import struct
import termios
import tty
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Self

from fanlane_providers.linux import identity
from fanlane_providers.linux.processes import readable

_TIOCGPTN, _TIOCSPTLCK, _TIOCGPTPEER = 0x80045430, 0x40045431, 0x5441
_END_OF_INPUT = b"\x04"
_PIECE = 1 << 16
_MOST_PIECES_AFTER_EXIT = 64


def size() -> tuple[int, int]:
    return termios.tcgetwinsize(0) if os.isatty(0) else (24, 80)


class Relay:
    def __init__(self, master: int, resize: Callable[[tuple[int, int]], None]) -> None:
        """`master` carries the terminal's bytes, and does not block."""
        self._master, self._set_size = master, resize

    async def relay(self, until: Awaitable[object]) -> None:
        loop = asyncio.get_running_loop()
        with contextlib.ExitStack() as stack:
            if os.isatty(0):
                stack.callback(termios.tcsetattr, 0, termios.TCSADRAIN, tty.setraw(0, termios.TCSANOW))
                loop.add_signal_handler(signal.SIGWINCH, self._resize)
                stack.callback(loop.remove_signal_handler, signal.SIGWINCH)
            loop.add_reader(self._master, self._show)
            stack.callback(loop.remove_reader, self._master)
            stack.callback(asyncio.create_task(self._pass_input()).cancel)
            await until
            for _ in range(_MOST_PIECES_AFTER_EXIT):
                if not self._show():
                    break

    def _resize(self) -> None:
        self._set_size(size())

    def _show(self) -> bool:
        try:
            if not (data := os.read(self._master, _PIECE)):
                return False
            while data:
                select.select([], [1], [])
                data = data[os.write(1, data) :]
        except OSError:
            return False
        return True

    async def _pass_input(self) -> None:
        last = b"\n"
        with contextlib.suppress(OSError):
            while data := await _read_input():
                await self._type(data)
                last = data[-1:]
        # The first one only ends an unfinished line.
        await self._type(_END_OF_INPUT * (1 if last == b"\n" else 2))

    async def _type(self, data: bytes) -> None:
        while data:
            try:
                data = data[os.write(self._master, data) :]
            except BlockingIOError:
                await asyncio.sleep(0.01)


class Terminal(Relay):
    """One that the host's kernel makes for a sandbox."""

    def __init__(self, init: int) -> None:
        master = os.open(f"/proc/{init}/root/dev/pts/ptmx", os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
        super().__init__(master, partial(termios.tcsetwinsize, master))
        fcntl.ioctl(self._master, _TIOCSPTLCK, bytes(4))
        self.path = f"/dev/pts/{struct.unpack('I', fcntl.ioctl(self._master, _TIOCGPTN, bytes(4)))[0]}"
        # Held open, or the master would report an error until the program has opened its side.
        self.peer = fcntl.ioctl(self._master, _TIOCGPTPEER, os.O_RDWR | os.O_NOCTTY | os.O_CLOEXEC)
        identity.lend(self.peer)
        self._resize()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self.peer)
        os.close(self._master)


async def _read_input() -> bytes:
    try:
        await readable(0)
    # A file cannot be waited for, and is always ready.
    except PermissionError:
        await asyncio.sleep(0)
    return os.read(0, _PIECE)
