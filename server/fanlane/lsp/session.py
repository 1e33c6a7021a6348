"""One editor window's session: it keeps the runs and the review current, and answers for them."""

import asyncio
import os
import re
import threading
import traceback
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from lsprotocol import types
from pydantic import ValidationError
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from fanlane.lsp import hunk_offers, status_page
from fanlane.lsp.client import Client
from fanlane.lsp.commands import HANDLERS
from fanlane.lsp.commands.call import Call, Window
from fanlane.lsp.comments import CommentWatch
from fanlane.lsp.review import Review
from fanlane.lsp.review_state import ReviewState
from fanlane.lsp.runs import RunList
from fanlane.lsp.setup_watch import SetupWatch
from fanlane.lsp.taken import TakenWatch
from fanlane.lsp.tasks import Debounce, Tasks
from fanlane.lsp.uris import real_path, real_paths
from fanlane.lsp.watcher import Watcher
from fanlane.model.errors import FanlaneError, UsageError
from fanlane.model.run import Run
from fanlane.model.text import one_line, printable, shown_path
from fanlane.protocol import wire
from fanlane.protocol.commands import COMMANDS, Params
from fanlane.runner.installation import REPLACED, is_replaced
from fanlane.service.background import Background
from fanlane.service.context import Context
from fanlane.views.next_steps import as_actions

_GRACE_SECONDS = 5
_REQUEST_FAILED = -32803
TYPING_SECONDS = 0.03
"""Hunks are placed again once typing has paused this long. Any request places them at once."""
_LONGEST_TYPING_SECONDS = 0.25


class WindowSession:
    def __init__(self, client: Client) -> None:
        self._client, loop = client, asyncio.get_running_loop()
        # Checks and cancels wait in threads, and Python's own pool is small enough for a few to starve the rest.
        loop.set_default_executor(ThreadPoolExecutor(64))
        self._tasks = Tasks()

        def warn(text: str) -> None:
            loop.call_soon_threadsafe(client.say, text, types.MessageType.Warning)

        self._context = replace(Context.of_this_process(warn), background=Background(warn))
        self._review = Review(client, self._context)
        self._comments = CommentWatch(client, self._context)
        self._window = Window()
        self._arriving = asyncio.Lock()
        """Starts commands in the order in which they came. Threads alone would let one overtake another."""
        self._taken = TakenWatch(client, self._context, self._tasks.spawn, self._window.writing)
        self._review.besides = self._taken.besides
        self._run_list = RunList(client, self._context, self._review, self._tasks.spawn, self._taken.status)
        self._setup = SetupWatch(client, self._context)
        self._trouble = ""
        self._typing = Debounce(TYPING_SECONDS, _LONGEST_TYPING_SECONDS, self.changed)
        self._watcher = Watcher(self._context.home, self._run_list, self._review, self._look_again)
        self._tasks.spawn(self._watch())
        self._tasks.spawn(self._taken.watch(self._tell))

    async def _watch(self) -> None:
        try:
            await self._watcher.run()
        finally:
            # The editor has gone. A write gets time to finish, but Python would wait for a long check too.
            leaving = threading.Timer(_GRACE_SECONDS, os._exit, [0])
            leaving.daemon = True
            leaving.start()

    async def _look_again(self, paths: frozenset[Path]) -> None:
        await self._refresh(paths - self._typing.waiting)
        await self._setup.look()

    async def _tell(self) -> None:
        await self._taken.unsaved.publish()
        self._review.tell()
        await self._run_list.draw()

    async def _refresh(
        self, paths: Collection[Path] | None = None, *, loads_runs: bool = True, before: Mapping[str, Run] | None = None
    ) -> None:
        """Without `paths`, every file under review is looked at. A failure is told once, and ends nothing.

        After a command, `before` has the runs as they were when it began.
        """
        try:
            if loads_runs:
                await self._run_list.load()
            for name, then in (before or {}).items():
                if (run := self._run_list.runs.get(name)) and run.facts.decisions != then.facts.decisions:
                    self._taken.decided(run, self._window.edited)
            await self._taken.unsaved.publish()
            await self._review.refresh(self._run_list.runs, paths)
            self._taken.follow(self._run_list.runs, self._review.state.run)
            self._watcher.follow_review()
            await self._run_list.draw()
            await self._comments.refresh(self._run_list.runs, None if loads_runs else paths)
        except Exception as error:
            trouble = str(error) if isinstance(error, FanlaneError | OSError) else _unexpected(error)
            if trouble != self._trouble:
                traceback.print_exc()
                self._client.say(printable(trouble), types.MessageType.Error)
            self._trouble = trouble

    def _concerns(self, path: Path) -> bool:
        return self._review.state.concerns(path) or self._taken.concerns(path) or self._comments.concerns(path)

    def typed(self, path: Path) -> None:
        if self._concerns(path):
            self._taken.typed(path)
            self._typing.touch(path)

    def changed(self, path: Path) -> None:
        # An accept that is under way ends with a refresh of its own.
        if (self._concerns(path) or self._run_list.run_of_page(path)) and not self._window.writing.locked():
            self._tasks.spawn(self._refresh([path], loads_runs=False))

    def saved(self, path: Path) -> None:
        document = self._client.documents.by_path.get(path)
        if path in self._window.edited and document and document.saved.content == document.content + b"\n":
            self._client.say(
                f"The editor added a final newline to {shown_path(path.name)} as it saved. The lane's file has none.",
                types.MessageType.Warning,
            )
        self._window.edited.discard(path)
        self.changed(path)

    async def _current(self, uri: str) -> Path | None:
        path = await self._client.documents.path(uri)
        if path and self._review.state.concerns(path):
            await self._refresh([path], loads_runs=False)
        return path

    async def hover(self, uri: str, line: int) -> types.Hover | None:
        path = await self._current(uri)
        if run := self._run_list.run_of_page(path):
            text = status_page.hover(run, line)
        else:
            text = hunk_offers.hover(self._review.state, path, line)
        return types.Hover(contents=types.MarkupContent(kind=types.MarkupKind.Markdown, value=text)) if text else None

    async def lenses(self, uri: str) -> list[types.CodeLens]:
        if self._client.can.plugin:
            return []
        path = await self._current(uri)
        if run := self._run_list.run_of_page(path):
            return status_page.lenses(run, self._review.state.tallies_of(run))
        return hunk_offers.lenses(self._review.state, path)

    async def code_actions(self, uri: str, place: types.Range) -> list[types.CodeAction]:
        path = await self._current(uri)
        state = self._review.state
        if (run := self._run_list.run_of_page(path)) is None:
            return hunk_offers.code_actions(state, path, place, self._run_list.runs, self._client.can)
        commands = status_page.commands(run, state.tallies_of(run), place.start.line, state.is_of(run))
        return [
            types.CodeAction(title=each.title, kind=types.CodeActionKind.QuickFix, command=each) for each in commands
        ]

    async def execute(self, command: str, arguments: Sequence[Any]) -> Any:
        try:
            return await self._execute(command, arguments)
        except JsonRpcException as error:
            # Helix only logs a command's error.
            if not self._client.can.plugin:
                self._client.say(error.message, types.MessageType.Error)
            raise

    async def _execute(self, command: str, arguments: Sequence[Any]) -> Any:
        try:
            # A client's cancelling of the request must not leave an accept half done.
            result = await asyncio.shield(self._tasks.spawn(self._run(command, arguments)))
        except FanlaneError as error:
            actions = as_actions(
                error.ways, command, arguments[0] if arguments and isinstance(arguments[0], dict) else {}
            )
            data = wire.Refusal(actions=actions).model_dump() if actions else None
            code = JsonRpcInvalidParams.CODE if isinstance(error, UsageError) else _REQUEST_FAILED
            raise JsonRpcException(printable(str(error)), code, data) from None
        except OSError as error:
            raise JsonRpcException(
                f"{one_line(str(error))}. Put that right, then try again.", _REQUEST_FAILED
            ) from None
        except Exception as error:
            traceback.print_exc()
            raise JsonRpcException(_unexpected(error)) from None
        if isinstance(result, wire.Reply) and not self._client.can.plugin:
            await self._present(result)
        return result.model_dump()

    async def _run(self, command: str, arguments: Sequence[Any]) -> wire.Wire:
        params = _parse(command, arguments)
        async with self._arriving:
            context = await asyncio.to_thread(
                _context_for, params, self._context, self._client.folder_uris, self._review.state
            )
        call = Call(self._client, context, self._run_list, self._review, self._window, self._tasks.spawn, self._run)
        before = self._run_list.runs
        try:
            return await HANDLERS[command](call, params)
        finally:
            await self._refresh(before=before)

    async def _present(self, reply: wire.Reply) -> None:
        """With no plugin to show a reply, the protocol's own means have to."""
        words = [reply.message, *reply.lines[:12]]
        if reply.terminal:
            words.append(f"In a terminal, run: {' '.join(reply.terminal[reply.terminal.index('fanlane') :])}")
        if reply.page:  # Editors log their messages.
            words.append(f"{reply.page.title}. Open this now, as it works only once: {reply.page.launch_url}")
        if any(words):
            self._client.say("\n".join(filter(None, words)))
        if reply.file and (path := real_path(reply.file)):
            self._client.show(path)
        if reply.document:
            self._client.show(await asyncio.to_thread(self._run_list.write_document, reply.document))


def _context_for(params: Params, context: Context, folder_uris: list[str], review: ReviewState) -> Context:
    folders = real_paths(folder_uris)
    return replace(context, cwd=_folder(params, folders or [context.cwd], review), folders=tuple(folders))


def _folder(params: Params, folders: list[Path], review: ReviewState) -> Path:
    if params.folder is None:
        return next(filter(review.is_about, folders), folders[0])
    path = real_path(params.folder) or Path(params.folder).resolve()
    holders = [folder for folder in folders if path.is_relative_to(folder)]
    return max(holders, key=lambda folder: len(folder.parts), default=path if path.is_dir() else path.parent)


def _unexpected(error: Exception) -> str:
    if is_replaced():
        return f"{REPLACED}. Restart the language server."
    return f"This is a bug in fanlane: {error!r}. The server's log has details."


def _parse(command: str, arguments: Sequence[Any]) -> Params:
    # Lua cannot tell an empty object from an empty list.
    given = (arguments[0] or {}) if arguments else {}
    if len(arguments) > 1 or not isinstance(given, dict):
        raise UsageError(f"{command} takes one object as its argument.")
    if re.search(r"[\0\ud800-\udc7f\udd00-\udfff]", "".join(_texts(given))):
        raise UsageError(f"An argument of {command} holds a NUL or half a character. Take that out.")
    model = COMMANDS[command][0]
    try:
        return model.model_validate(
            {name: [] if value == {} else value for name, value in given.items() if value is not None}
        )
    except ValidationError as error:
        first = error.errors()[0]
        place, known = one_line(".".join(map(str, first["loc"]))), ", ".join(model.model_fields)
        fields = f" Its fields are: {known}." * (first["type"] in ("extra_forbidden", "missing"))
        raise UsageError(f"{command}: `{place}`: {first['msg']}.{fields}") from None


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
