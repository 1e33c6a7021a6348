"""The accepted hunks that refreshes have made part of a run's base. No lane offers them any more."""

import os
from collections.abc import Sequence
from contextlib import suppress

from fanlane.model.hunk import Offer
from fanlane.model.run import Run
from fanlane.review.place import Placed
from fanlane.store.codec import decode, encode
from fanlane.store.store import Store


def earlier_accepts(store: Store, run: Run) -> list[list[Offer]]:
    """For each of `run.facts.earlier`, those that were cut against it. The user may have undone them since."""
    found: list[list[Offer]] = [[] for _ in run.facts.earlier]
    for number, offers in enumerate(found):
        with suppress(FileNotFoundError):
            offers += decode(list[Offer], store.home.absorbed(run.id, number).read_text())
    return found


def save_accepts(store: Store, run: Run, refresh: int, offers: Sequence[Offer]) -> None:
    """Those of a refresh that is under way count once it has made the run's snapshot an earlier one."""
    path = store.home.absorbed(run.id, refresh)
    with (draft := path.with_suffix(".new")).open("w") as file:
        file.write(encode(list[Offer], list(offers)))
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def is_undone(placed: Placed) -> bool:
    """Whether the user has taken an absorbed hunk out again. The next refresh gives it back to its lanes."""
    return placed.state == "pending" and not placed.is_partly_in
