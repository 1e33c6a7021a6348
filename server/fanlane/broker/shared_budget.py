"""A budget that the lanes of several brokers share. It is a folder, since each broker is a process of its own.

It holds the limit, a line for each call that has been paid, and a locked file for each call that is under way. No step
waits for another process, so one that is stopped or killed holds nobody up.
"""

import fcntl
import os
import secrets
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Reservation:
    path: Path
    descriptor: int

    def release(self) -> None:
        with suppress(OSError):  # Without its lock it counts for nothing.
            self.path.unlink()
        os.close(self.descriptor)


class SharedBudget:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def set_limit(self, dollars: float) -> None:
        """In force from the next call on."""
        self._folder.mkdir(exist_ok=True)
        (self._folder / "spent").touch()
        draft = self._folder / f"new-{secrets.token_hex(6)}"
        draft.write_text(repr(dollars))
        draft.replace(self._folder / "limit")

    @property
    def limit(self) -> float:
        return float((self._folder / "limit").read_bytes())

    @property
    def spent(self) -> float:
        return sum(self._charges)

    @property
    def _charges(self) -> list[float]:
        return list(map(float, (self._folder / "spent").read_bytes().split()))

    @property
    def is_spent(self) -> bool:
        return self.spent >= self.limit

    def has_room(self, besides: Reservation | None = None) -> bool:
        """Whether the most that the calls under way could cost leaves some of the budget."""
        # A call is charged before it is released, so in this order none is missed.
        reserved = sum(_held(path) for path in self._folder.glob("call-*") if not besides or path != besides.path)
        return reserved + self.spent < self.limit

    def reserve(self, most: float) -> Reservation | None:
        """`None` if there is no room now. Of two that reserve at once, at least the later sees the other."""
        if not self.has_room():
            return None
        # A lane's first request may only point to a history that the vendor keeps, and so look cheaper than it is.
        most = max([most, *self._charges])
        name = secrets.token_hex(6)
        draft, path = self._folder / f"new-{name}", self._folder / f"call-{name}-{most:.10f}"
        reservation = Reservation(path, os.open(draft, os.O_WRONLY | os.O_CREAT, 0o600))
        is_admitted = False
        try:
            fcntl.flock(reservation.descriptor, fcntl.LOCK_EX)
            draft.rename(path)
            is_admitted = self.has_room(besides=reservation)
        finally:
            if not is_admitted:
                reservation.release()
        return reservation if is_admitted else None

    def charge(self, dollars: float) -> None:
        with (self._folder / "spent").open("a") as file:
            file.write(f"\n{dollars:.10f}")


def _held(path: Path) -> float:
    """What a reservation holds. That of a broker which has died holds nothing."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return float(path.name.rpartition("-")[2])
    return 0.0
