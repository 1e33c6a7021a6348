"""A window's review: what the user chose, its current state, and what the editor is told when that changes."""

import asyncio
import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from lsprotocol import types

from fanlane.lsp.client import Abilities, Client
from fanlane.lsp.failures import failure_diagnostics
from fanlane.lsp.hunk_changes import first_few, splices
from fanlane.lsp.hunk_offers import diagnostics
from fanlane.lsp.lacks import Lacks
from fanlane.lsp.review_state import ReviewState, WindowView, next_state
from fanlane.lsp.reviewed_file import FileUnderReview
from fanlane.lsp.tasks import Worker
from fanlane.model.run import Run
from fanlane.model.text import counted, shown_path
from fanlane.protocol import wire
from fanlane.service.context import Context
from fanlane.views import words
from fanlane.views.actions import last_steps


class _Choice(NamedTuple):
    run: str
    lane: str | None
    alternatives: bool = False


@dataclass(frozen=True)
class _FileNews:
    """What to tell the editor of one file whose hunks have changed."""

    path: Path
    uri: str
    message: wire.FileHunks | wire.HunkChanges | None
    """For a plugin."""
    diagnostics: list[types.Diagnostic] | None
    """For a client that does not draw hunks itself."""
    is_retyped: bool
    has_moved: bool


class Review:
    def __init__(self, client: Client, context: Context) -> None:
        self._client, self._context, self._lock = client, context, asyncio.Lock()
        self.state, self._worker = ReviewState(), Worker()
        self.besides: Callable[[Run], Mapping[str, Any]] = lambda run: {}
        """Gives the fields `mix`, `unsaved` and `notes` of a plugin's message. It does no I/O."""
        self._wanted: _Choice | None = None
        self._restored = False
        self._told: wire.ReviewState | None = None
        self._failing: set[Path] = set()
        self._unsent: dict[Path, int] = {}

    async def choose(self, run: Run, lane: str | None, *, alternatives: bool = False) -> None:
        """The choice outlives a reload."""
        choice = _Choice(run.id, lane, alternatives)
        await self._remember(run, json.dumps(choice))
        self._wanted, self._restored = choice, True

    async def stop(self) -> None:
        if self.state.run:
            await self._remember(self.state.run, None)
        self._wanted, self._restored = None, True

    async def _remember(self, run: Run, choice: str | None) -> None:
        await asyncio.to_thread(self._context.store.remember, run.root, "under-review", choice)

    async def refresh(self, runs: Mapping[str, Run], paths: Collection[Path] | None = None) -> None:
        """Without `paths`, every file under review is looked at."""
        async with self._lock:
            if not self._restored and runs:
                recalled = await self._worker.run(_recall, self._context, runs)
                self._wanted, self._restored = self._wanted if self._restored else recalled, True
            wanted = self._wanted or _Choice("", None)
            run = runs.get(wanted.run)
            lane = wanted.lane if run and any(each.id == wanted.lane for each in run.lanes) else None
            client, before, news = self._client, self.state, list[_FileNews]()
            if run or before.run:
                alternatives = wanted.alternatives and lane is not None
                view = WindowView(run, lane, alternatives, client.documents.by_path, client.folder_uris)
                self.state, news = await self._worker.run(_advance, self._context, client.can, before, view, paths)
            if run is not before.run or lane != before.lane:
                self._show_failures()
            self._diagnose(news)
            self._show_lacks(before.lacks)
            if client.can.plugin:
                self._tell_plugin(news)

    def tell(self) -> None:
        """For when what `besides` gives may have changed."""
        if self._client.can.plugin and self._told:
            self._tell_plugin([])

    def _show_lacks(self, before: Lacks) -> None:
        now = self.state.lacks
        for path in {each.path for each in (*before.found, *now.found)} if now is not before else ():
            found = [each.diagnostic(self._client.can) for each in now.found if each.path == path]
            self._client.diagnose(path, "needs", found)

    def _diagnose(self, news: Sequence[_FileNews]) -> None:
        for each in news:
            if each.diagnostics is not None:
                self._client.diagnose(each.path, "hunks", each.diagnostics, again=not each.is_retyped, uri=each.uri)
        if not self._client.can.plugin and any(each.has_moved for each in news):
            self._client.refresh_lenses()

    def _tell_plugin(self, news: Sequence[_FileNews]) -> None:
        messages = [each.message for each in news if each.message]
        self._unsent |= {each.path: each.message.more for each in news if isinstance(each.message, wire.FileHunks)}
        told = self._message()
        if told == self._told and len(messages) == 1 and isinstance(messages[0], wire.HunkChanges):
            self._client.notify(messages[0].model_copy(update={"is_alone": True}))
        elif told != self._told or messages:
            self._told = told
            for message in (*messages, told):
                self._client.notify(message)

    def _message(self) -> wire.ReviewState:
        state, run, files = self.state, self.state.run, self.state.files.values()
        if run is None:
            return wire.ReviewState(run=None, lane=None, files=[], open=0, summary="")
        return wire.ReviewState(
            run=run.id,
            lane=state.lane,
            files=[file.uri for file in files],
            open=sum(len(file.shown) for file in files),
            summary=self.summary(),
            total=state.viewpoint.total,
            alternatives=state.viewpoint.alternatives,
            headline=state.heading.headline,
            about=state.heading.about,
            lacks=state.lacks.messages,
            last_steps=list(last_steps(run, state.tallies, None if state.viewpoint.shows_all else state.lane)),
            **self.besides(run),
        )

    def summary(self) -> str:
        run, lane, files = self.state.run, self.state.lane, self.state.files
        if run is None:
            return ""
        count = sum(len(file.shown) for file in files.values())
        whose = f"lane {lane} of run {run.id}" if lane else f"run {run.id}"
        whose += " and its alternatives" * self.state.viewpoint.alternatives
        left = f"{counted(count, 'open hunk')} in {counted(len(files), 'file')}" if count else "no open hunks"
        if unsent := sum(self._unsent.values()):
            left += f", of which {unsent:,} will be shown as others are decided"
        return f"Reviewing {whose}: {left}. {words.mix(replace(run, tallies=self.state.tallies))}".rstrip()

    def _show_failures(self) -> None:
        found = failure_diagnostics(self.state.run, self.state.lane) if self.state.run else {}
        for path in self._failing | found.keys():
            self._client.diagnose(path, "tests", found.get(path, []))
        self._failing = set(found)


def reviewed_last(context: Context, projects: Iterable[Path]) -> list[_Choice]:
    """What was under review in each of these projects when its window closed."""
    texts = (context.store.recall(root, "under-review") for root in projects)
    return [_Choice(*json.loads(text)) for text in texts if text]


def _recall(context: Context, runs: Mapping[str, Run]) -> _Choice | None:
    return next(iter(reviewed_last(context, dict.fromkeys(run.root for run in runs.values()))), None)


def _advance(
    context: Context, can: Abilities, before: ReviewState, view: WindowView, paths: Collection[Path] | None
) -> tuple[ReviewState, list[_FileNews]]:
    now, placed = next_state(context, before, view, paths)
    versions = ((path, before.file(path), now.file(path)) for path in placed)
    # A diagnostic on the last line depends on how many there are.
    return now, [
        _news(can, path, old, new)
        for path, old, new in versions
        if old != new or (old and new and old.lines != new.lines)
    ]


def _news(can: Abilities, path: Path, before: FileUnderReview | None, file: FileUnderReview | None) -> _FileNews:
    latest = file or before
    assert latest
    message = _message(can, latest, before, file) if can.plugin else None
    if can.hunk_changes:
        return _FileNews(path, latest.uri, message, None, is_retyped=False, has_moved=True)
    is_retyped = bool(file and before and file.is_retyped(before))
    has_moved = not (is_retyped and file and before and file.hunks == before.hunks)
    return _FileNews(path, latest.uri, message, diagnostics(file, can), is_retyped, has_moved)


def _message(
    can: Abilities, latest: FileUnderReview, before: FileUnderReview | None, file: FileUnderReview | None
) -> wire.FileHunks | wire.HunkChanges:
    about: dict[str, Any] = {"run": latest.run, "uri": latest.uri, "exists": latest.exists}
    about |= {"path": shown_path(latest.shown[0].look.path), "version": file.version if file else None}
    if can.hunk_changes:
        # A file that is opened through a link gets another URI, under which the plugin has nothing.
        had = before.shown if before and before.uri == latest.uri else []
        return wire.HunkChanges(**about, splices=splices(had, file.shown if file else []), is_alone=False)
    hunks = file.hunks if file else []
    sent = first_few(hunks)
    return wire.FileHunks(**about, hunks=sent, more=len(hunks) - len(sent))
