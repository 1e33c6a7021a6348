"""Relays this process's streams to a program that has a terminal on the far side."""

import asyncio
import contextlib
import os
import select
import signal
import termios
import tty

from fanlane_providers.remote.far.wire import PIECE
from fanlane_providers.remote.program import Program

_END_OF_INPUT = b"\x04"
_LAST_WORDS_SECONDS = 0.5


def size() -> tuple[int, int]:
    return termios.tcgetwinsize(0) if os.isatty(0) else (24, 80)


async def relay(program: Program) -> int:
    loop = asyncio.get_running_loop()
    with contextlib.ExitStack() as stack:
        if os.isatty(0):
            stack.callback(termios.tcsetattr, 0, termios.TCSADRAIN, tty.setraw(0, termios.TCSANOW))
            loop.add_signal_handler(signal.SIGWINCH, lambda: program.resize(size()))
            stack.callback(loop.remove_signal_handler, signal.SIGWINCH)
        showing = asyncio.create_task(_show(program))
        stack.callback(showing.cancel)
        stack.callback(asyncio.create_task(_type(program)).cancel)
        status = await program.wait()
        await asyncio.wait([showing], timeout=_LAST_WORDS_SECONDS)
        return status


async def _show(program: Program) -> None:
    assert program.stdout
    while data := await program.stdout.read(PIECE):
        with contextlib.suppress(OSError):
            while data:
                select.select([], [1], [])
                data = data[os.write(1, data) :]


async def _type(program: Program) -> None:
    assert program.stdin
    last = b"\n"
    with contextlib.suppress(OSError):
        while data := await _read_input():
            program.stdin.write(data)
            last = data[-1:]
            await program.stdin.drain()
    # The first one only ends an unfinished line.
    program.stdin.write(_END_OF_INPUT * (1 if last == b"\n" else 2))


async def _read_input() -> bytes:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    try:
        loop.add_reader(0, ready.set)
    # A file cannot be waited for, and is always ready.
    except OSError:
        await asyncio.sleep(0)
    else:
        try:
            await ready.wait()
        finally:
            loop.remove_reader(0)
    return os.read(0, PIECE)
