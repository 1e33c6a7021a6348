"""Keeps a plugin's comments on their lines, as the user types and as other windows add or send them."""

import asyncio
from collections.abc import Collection, Mapping
from pathlib import Path

from fanlane.lsp.client import Client
from fanlane.lsp.documents import unsaved
from fanlane.model.run import Run
from fanlane.protocol import wire
from fanlane.service.context import Context
from fanlane.service.lanes import comments
from fanlane.views.talk import comments_view


class CommentWatch:
    def __init__(self, client: Client, context: Context) -> None:
        self._client, self._context, self._lock = client, context, asyncio.Lock()
        self._read_at: dict[str, int] = {}
        self._told: dict[str, wire.Comments] = {}
        self._paths: dict[str, set[Path]] = {}

    def concerns(self, path: Path) -> bool:
        return any(path in paths for paths in self._paths.values())

    async def refresh(self, runs: Mapping[str, Run], typed: Collection[Path] | None) -> None:
        """With `typed`, the comments in other files have not moved. A run with no comments costs nothing."""
        if not self._client.can.plugin:
            return
        async with self._lock:
            for name in self._told.keys() - runs.keys():
                self._tell(wire.Comments(run=name, comments=[], actions=[]), set())
                del self._read_at[name]
            for run in runs.values():
                paths = self._paths.get(run.id)
                may_have_moved = paths and (typed is None or not paths.isdisjoint(typed))
                if may_have_moved or run.facts.comments != self._read_at.get(run.id, 0):
                    self._tell(*await asyncio.to_thread(self._read, run))
                    self._read_at[run.id] = run.facts.comments

    def _read(self, run: Run) -> tuple[wire.Comments, set[Path]]:
        found = comments.waiting(self._context, run, unsaved(self._client.documents.by_path))
        view = comments_view(run, found, comments.listeners(run), self._client.uri)
        return view, {run.root / each.path for each in found}

    def _tell(self, view: wire.Comments, paths: set[Path]) -> None:
        before, self._paths[view.run] = self._told.pop(view.run, None), paths
        if view.comments:
            self._told[view.run] = view
        if view != before and (before or view.comments):
            self._client.notify(view)
