"""Touches a lock's file while its holder works, so that whoever waits can tell when it has been stopped."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fanlane.runner.liveness.lease import HEARTBEAT_SECONDS


@contextmanager
def heartbeat(file: Path) -> Iterator[None]:
    async def beat() -> None:
        while True:
            with suppress(OSError):
                os.utime(file)
            await asyncio.sleep(HEARTBEAT_SECONDS)

    beating = asyncio.create_task(beat())
    try:
        yield
    finally:
        beating.cancel()
