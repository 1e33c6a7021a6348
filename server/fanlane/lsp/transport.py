"""Reads messages and sees that every request gets a reply. pygls drops those that it cannot read or does not expect."""

import asyncio
import contextlib
import json
import re
from collections.abc import Awaitable, Generator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, BinaryIO

from lsprotocol import types
from pygls import exceptions
from pygls.io_ import StdoutWriter
from pygls.protocol import LanguageServerProtocol, lsp_method

# Searched for, not matched: after a body of the wrong length, the rest of that body is at the start of the line.
_LENGTH = re.compile(rb"(?:^|[^-])content-length\s*:\s*(\d{1,9})\s*$", re.IGNORECASE)
_WITHOUT_PARAMS = (types.SHUTDOWN, types.EXIT)


class Protocol(LanguageServerProtocol):
    _unfinished: Awaitable[None] | None = None
    sync_kind = types.TextDocumentSyncKind.Full
    """For the handler of `initialize` to set. pygls would ask the same of every editor."""

    @lsp_method(types.INITIALIZE)
    def lsp_initialize(self, params: types.InitializeParams) -> Generator[Any, Any, types.InitializeResult]:
        result: types.InitializeResult = yield from super().lsp_initialize(params)
        result.capabilities.text_document_sync = types.TextDocumentSyncOptions(
            open_close=True, change=self.sync_kind, save=True
        )
        return result

    def finish_first(self, work: Awaitable[None]) -> None:
        """For a notification's handler. The next message waits for `work`, so a request sees the newest text."""
        self._unfinished = work

    def notify_plainly(self, method: str, params: dict[str, Any]) -> None:
        """For params that are plain JSON already. `notify` would walk through them once more."""
        self._send_data({"jsonrpc": self.VERSION, "method": method, "params": params})

    def serve(self, requests: BinaryIO, replies: BinaryIO) -> None:
        async def listen() -> None:
            loop = asyncio.get_running_loop()
            while (body := await loop.run_in_executor(reader, _next_body, requests)) is not None:
                self._receive(body)
                if self._unfinished:
                    work, self._unfinished = self._unfinished, None
                    await work

        # A thread of its own, so that commands which wait in threads cannot keep a message from being read.
        reader = ThreadPoolExecutor(1)
        self.set_writer(StdoutWriter(replies))
        with contextlib.suppress(BrokenPipeError, KeyboardInterrupt, SystemExit):
            asyncio.run(listen())

    def _receive(self, body: bytes) -> None:
        try:
            text, flaw = body.decode("utf-8-sig"), ""
        except UnicodeDecodeError:
            # It is read all the same, to learn whom to answer.
            text, flaw = body.decode(errors="replace"), "it is not UTF-8"
        try:
            message = json.loads(text)
        except (ValueError, RecursionError):
            self._refuse(None, exceptions.JsonRpcParseError("A message must be JSON, after a Content-Length header."))
            return
        if not isinstance(message, dict) or not message.keys() & {"id", "method"}:
            self._refuse(None, exceptions.JsonRpcInvalidRequest("A message must be one object, with a method."))
        elif "id" not in message:
            self._notification(message, flaw)
        elif "method" not in message and message.keys() & {"result", "error"}:
            self._response(message)
        elif type(message["id"]) not in (int, str):
            self._refuse(None, exceptions.JsonRpcInvalidRequest("A request's id must be an integer or a string."))
        elif "method" not in message and message["id"] in self._result_types:
            self._response(message)  # Lua leaves out a result that is null.
        else:
            try:
                self.handle_message(self._request(message, flaw))
            except exceptions.JsonRpcException as error:
                self._refuse(message["id"], error)

    def _request(self, message: dict[str, Any], flaw: str) -> Any:
        method = message.get("method")
        if message.get("jsonrpc") != self.VERSION or not isinstance(method, str):
            raise exceptions.JsonRpcInvalidRequest('A request must have "jsonrpc": "2.0" and the name of a method.')
        if flaw:
            raise exceptions.JsonRpcParseError(f"The request cannot be read: {flaw}.")
        if self._shutdown:
            raise exceptions.JsonRpcInvalidRequest("The server has been shut down. Send exit, and start another.")
        if self._workspace is None and method != types.INITIALIZE:
            raise exceptions.JsonRpcServerNotInitialized("Send initialize first.")
        if self._workspace is not None and method == types.INITIALIZE:
            raise exceptions.JsonRpcInvalidRequest("The server has been initialized already.")
        if not self._handles(method) or self.get_result_type(method) is None:
            raise exceptions.JsonRpcMethodNotFound(f"There is no request {method[:80]!r}.")
        return self._structured(message, id=message["id"])

    def _notification(self, message: dict[str, Any], flaw: str) -> None:
        method = message["method"]
        if not isinstance(method, str):
            self._refuse(None, exceptions.JsonRpcInvalidRequest("A method's name must be a string."))
            return
        is_known = method == types.CANCEL_REQUEST or (self._handles(method) and self.get_result_type(method) is None)
        if is_known and (self._workspace is not None or method == types.EXIT):
            try:
                if flaw:
                    raise exceptions.JsonRpcParseError(flaw)
                self.handle_message(self._structured(message))
            except (exceptions.JsonRpcException, TypeError) as error:
                said = f"fanlane ignored a {method} from the editor: {error}"
                self._server.window_show_message(types.ShowMessageParams(type=types.MessageType.Warning, message=said))

    def _response(self, message: dict[str, Any]) -> None:
        if not isinstance(asked := message["id"], str) or asked not in self._result_types:
            return
        field = "result" if message.get("error") is None else "error"
        try:
            response = self.structure_message({"jsonrpc": self.VERSION, "id": asked, field: message.get(field)})
        except exceptions.JsonRpcException:
            # Whoever asked would wait for ever.
            error = types.ResponseError(code=types.ErrorCodes.ParseError, message="The editor's reply cannot be read.")
            response = types.ResponseErrorMessage(id=asked, error=error)
        self.handle_message(response)

    def _handles(self, method: str) -> bool:
        return method in self.fm.builtin_features or method in self.fm.features

    def _structured(self, message: dict[str, Any], **more: object) -> Any:
        method = message["method"]
        params = {} if method in _WITHOUT_PARAMS else {"params": message.get("params") or {}}
        try:
            return self.structure_message({"jsonrpc": self.VERSION, "method": method, **params, **more})
        except exceptions.JsonRpcException:
            raise exceptions.JsonRpcInvalidParams(f"The params are not those that LSP defines for {method}.") from None

    def _refuse(self, request: int | str | None, error: exceptions.JsonRpcException) -> None:
        # lsprotocol would leave out an id that is null.
        self._send_data(
            {"jsonrpc": self.VERSION, "id": request, "error": {"code": error.code, "message": error.message}}
        )


def _next_body(stream: BinaryIO) -> bytes | None:
    """`None` at the end of the stream. A message whose headers give no length is empty."""
    length, has_headers = 0, False
    while line := stream.readline():
        if found := _LENGTH.search(line):
            length = int(found[1])
        if line.strip():
            has_headers = True
        elif has_headers:
            body = stream.read(length)
            return body if len(body) == length else None
    return None
