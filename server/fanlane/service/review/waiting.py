"""Accepts that wait unsaved in another window. The files do not have them yet, so their hunks look open from here."""

from pathlib import Path

from fanlane.model.errors import FanlaneError
from fanlane.model.text import first_paths, shown_path
from fanlane.service.context import Context
from fanlane.service.review.intents import Writing
from fanlane.store.unsaved import UnsavedFiles, others_records


def waiting_elsewhere(context: Context) -> UnsavedFiles:
    """Of every project. The caller's own window is not among them."""
    return others_records(context.home)


def notes_on(waiting: UnsavedFiles, root: Path) -> list[str]:
    paths = sorted(str(path.relative_to(root)) for path in waiting if path.is_relative_to(root))
    return [f"An accept waits unsaved in another window, in {first_paths(paths)}. Save it there."] if paths else []


def waiting_notes(context: Context, root: Path) -> list[str]:
    return notes_on(waiting_elsewhere(context), root)


def check_not_waiting(context: Context, writing: Writing) -> None:
    """A second accept would be logged twice, and would change the file beneath the other window's buffer."""
    again = [each for each in writing.chosen if each.offer.accepted is not None]
    waiting = waiting_elsewhere(context) if again else {}
    for each in again:
        if (undone := waiting.get(writing.root / each.path)) is not None and each.id not in undone:
            raise FanlaneError(
                f"Nothing was written: hunk {each.id} has been accepted in another window, where "
                f"{shown_path(each.path)} is not saved yet. Save it there, or undo the accept there."
            )
