"""The accepted hunks that refreshes have made part of a run's base. No lane offers them any more."""

import os
from collections.abc import Sequence
from contextlib import suppress

from fanlane.model.hunk import Offer
from fanlane.model.run import Run
from fanlane.store.codec import decode, encode
from fanlane.store.store import Store


def earlier_accepts(store: Store, run: Run) -> list[list[Offer]]:
    """For each of `run.facts.earlier`, those that were cut against it. The user may have undone them since."""
    found: list[list[Offer]] = [[] for _ in run.facts.earlier]
    for number, offers in enumerate(found):
        with suppress(FileNotFoundError):
            offers += decode(list[Offer], store.home.absorbed(run.id, number).read_text())
    return found


def save_accepts(store: Store, run: Run, offers: Sequence[Offer]) -> None:
    """They count once the run's present snapshot has become an earlier one."""
    with store.home.absorbed(run.id, len(run.facts.earlier)).open("w") as file:
        file.write(encode(list[Offer], list(offers)))
        file.flush()
        os.fsync(file.fileno())
