"""Follows what is in the window's files of one run's accepts, for the check of the mix and for unsaved accepts.

It works in a thread, and only once typing and deciding have paused, so it adds nothing to either.
"""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fanlane.lsp.client import Client
from fanlane.lsp.documents import OpenDocument, is_emptied, stamp, unsaved
from fanlane.lsp.mix_check import MixWatch
from fanlane.lsp.tasks import Spawn, Worker
from fanlane.lsp.unsaved import UnsavedAccepts
from fanlane.model.errors import FanlaneError
from fanlane.model.hunk import Offer
from fanlane.model.run import Run
from fanlane.service.context import Context
from fanlane.service.review.mix import Mix, TakenFile, mix_of, paths_of, taken_file, taken_groups
from fanlane.service.review.waiting import waiting_elsewhere
from fanlane.store.unsaved import UnsavedFiles

_PAUSE_SECONDS = 0.4


@dataclass(frozen=True)
class _File:
    offers: Sequence[Offer]
    paths: Sequence[Path]
    basis: object
    taken: TakenFile


@dataclass(frozen=True)
class _Look:
    run: Run
    offers: Sequence[Offer]
    files: Mapping[str, _File]
    mix: Mix
    paths: frozenset[Path]
    elsewhere: UnsavedFiles


class TakenWatch:
    """Its run is the one under review. With none, it is the newest, if this window has reviewed or accepted from it."""

    def __init__(self, client: Client, context: Context, spawn: Spawn, writing: asyncio.Lock) -> None:
        self._client, self._context, self._writing = client, context, writing
        self.mix, self.unsaved = MixWatch(client, context, spawn, self.wake), UnsavedAccepts(client, context)
        self._run: Run | None = None
        self._is_reviewed = self._has_ended = False
        self._look: _Look | None = None
        self._woken, self._stirred, self._worker = asyncio.Event(), 0.0, Worker()

    def besides(self, run: Run) -> dict[str, Any]:
        """The fields of the review's message that are not about hunks."""
        return {"mix": self.mix.phrase(run), "unsaved": self.unsaved.uris(), "notes": self.unsaved.notes(run)}

    def status(self) -> str:
        """For the line that sums up all runs. A review shows the mix by itself."""
        phrase = self.mix.phrase(self._run) if self._run and not self._is_reviewed else None
        return phrase.text if phrase else ""

    def concerns(self, path: Path) -> bool:
        return self.unsaved.holds(path) or (self._look is not None and path in self._look.paths)

    def typed(self, path: Path) -> None:
        self.mix.is_edited |= self._look is not None and path in self._look.paths
        self._stir()

    def wake(self) -> None:
        self._woken.set()

    def _stir(self) -> None:
        self._stirred = time.monotonic()
        self._woken.set()

    def decided(self, run: Run, edited: Collection[Path]) -> None:
        """After this window's own accept or undo. `edited` are the files that such have changed in a buffer."""
        self.unsaved.add(run, edited)
        if not self._is_reviewed or (self._run and self._run.id == run.id):
            self._set(run)

    def follow(self, runs: Mapping[str, Run], reviewed: Run | None) -> None:
        self._has_ended = not reviewed and (self._has_ended or self._is_reviewed)
        self._is_reviewed = reviewed is not None
        # Once there is a newer run, the user has moved on.
        is_latest = self._run is not None and self._run.id == next(iter(runs), None)
        self._set(reviewed or (runs[self._run.id] if self._run and is_latest else None))
        self.wake()

    def _set(self, run: Run | None) -> None:
        before, self._run = self._run, run
        if _stage(before) != _stage(run):
            self._stir()
        self.mix.follow(run)

    async def watch(self, tell: Callable[[], Awaitable[None]]) -> None:
        """`tell` draws what has changed."""
        try:
            while True:
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._woken.wait(), self.mix.seconds_left(self._stirred))
                while (left := self._stirred + _PAUSE_SECONDS - time.monotonic()) > 0 or self._writing.locked():
                    await asyncio.sleep(left if left > 0 else _PAUSE_SECONDS)
                self._woken.clear()
                if self._run:
                    try:
                        await self._update(self._run)
                    except (FanlaneError, OSError):  # The review says what cannot be read.
                        self._look = None
                        self.mix.forget()
                    await tell()
        finally:
            self.mix.forget()

    async def _update(self, run: Run) -> None:
        stirred, documents = self._stirred, self._client.documents.by_path
        look = await self._worker.run(_look_at, self._context, run, documents, self._look)
        self._look = look
        if stirred != self._stirred or self._writing.locked():
            return
        if any(documents.get(path) is not self._client.documents.by_path.get(path) for path in look.paths):
            self._stir()
            return
        files = (each.taken for each in look.files.values())
        self.unsaved.update(run, {run.root / path: each.undone for each in files for path in each.unsaved})
        self.unsaved.hear_of(run, look.elsewhere)
        # With an accept in another window's buffer, this one does not have the whole mix.
        is_whole = not self.unsaved.notes(run)
        await self.mix.update(run, look.mix, has_ended=self._has_ended, is_whole=is_whole)
        if stirred == self._stirred and self.mix.seconds_left(stirred) == 0:
            self.mix.start(unsaved(documents))


def _stage(run: Run | None) -> object:
    return run and (run.id, run.review_revision, run.facts.decisions, run.unneeded)


def _look_at(context: Context, run: Run, documents: Mapping[Path, OpenDocument], before: _Look | None) -> _Look:
    """Places hunks again only in the files that have changed since `before`."""
    before = before if before and before.run.id == run.id else None
    known, is_same = before.files if before else {}, before is not None and _stage(before.run) == _stage(run)
    if before and is_same:
        offers, groups = before.offers, {key: each.offers for key, each in known.items()}
    else:
        offers = (
            context.store.hunks.offers(run.id, known=before.offers if before else ()) if run.facts.decisions else []
        )
        groups = dict(taken_groups(offers))
    files = {}
    for key, group in groups.items():
        file = known.get(key)
        paths = file.paths if file and is_same else [run.root / path for path in paths_of(group)]
        own = {path: documents[path] for path in paths if path in documents}
        basis = [stamp(path) for path in paths], own
        # Editors empty a file before they write it, and an event follows.
        is_being_saved = file and file.basis and any(is_emptied(*each) for each in own.items())
        if file and file.offers == group and is_being_saved:
            file = _File(group, paths, None, file.taken)
        elif not file or (file.offers, file.basis) != (group, basis):
            file = _File(group, paths, basis, taken_file(context, run, group, unsaved(own)))
        files[key] = file
    if before and is_same and all(file is known[key] for key, file in files.items()):
        return _Look(run, offers, files, before.mix, before.paths, waiting_elsewhere(context))
    mix = mix_of(offers, [each.taken for each in files.values()], run.unneeded)
    all_paths = (each.paths for each in files.values())
    return _Look(run, offers, files, mix, frozenset[Path]().union(*all_paths), waiting_elsewhere(context))
