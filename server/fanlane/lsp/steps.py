"""Work-done progress for one long step, such as an install. Cancelling it cancels the step."""

import asyncio
import contextlib
import secrets
from collections.abc import Callable

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from fanlane.lsp.client import Client
from fanlane.model.progress import Cancelled, Report


async def with_progress[R](client: Client, title: str, step: Callable[[Report], R], *, cancellable: bool = True) -> R:
    """Runs `step` in a thread."""
    progress, token = client.server.work_done_progress, f"fanlane/step/{secrets.token_hex(4)}"
    loop, said = asyncio.get_running_loop(), None
    if client.can.progress:
        with contextlib.suppress(JsonRpcException):
            await progress.create_async(token)
    if token not in progress.tokens:
        return await asyncio.to_thread(step, lambda *_: None)
    cancelling = progress.tokens[token]

    def report(message: str, share: float | None) -> None:
        nonlocal said
        if cancelling.cancelled():
            raise Cancelled(f"{title} was cancelled.")
        percentage = None if share is None else int(100 * share)
        news = types.WorkDoneProgressReport(cancellable=True, message=message, percentage=percentage)
        if news != said:
            said = news
            loop.call_soon_threadsafe(progress.report, token, news)

    progress.begin(token, types.WorkDoneProgressBegin(title=title, cancellable=cancellable))
    try:
        return await asyncio.to_thread(step, report)
    finally:
        progress.end(token, types.WorkDoneProgressEnd())
        progress.tokens.pop(token, None)
