"""Relays a terminal of the sandbox's own to this process's streams. The sandbox never holds the user's terminal."""

import asyncio
import contextlib
import os
import select
import signal
import termios
import tty
from collections.abc import Awaitable, Callable

from fanlane_providers.common.forwarding import readable
from fanlane_providers.guest.wire import PIECE

_END_OF_INPUT = b"\x04"
_MOST_PIECES_AFTER_EXIT = 64


def size() -> tuple[int, int]:
    return termios.tcgetwinsize(0) if os.isatty(0) else (24, 80)


async def relay(master: int, resize: Callable[[tuple[int, int]], None], until: Awaitable[object]) -> None:
    """`master` carries the terminal's bytes, and does not block."""
    loop = asyncio.get_running_loop()
    with contextlib.ExitStack() as stack:
        if os.isatty(0):
            stack.callback(termios.tcsetattr, 0, termios.TCSADRAIN, tty.setraw(0, termios.TCSANOW))
            loop.add_signal_handler(signal.SIGWINCH, lambda: resize(size()))
            stack.callback(loop.remove_signal_handler, signal.SIGWINCH)
        loop.add_reader(master, _show, master)
        stack.callback(loop.remove_reader, master)
        stack.callback(asyncio.create_task(_pass_input(master)).cancel)
        await until
        for _ in range(_MOST_PIECES_AFTER_EXIT):
            if not _show(master):
                break


def _show(master: int) -> bool:
    """Returns whether there was output."""
    try:
        if not (data := os.read(master, PIECE)):
            asyncio.get_running_loop().remove_reader(master)
            return False
        while data:
            select.select([], [1], [])
            data = data[os.write(1, data) :]
    except OSError:
        return False
    return True


async def _pass_input(master: int) -> None:
    last = b"\n"
    with contextlib.suppress(OSError):
        while data := await _read_input():
            await _type(master, data)
            last = data[-1:]
    with contextlib.suppress(OSError):
        # The first one only ends an unfinished line.
        await _type(master, _END_OF_INPUT * (1 if last == b"\n" else 2))


async def _type(master: int, data: bytes) -> None:
    while data:
        try:
            data = data[os.write(master, data) :]
        except BlockingIOError:
            await asyncio.sleep(0.01)


async def _read_input() -> bytes:
    try:
        await readable(0)
    # A file cannot be waited for, and is always ready.
    except OSError:
        await asyncio.sleep(0)
    return os.read(0, PIECE)
