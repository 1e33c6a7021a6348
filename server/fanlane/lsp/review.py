"""The hunks under review in this window, placed again whenever a file or a decision changes."""

import asyncio
import contextlib
import json
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fanlane.lsp.client import Client
from fanlane.lsp.documents import OpenDocument, is_emptied, stamp, unsaved
from fanlane.lsp.failures import failure_diagnostics
from fanlane.lsp.hunk_changes import first_few, splices
from fanlane.lsp.hunk_offers import FileUnderReview, diagnostics
from fanlane.model.errors import FanlaneError
from fanlane.model.hunk import Offer
from fanlane.model.run import Run, Tally
from fanlane.model.text import counted, shown_path
from fanlane.protocol import wire
from fanlane.review.draft import Draft
from fanlane.review.file_conflicts import Crossings, crossings
from fanlane.review.place import Placed, by_origin, origin, place_file
from fanlane.service.context import Context
from fanlane.service.review.intents import finish_writes
from fanlane.service.review.working_copy import WorkingCopy
from fanlane.views import words
from fanlane.views.hunks import hunk_views, tallies

_SAVE_SECONDS = 1


@dataclass
class _Group:
    """Every lane's hunks about one file of the snapshot."""

    offers: list[Offer]
    crossed: Crossings
    paths: frozenset[Path]
    basis: object = None
    """The state of its files when it was placed."""
    placed: tuple[Placed, ...] = ()
    shown: tuple[Placed, ...] = ()
    emptied_at: float | None = None

    def waits_for_a_save(self, documents: Mapping[Path, OpenDocument]) -> bool:
        """Editors empty a file, or move it away, before they write it. Its hunks would all be conflicts meanwhile."""
        if self.basis is None or not any(is_emptied(path, documents.get(path)) for path in self.paths):
            self.emptied_at = None
            return False
        self.emptied_at = self.emptied_at or time.monotonic()
        return time.monotonic() - self.emptied_at < _SAVE_SECONDS


class Review:
    def __init__(self, client: Client, context: Context) -> None:
        self._client, self._context, self._lock = client, context, asyncio.Lock()
        self._wanted: tuple[str, str | None] | None = None
        self._restored = False
        self.run: Run | None = None
        self._lane: str | None = None
        self._offers: list[Offer] = []
        self._groups: dict[str, _Group] = {}
        self._by_path: dict[Path, list[_Group]] = {}
        self._files: dict[Path, FileUnderReview] = {}
        self._tallies: Mapping[str, Tally] = {}
        self._state: wire.ReviewState | None = None
        self._failing: set[Path] = set()
        self._uris: dict[Path, str] = {}
        self._unsent: dict[Path, int] = {}

    def choose(self, run: Run, lane: str | None) -> None:
        """Blocks. The choice outlives a reload."""
        self._context.store.remember(run.root, "under-review", json.dumps([run.id, lane]))
        self._wanted, self._restored = (run.id, lane), True

    def stop(self) -> None:
        if self.run:
            self._context.store.remember(self.run.root, "under-review", None)
        self._wanted, self._restored = None, True

    def is_of(self, run: Run) -> bool:
        return self.run is not None and self.run.id == run.id

    def is_about(self, folder: Path) -> bool:
        return self.run is not None and (folder.is_relative_to(self.run.root) or self.run.root.is_relative_to(folder))

    def concerns(self, path: Path) -> bool:
        return path in self._by_path

    def file(self, path: Path | None) -> FileUnderReview | None:
        return self._files.get(path) if path else None

    def files(self) -> dict[Path, FileUnderReview]:
        return dict(sorted(self._files.items(), key=lambda item: item[1].hunks[0].path))

    def tallies(self, run: Run) -> Mapping[str, Tally]:
        return self._tallies if self.is_of(run) else run.tallies

    def offers(self, run: Run) -> list[Offer] | None:
        """If they are at hand and current."""
        return (
            self._offers
            if self.run and (self.run.id, self.run.review_revision) == (run.id, run.review_revision)
            else None
        )

    async def refresh(self, runs: Mapping[str, Run], only: Path | None = None) -> None:
        """With `only`, no other file is looked at."""
        async with self._lock:
            if not self._restored and runs:
                self._wanted, self._restored = await asyncio.to_thread(self._recall, runs), True
            run = runs.get(self._wanted[0]) if self._wanted else None
            wanted = self._wanted and self._wanted[1]
            lane = wanted if run and any(each.id == wanted for each in run.lanes) else None
            before, lane_before = self.run, self._lane
            changed = (
                await asyncio.to_thread(self._place, run, lane, dict(self._client.documents.by_path), only)
                if run or before
                else {}
            )
            if run is not before or lane != lane_before:
                self._show_failures()
            self._publish(changed)

    def _recall(self, runs: Mapping[str, Run]) -> tuple[str, str | None] | None:
        for root in dict.fromkeys(run.root for run in runs.values()):
            if text := self._context.store.recall(root, "under-review"):
                run, lane = json.loads(text)
                return run, lane
        return None

    def _place(
        self, run: Run | None, lane: str | None, documents: dict[Path, OpenDocument], only: Path | None
    ) -> dict[Path, FileUnderReview | None]:
        """Returns the files whose hunks may have changed."""
        stale: set[Path] = set()
        is_same = bool(
            run and self.run and (run.id, lane, len(run.lanes)) == (self.run.id, self._lane, len(self.run.lanes))
        )
        if not (run and is_same and self.offers(run) is not None):
            stale, only = self._regroup(run, keep=is_same), None
        self.run, self._lane = run, lane
        if run is None:
            return dict.fromkeys(stale)
        if only is None:
            finish_writes(self._context, run.root)
        groups = self._by_path.get(only, []) if only else list(self._groups.values())
        needed = {path: documents[path] for group in groups for path in group.paths if path in documents}
        draft = Draft(WorkingCopy(run.root, unsaved(needed)), self._context.home.objects(run.id))
        for group in groups:
            basis = [(stamp(path), documents.get(path)) for path in sorted(group.paths)]
            if not group.waits_for_a_save(documents) and basis != group.basis:
                group.basis, stale = basis, stale | group.paths
                group.placed = tuple(place_file(group.offers, draft, group.crossed))
                group.shown = tuple(each for each in group.placed if _is_shown(each, lane))
        if stale:
            self._tallies = tallies(each for group in self._groups.values() for each in group.placed)
        return {path: self._file(run, path, draft, documents.get(path)) for path in stale}

    def _regroup(self, run: Run | None, *, keep: bool) -> set[Path]:
        """Keeps the places of the files whose offers are as they were. Returns the paths of the others."""
        self._offers = self._context.store.hunks.offers(run.id, known=self._offers if keep else ()) if run else []
        before, self._groups, self._by_path = self._groups, {}, defaultdict(list)
        all_crossed = crossings(self._offers)
        for key, offers in by_origin(self._offers).items():
            assert run
            crossed = {each.hunk.id: all_crossed[each.hunk.id] for each in offers if each.hunk.id in all_crossed}
            paths = frozenset(
                run.root / path for path in {origin(offers[0].hunk), *(offer.hunk.path for offer in offers)}
            )
            is_kept = keep and key in before and (before[key].offers, before[key].crossed) == (offers, crossed)
            self._groups[key] = group = before.pop(key) if is_kept else _Group(offers, crossed, paths)
            for path in paths:
                self._by_path[path].append(group)
        self._by_path = dict(self._by_path)
        return {path for group in before.values() for path in group.paths}

    def _file(self, run: Run, path: Path, draft: Draft, document: OpenDocument | None) -> FileUnderReview | None:
        groups, name = self._by_path.get(path, []), str(path.relative_to(run.root))
        placed = [each for group in groups for each in group.shown if each.path == name]
        if not placed:
            return None
        content = b""
        if any(each.offer.hunk.kind == "lines" for each in placed):
            with contextlib.suppress(FanlaneError):  # Its hunks say why.
                content = draft.text(placed[0].path) or b""
        is_current = document and (document.is_unsaved or document.saved.stamp == stamp(path))
        return FileUnderReview(
            run=run.id,
            lane=self._lane,
            name=str(path),
            hunks=hunk_views(
                run, sorted(placed, key=lambda each: (each.start, each.end)), self._context.home.objects(run.id)
            ),
            lines=content.count(b"\n") + (not content.endswith(b"\n")),
            exists=stamp(path) is not None or bool(document and document.is_unsaved),
            version=document.version if document and is_current else None,
            content=content,
        )

    def _publish(self, changed: Mapping[Path, FileUnderReview | None]) -> None:
        news = {path: self._files.get(path) for path, file in changed.items() if file != self._files.get(path)}
        for path in news:
            if file := changed[path]:
                self._files[path] = file
            else:
                del self._files[path]
        if not self._client.can.hunk_changes:
            self._diagnose(news)
        if self._client.can.plugin:
            self._tell_plugin(news)

    def _diagnose(self, news: Mapping[Path, FileUnderReview | None]) -> None:
        """`news` are the files that have changed, as they were before."""
        client, has_moved = self._client, False
        for path, before in news.items():
            file = self._files.get(path)
            is_retyped = bool(file and before and file.is_retyped(before))
            has_moved = has_moved or not (is_retyped and file and before and file.hunks == before.hunks)
            client.diagnose(path, "hunks", diagnostics(file, client.can), again=not is_retyped)
        if has_moved and not client.can.plugin:
            client.refresh_lenses()

    def _tell_plugin(self, news: Mapping[Path, FileUnderReview | None]) -> None:
        messages = [self._message(path, before, self._files.get(path)) for path, before in news.items()]
        state = wire.ReviewState(
            run=self.run and self.run.id,
            lane=self._lane,
            files=self._state.files if self._state and not news else [self._uris[path] for path in self.files()],
            open=sum(len(file.hunks) for file in self._files.values()),
            summary=self.summary(),
        )
        if state == self._state and len(messages) == 1 and isinstance(messages[0], wire.HunkChanges):
            self._client.notify(messages[0].model_copy(update={"is_alone": True}))
        elif state != self._state or messages:
            self._state = state
            for message in (*messages, state):
                self._client.notify(message)

    def _message(self, path: Path, before: FileUnderReview | None, file: FileUnderReview | None) -> wire.Wire:
        latest, hunks, uri = file or before, file.hunks if file else [], self._client.uri(path)
        assert latest
        # A file that is opened through a link gets another URI, under which the plugin has nothing.
        had = before.hunks if before and self._uris[path] == uri else []
        self._uris[path] = uri
        about: dict[str, Any] = {"run": latest.run, "uri": uri, "exists": latest.exists}
        about |= {"path": shown_path(latest.hunks[0].path), "version": file.version if file else None}
        if self._client.can.hunk_changes:
            return wire.HunkChanges(**about, splices=splices(had, hunks), is_alone=False)
        sent = first_few(hunks)
        self._unsent[path] = len(hunks) - len(sent)
        return wire.FileHunks(**about, hunks=sent, more=self._unsent[path])

    def summary(self) -> str:
        if self.run is None:
            return ""
        count = sum(len(file.hunks) for file in self._files.values())
        whose = f"lane {self._lane} of run {self.run.id}" if self._lane else f"run {self.run.id}"
        left = f"{counted(count, 'open hunk')} in {counted(len(self._files), 'file')}" if count else "no open hunks"
        if unsent := sum(self._unsent.values()):
            left += f", of which {unsent:,} will be shown as others are decided"
        return f"Reviewing {whose}: {left}. {words.mix(replace(self.run, tallies=self._tallies))}".rstrip()

    def _show_failures(self) -> None:
        found = failure_diagnostics(self.run, self._lane) if self.run else {}
        for path in self._failing | found.keys():
            self._client.diagnose(path, "tests", found.get(path, []))
        self._failing = set(found)


def _is_shown(placed: Placed, lane: str | None) -> bool:
    return placed.is_open and (lane is None or (lane in placed.offer.lanes and not placed.offer.is_rejected(lane)))
