"""The course of an accept or an undo: plan it, write it to buffers and disk, and log it, all under one lock."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Protocol

from fanlane.model.errors import FanlaneError
from fanlane.model.files import Change
from fanlane.service.confirming import GoAhead
from fanlane.service.context import Context
from fanlane.service.review.copies import save_copies
from fanlane.service.review.intents import UndoContents, Writing, carry_out, exclusively
from fanlane.service.review.waiting import check_not_waiting
from fanlane.service.review.working_copy import NO_BUFFERS, Buffers

_TRIES = 3

type Announce = Callable[[Collection[str]], None]


@dataclass(frozen=True)
class Edited:
    paths: Collection[str] = ()
    is_complete: bool = True
    """False if a keystroke got in first. The plan is then out of date for the other files."""


class Editor(Protocol):
    """The buffers of whoever is asking. Each method blocks."""

    def buffers(self) -> Buffers:
        """The unsaved files. The next `edit` is of these versions."""

    def edit(self, writing: Writing, announce: Announce) -> Edited:
        """Makes those changes that belong in a buffer, and first announces their paths. The rest go to disk."""

    def take_out(self) -> None:
        """Reverses every `edit` so far."""


class _NoEditor:
    def buffers(self) -> Buffers:
        return NO_BUFFERS

    def edit(self, writing: Writing, announce: Announce) -> Edited:
        return Edited()

    def take_out(self) -> None:
        pass


NO_EDITOR: Editor = _NoEditor()

type Plan = Callable[[Buffers, Collection[str]], Writing]
"""It also gets the paths that an earlier try has put in the buffers already."""


def apply(context: Context, root: Path, plan: Plan, go: GoAhead, editor: Editor, *, dry_run: bool) -> Writing:
    """All or nothing. No other window or command sees the buffers changed and the log not."""
    with exclusively(context, root), UndoContents(context, root) as contents:
        first = writing = plan(editor.buffers(), ())
        go.check(first.fingerprint)
        check_not_waiting(context, first)
        first.check_obstacles()
        if dry_run:
            return first
        in_buffers: dict[str, Change] = {}
        try:
            for _ in range(_TRIES):
                save_copies(context, writing)
                edited = editor.edit(writing, partial(contents.store, writing))
                in_buffers |= {each.path: each for each in writing.changes if each.path in edited.paths}
                if edited.is_complete:
                    contents.wait()
                    return _finish(context, first, writing, in_buffers)
                writing = plan(editor.buffers(), in_buffers.keys())
                writing.check_obstacles()
            raise FanlaneError("The editor kept refusing the edit, as it does while you type. Try again.")
        except (FanlaneError, OSError):
            editor.take_out()
            raise


def _finish(context: Context, first: Writing, last: Writing, in_buffers: dict[str, Change]) -> Writing:
    if in_buffers and first is not last:
        # What earlier tries put in belongs to the same accept.
        on_disk = (change for change in last.changes if change.path not in in_buffers)
        last = replace(last, changes=(*on_disk, *in_buffers.values()))
        if last.undoes is None:
            taken = tuple(dict.fromkeys(first.accept.taken + last.accept.taken))
            last = replace(last, accept=replace(first.accept, changes=last.changes, taken=taken))
    carry_out(context, last, in_buffers.keys())
    return last
