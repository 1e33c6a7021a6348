"""Makes the server. It answers `initialize` before it loads anything that a run needs."""

import asyncio
import gc
import importlib
import logging
import os
import signal
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lsprotocol import types
from pygls.exceptions import FeatureNotificationError
from pygls.lsp.server import LanguageServer

from fanlane import loading
from fanlane.lsp.client import Abilities, Client
from fanlane.lsp.documents import Documents
from fanlane.lsp.text_sync import SyncedText
from fanlane.lsp.transport import Protocol
from fanlane.protocol.commands import COMMANDS

if TYPE_CHECKING:
    from fanlane.lsp.session import WindowSession

_OBJECTS_PER_COLLECTION = 5_000
"""A keystroke makes thousands that live until the next one. At Python's 700, each would set off several collections."""


class _Warnings(logging.Handler):
    """Shows what the lower layers log, such as what they are waiting for. In a terminal it goes to stderr."""

    def __init__(self, client: Client) -> None:
        super().__init__(logging.WARNING)
        self._client, self._loop = client, asyncio.get_running_loop()

    def emit(self, record: logging.LogRecord) -> None:
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._client.say, record.getMessage(), types.MessageType.Warning)


class _Start:
    """What exists from `initialize` on, and the session once it has loaded."""

    def __init__(self, server: LanguageServer) -> None:
        self.documents = Documents()
        self._server = server
        self._can: Abilities | None = None
        self._loading: asyncio.Task[WindowSession] | None = None

    def initialize(self, params: types.InitializeParams) -> None:
        encoding = self._server.workspace.position_encoding or types.PositionEncodingKind.Utf16
        self._can = Abilities.of(params, str(getattr(encoding, "value", encoding)))
        protocol, kinds = self._server.protocol, types.TextDocumentSyncKind
        assert isinstance(protocol, Protocol)
        protocol.sync_kind = kinds.Incremental if self._can.sends_ranges else kinds.Full

    def session(self) -> "asyncio.Future[WindowSession]":
        async def load() -> "WindowSession":
            await asyncio.to_thread(importlib.import_module, "fanlane.lsp.session")
            from fanlane.lsp.session import WindowSession

            gc.collect()  # Loading the protocol's types leaves garbage, which would stay for good.
            loading.end(_OBJECTS_PER_COLLECTION)
            assert self._can
            client = Client(self._server, self._can, self.documents)
            logging.getLogger("fanlane").addHandler(_Warnings(client))
            return WindowSession(client)

        self._loading = self._loading or asyncio.create_task(load())
        return asyncio.shield(self._loading)

    def when_loaded(self, tell: "Callable[[WindowSession], None]") -> None:
        """A session that is still loading will see the documents as they are by then."""
        if self._loading and self._loading.done():
            tell(self._loading.result())


def create_server() -> LanguageServer:
    # This keeps pygls from applying changes to a copy of its own. `initialize` chooses what the editor is to send.
    server = LanguageServer("fanlane", version("fanlane"), types.TextDocumentSyncKind.None_, protocol_cls=Protocol)
    start = _Start(server)
    _follow_documents(server, start)

    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        start.initialize(params)

    @server.feature(types.INITIALIZED)
    async def initialized(_: types.InitializedParams) -> None:
        await start.session()

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    async def hover(params: types.HoverParams) -> types.Hover | None:
        return await (await start.session()).hover(params.text_document.uri, params.position.line)

    @server.feature(types.TEXT_DOCUMENT_CODE_LENS)
    async def code_lens(params: types.CodeLensParams) -> list[types.CodeLens]:
        return await (await start.session()).lenses(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION)
    async def code_action(params: types.CodeActionParams) -> list[types.CodeAction]:
        only = params.context.only
        if only and types.CodeActionKind.QuickFix not in only:
            return []
        return await (await start.session()).code_actions(params.text_document.uri, params.range)

    def handler(command: str) -> Callable[..., Awaitable[Any]]:
        async def execute(*arguments: Any) -> Any:
            return await (await start.session()).execute(command, arguments)

        return execute

    for command in COMMANDS:
        server.command(command)(handler(command))
    return server


def _follow_documents(server: LanguageServer, start: _Start) -> None:
    documents, protocol = start.documents, server.protocol
    assert isinstance(protocol, Protocol)
    texts: dict[str, SyncedText] = {}

    async def tell(reading: Awaitable[Path | None], news: "Callable[[WindowSession, Path], None]") -> None:
        try:
            if path := await reading:
                start.when_loaded(lambda session: news(session, path))
        except Exception as error:  # It must not end the reading of messages.
            server.report_server_error(error, FeatureNotificationError)

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def did_open(params: types.DidOpenTextDocumentParams) -> None:
        opened = params.text_document
        texts[opened.uri] = SyncedText(opened.text)
        reading = documents.update(opened.uri, opened.version, opened.text)
        protocol.finish_first(tell(reading, lambda session, path: session.changed(path)))

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def did_change(params: types.DidChangeTextDocumentParams) -> None:
        uri = params.text_document.uri
        texts[uri].apply(params.content_changes)
        reading = documents.update(uri, params.text_document.version, texts[uri].text)
        protocol.finish_first(tell(reading, lambda session, path: session.typed(path)))

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def did_save(params: types.DidSaveTextDocumentParams) -> None:
        reading = documents.mark_saved(params.text_document.uri)
        protocol.finish_first(tell(reading, lambda session, path: session.saved(path)))

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def did_close(params: types.DidCloseTextDocumentParams) -> None:
        texts.pop(params.text_document.uri, None)
        if path := documents.close(params.text_document.uri):
            start.when_loaded(lambda session: session.changed(path))


def serve() -> None:
    # The protocol gets descriptors of its own, so that no stray print and no child can disturb it.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    # Lanes belong to their runners, and a write is journalled, so there is nothing to finish first.
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    # pygls would log each refusal with its traceback, and warn of each notification that it does not know.
    logging.getLogger("pygls").setLevel(logging.CRITICAL)
    protocol = create_server().protocol
    assert isinstance(protocol, Protocol)
    protocol.serve(requests, replies)
