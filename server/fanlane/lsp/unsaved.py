"""The accepts that wait in this window's buffers, which it tells other windows of, and those that wait in theirs."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from fanlane.lsp.client import Client
from fanlane.lsp.tasks import Worker
from fanlane.model.run import Run
from fanlane.service.context import Context
from fanlane.service.review.waiting import notes_on
from fanlane.store.unsaved import OwnRecord, UnsavedFiles


class UnsavedAccepts:
    def __init__(self, client: Client, context: Context) -> None:
        self._client, self._record, self._writer = client, OwnRecord(context.home), Worker()
        self._by_run: dict[str, dict[Path, frozenset[str]]] = {}
        self._published: UnsavedFiles = {}
        self._elsewhere: UnsavedFiles = {}

    def holds(self, path: Path) -> bool:
        return any(path in files for files in self._by_run.values())

    def uris(self) -> list[str]:
        return sorted(self._client.documents.by_path[path].uri for path in self._own())

    def notes(self, run: Run) -> list[str]:
        return notes_on(self._elsewhere, run.root)

    def add(self, run: Run, paths: Collection[Path]) -> None:
        """Right after an accept, before anyone has looked into the files."""
        added = {path: frozenset[str]() for path in paths if path.is_relative_to(run.root)}
        self._by_run[run.id] = added | self._by_run.get(run.id, {})

    def update(self, run: Run, files: Mapping[Path, frozenset[str]]) -> None:
        self._by_run[run.id] = dict(files)

    def hear_of(self, run: Run, elsewhere: UnsavedFiles) -> None:
        had, self._elsewhere = self.notes(run), elsewhere
        if not (had or self._client.can.plugin):
            for note in self.notes(run):
                self._client.say(note)

    def _own(self) -> dict[Path, frozenset[str]]:
        """A file that has been saved, closed or undone to its saved text holds nothing any more."""
        documents, own = self._client.documents.by_path, dict[Path, frozenset[str]]()
        for files in self._by_run.values():
            for path in list(files):
                if path in documents and documents[path].is_unsaved:
                    own[path] = own.get(path, frozenset()) | files[path]
                else:
                    del files[path]
        return own

    async def publish(self) -> None:
        if (own := self._own()) != self._published:
            self._published = own
            with suppress(OSError):  # A full disk must not fail the accept that has been made.
                await self._writer.run(self._record.write, own)
