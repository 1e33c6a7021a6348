"""How a long step tells of itself, and is cancelled."""

from collections.abc import Callable

from fanlane.model.errors import FanlaneError

type Report = Callable[[str, float | None], None]
"""Takes what is going on and, if known, the share that is done. It raises `Cancelled`, so a step calls it often."""


class Cancelled(FanlaneError):
    pass
