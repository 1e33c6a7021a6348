"""The gate: what could send, buy, delete or publish leaves only once the user has approved it."""

import asyncio
import hashlib
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fanlane.broker.child.refusal import Denied
from fanlane.broker.child.showing import Outgoing, shown
from fanlane.model.network import Event, Gating, HeldRequest, RequestHeld, RequestSettled, Settlement
from fanlane.model.text import byte_size, duration

PATIENCE_SECONDS = 300
LARGEST_BODY = 8 << 20
_MOST_WAITING = 16

REASONS: dict[Settlement, str] = {
    "approved": "The user approved it.",
    "denied": "The user denied this request, so it was not sent. Do not send it again, or in another way.",
    "unanswered": "It was not sent: it needs the user's approval, and they did not answer.",
    "withdrawn": "It was not sent: the lane gave it up while it waited for the user.",
}


class Gate:
    """One lane's. It asks about one request at a time, and an approval lets that one pass, once."""

    def __init__(self, lane: str, gating: Gating, folder: Path, report: Callable[[Event], None]) -> None:
        self.gating = gating
        self._lane, self._folder, self._report = lane, folder, report
        self._one_at_a_time = asyncio.Lock()
        self._waiting = 0
        self._answers: dict[str, asyncio.Future[bool]] = {}
        self._earlier: dict[bytes, Settlement] = {}

    def decide(self, request: str, is_approved: bool) -> None:
        if (answer := self._answers.get(request)) and not answer.done():
            answer.set_result(is_approved)

    async def hold(self, outgoing: Outgoing, abandoned: asyncio.Future[None]) -> None:
        """Returns only if the user approves. `abandoned` is done once the sender no longer waits."""
        if not self.gating.asks:
            raise Denied(
                "It was not sent: in a run with a browser, what could change something elsewhere needs the user's "
                "approval, and only an agent's turn can ask for that."
            )
        if len(outgoing.body) > LARGEST_BODY:
            raise Denied(f"It was not sent: the user has to read it first, and it is over {byte_size(LARGEST_BODY)}.")
        if self._waiting >= _MOST_WAITING:
            raise Denied(f"It was not sent: {_MOST_WAITING} requests wait for the user's approval already.")
        self._waiting += 1
        asking = asyncio.create_task(self._ask(outgoing))
        endings: list[asyncio.Future[Any]] = [asking, abandoned]
        try:
            await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._waiting -= 1
            asking.cancel()
        settlement = asking.result() if asking.done() else "withdrawn"
        if settlement != "approved":
            waited = f" It waited for {duration(PATIENCE_SECONDS)}." * (settlement == "unanswered")
            raise Denied(REASONS[settlement] + waited)

    async def _ask(self, outgoing: Outgoing) -> Settlement:
        async with self._one_at_a_time:
            name = secrets.token_hex(4)
            digest = hashlib.sha256(f"{outgoing.method} {outgoing.url} ".encode(errors="replace") + outgoing.body)
            text = await asyncio.to_thread(shown, outgoing, self._earlier.get(digest.digest()), LARGEST_BODY)
            file = self._folder / f"{name}.txt"
            answer = self._answers[name] = asyncio.get_running_loop().create_future()
            settlement: Settlement = "withdrawn"
            try:
                file.write_text(text.whole, encoding="utf-8")
                request = HeldRequest(name, outgoing.host, text.line, text.opening, file, text.gist)
                self._report(RequestHeld(self._lane, request))
                settlement = "approved" if await asyncio.wait_for(answer, PATIENCE_SECONDS) else "denied"
                self._earlier[digest.digest()] = settlement
            except TimeoutError:
                settlement = "unanswered"
            finally:
                del self._answers[name]
                file.unlink(missing_ok=True)
                self._report(RequestSettled(self._lane, name, settlement))
            return settlement
