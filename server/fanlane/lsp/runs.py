"""The workspace's runs, as the store has them now, and what the editor has been told of them."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path

from lsprotocol import types

from fanlane.lsp import status_page
from fanlane.lsp.client import Client
from fanlane.lsp.progress import Progress
from fanlane.lsp.review import Review, reviewed_last
from fanlane.lsp.tasks import Spawn
from fanlane.lsp.uris import real_paths
from fanlane.model.errors import FanlaneError
from fanlane.model.run import Run, Tally
from fanlane.protocol import wire
from fanlane.service.context import Context
from fanlane.service.lanes.recovering import collect_again, recover_runs
from fanlane.service.previews.gallery import gallery
from fanlane.service.review.comparing import Ranking, ranking
from fanlane.service.runs import StallWatch, projects_in
from fanlane.views import words
from fanlane.views.attention import attention, overview
from fanlane.views.comparison import comparison
from fanlane.views.lineage import lineage
from fanlane.views.runs import run_view
from fanlane.views.titles import run_titles

_SHOWN_RUNS = 20
_LEVELS = {"info": types.MessageType.Info, "warning": types.MessageType.Warning, "error": types.MessageType.Error}
_SUFFIXES = {"diff": "diff", "markdown": "md", "text": "txt"}

type _Ranked = tuple[object, Ranking]
"""A ranking, after the facts that it rests on."""


class RunList:
    def __init__(self, client: Client, context: Context, review: Review, spawn: Spawn, mix: Callable[[], str]) -> None:
        """`mix` gives what the status line is to say of the accepted mix."""
        self._client, self._context, self._review, self._mix = client, context, review, mix
        self.runs: Mapping[str, Run] = {}
        """Newest first. Replaced and never changed."""
        self._adopted: set[str] = set()
        self._restored: set[str] = set()
        """Those that were under review when the window last closed, however old they are."""
        self._titles: Mapping[str, str] = {}
        self._newest = 0
        """The highest id that has been drawn. What became of an older run before it is opened is no news."""
        self._progress = Progress(client, context, spawn)
        self._loading, self._drawing = asyncio.Lock(), asyncio.Lock()
        self._drawn: dict[str, tuple[Run, object]] = {}
        self._pages: dict[str, object] = {}
        self._rankings: dict[str, _Ranked] = {}
        self._overview: wire.Overview | None = None
        self._stalls = StallWatch(context)

    @property
    def is_busy(self) -> bool:
        """Whether a process works for one of the runs. Its death would send no event."""
        return any(run.is_running or run.leases for run in self.runs.values())

    def adopt(self, run: Run) -> None:
        """Shows a run that this window started or asked about, however old it is and wherever its project."""
        self._adopted.add(run.id)

    def title(self, run: Run) -> str:
        return self._titles.get(run.id) or words.title(run)

    def run_of_page(self, path: Path | None) -> Run | None:
        return next((run for run in self.runs.values() if self._context.home.status_page(run.id) == path), None)

    def write_document(self, document: wire.Document) -> Path:
        """Beside the run that it is about, so that discarding that run removes it."""
        home = self._context.home
        folder = home.run(document.run) if document.run else home.cache
        folder.mkdir(parents=True, exist_ok=True)
        name = "".join(letter if letter.isalnum() else "-" for letter in document.title.lower())[:80]
        path = folder / f"{name}.{_SUFFIXES[document.language]}"
        path.write_text(document.text)
        return path

    async def load(self) -> None:
        async with self._loading:
            uris, adopted = self._client.folder_uris, frozenset(self._adopted)
            self.runs = await asyncio.to_thread(self._read, uris, adopted, self.runs)

    def _read(self, folder_uris: list[str], adopted: Collection[str], earlier: Mapping[str, Run]) -> dict[str, Run]:
        store, folders = self._context.store, real_paths(folder_uris) or [self._context.cwd]
        recover_runs(self._context, is_asked=False)
        projects = projects_in(self._context, folders)
        revisions = dict(list(store.runs.revisions(projects).items())[:_SHOWN_RUNS])
        if not earlier:
            self._restored = {each.run for each in reviewed_last(self._context, projects)}
        adopted = {*adopted, *self._restored}
        revisions |= {name: revision for name in adopted if (revision := store.runs.revision(name)) is not None}
        runs = {}
        for name in sorted(revisions, key=int, reverse=True):
            before = earlier.get(name)
            if run := before if before and before.revision == revisions[name] else store.runs.get(name):
                runs[name] = run
                collect_again(self._context, run, is_asked=False)
                self._stalls.look(run)
        self._titles = run_titles(runs.values())
        return runs

    async def draw(self) -> None:
        async with self._drawing:
            runs, is_first = self.runs, self._overview is None
            for name in self._drawn.keys() - runs.keys():
                del self._drawn[name], self._pages[name]
                self._rankings.pop(name, None)
                self._client.diagnose(self._context.home.status_page(name), "lanes", [])
            redrawn = [await self._draw_run(run, is_first=is_first) for run in runs.values()]
            self._newest = max([self._newest, *map(int, runs)])
            self._progress.show(runs.values())
            now = overview([(run, self._review.state.tallies_of(run)) for run in runs.values()])
            now = now.model_copy(update={"status": words.joined(now.status, self._mix())})
            if now != self._overview or any(redrawn):
                self._overview = now
                self._client.notify(now)

    async def _draw_run(self, run: Run, *, is_first: bool) -> bool:
        """Returns whether anything had changed."""
        page, tallies = self._context.home.status_page(run.id), self._review.state.tallies_of(run)
        # Old runs' failures would crowd the editor's list of problems.
        is_current = (
            run.is_running
            or run.id == next(iter(self.runs))
            or run.id in self._adopted
            or self._review.state.is_of(run)
        )
        is_shown = is_current or page in self._client.documents.by_path
        second = int(time.time()) if run.is_running else None
        look = run.revision, tallies, is_shown, second, self.title(run)
        before, drawn_as = self._drawn.get(run.id, (None, None))
        if look == drawn_as:
            return False
        # Decisions on hunks do not show on the page.
        page_look = run.lanes, replace(run.facts, decisions=0), is_shown, second
        if page_look != self._pages.get(run.id):
            if before is None or status_page.text(before) != status_page.text(run):
                with contextlib.suppress(OSError):  # It may be being discarded.
                    await asyncio.to_thread(status_page.write, page, run)
            self._client.diagnose(page, "lanes", status_page.diagnostics(run, self._client.can) if is_shown else [])
            self._pages[run.id] = page_look
        if self._client.can.plugin:
            with contextlib.suppress(FanlaneError):  # Likewise.
                view, self._rankings[run.id] = await asyncio.to_thread(
                    _view, self._context, run, self.title(run), tallies, self._rankings.get(run.id)
                )
                self._client.notify(view)
        elif before and [lane.state for lane in before.lanes] != [lane.state for lane in run.lanes]:
            self._client.refresh_lenses()
        is_news = not is_first and (before is not None or int(run.id) > self._newest)
        for news in attention(before, run, is_news=is_news):
            self._client.notify(news)
            if not self._client.can.plugin:
                self._client.say(news.message, _LEVELS[news.level])
        self._drawn[run.id] = run, look
        return True


def _view(
    context: Context, run: Run, title: str, tallies: Mapping[str, Tally], ranked: _Ranked | None
) -> tuple[wire.RunView, _Ranked]:
    lanes = [(it.id, it.turn, it.rewound_to, it.state, it.check, it.is_held, it.conflicts) for it in run.lanes]
    basis = run.facts.evidence, run.facts.rulings, run.facts.snapshot.id, run.is_running, lanes
    if ranked is None or ranked[0] != basis:
        ranked = basis, ranking(context, run)
    shown = run_view(run, context.home, tallies, ranked[1].pick)
    compared = comparison(run, ranked[1], tallies, gallery(context, run))
    compared = compared.model_copy(update={"notes": [note for note in compared.notes if note not in shown.notes]})
    return wire.RunView(run=shown, title=title, lineage=lineage(run), comparison=compared), ranked
