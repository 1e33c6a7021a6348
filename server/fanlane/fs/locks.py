"""File locks. A wait has a time limit and tells the user, since the holder may have been stopped with Ctrl-Z."""

import fcntl
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fanlane.fs.folder import Folder
from fanlane.model.errors import FanlaneError
from fanlane.model.text import duration

_LONGEST_COPY_SECONDS = 900

QUIET_SECONDS, LONGEST_WAIT_SECONDS = 3, 60
_LONGEST_PAUSE = 0.05


def take_lock(descriptor: int, doing: str, *, shared: bool = False, seconds: float = LONGEST_WAIT_SECONDS) -> None:
    """`doing` is what a holder does, such as "writing to this project"."""
    started, has_spoken = time.monotonic(), False
    while True:
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
            return
        waited = time.monotonic() - started
        if waited > seconds:
            raise held_too_long(doing, seconds)
        if waited > QUIET_SECONDS and not has_spoken:
            say_waiting(doing)
            has_spoken = True
        time.sleep(min(0.001 + waited / 10, _LONGEST_PAUSE))


def say_waiting(doing: str) -> None:
    """Both front ends show the logger's warnings."""
    logging.getLogger(__name__).warning("Waiting for another command, which is %s.", doing)


def held_too_long(doing: str, seconds: float = LONGEST_WAIT_SECONDS) -> FanlaneError:
    return FanlaneError(
        f"Another command has been {doing} for more than {duration(seconds)}. "
        "If it has been stopped, continue it or end it. Then try again."
    )


@contextmanager
def locked(folder: Path, *, shared: bool = False) -> Iterator[None]:
    with Folder.at(folder) as held:
        take_lock(held.descriptor, "copying or removing files", shared=shared, seconds=_LONGEST_COPY_SECONDS)
        yield
