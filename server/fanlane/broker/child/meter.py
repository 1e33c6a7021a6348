"""Reads one model call's token counts from its reply, in the formats of Anthropic, OpenAI and Gemini."""

import contextlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from fanlane.broker.child.prices import Cost, cost_of
from fanlane.model.network import Price, Usage

if TYPE_CHECKING:
    from genai_prices import Usage as Counts

type Json = dict[str, Any]


@dataclass(frozen=True)
class Format:
    path: str
    provider: str
    flavor: str
    """The provider and the flavor under which genai-prices reads this format's counts."""


RESPONSES = Format(r"/responses(/compact)?$", "openai", "responses")
_ANTHROPIC = Format(r"/messages$", "anthropic", "default")
_GEMINI = Format(r"/models/(?P<model>[^/:]+):(stream)?generatecontent$", "google", "default")
_FORMATS = (
    RESPONSES,
    _ANTHROPIC,
    _GEMINI,
    Format(r"/completions$", "openai", "chat"),
    Format(r"/embeddings$", "openai", "embeddings"),
)
# Bedrock's and Vertex AI's own forms of a call.
_OF_CLOUD = re.compile(r"(/model/.+/(invoke|converse)[a-z-]*|:(stream)?rawpredict)$")
# Batches, and calls whose replies have no counts.
_UNMETERED = re.compile(
    r"(:(predict\w*|\w*embedcontents?|\w*generatecontent)|/v1/(.+/)?(batches|images/\w+|audio/\w+|videos))$"
)

_BYTES_PER_TOKEN = 4
_FEWEST_BYTES_PER_TOKEN = 2
_LONGEST_OUTPUT = 128_000
"""In tokens, for a request that sets no limit."""
_LONGEST_EVENT = 32 << 20
_OUTPUT_LIMITS = ("max_tokens", "max_output_tokens", "max_completion_tokens", "maxOutputTokens")
_WRITTEN_FIELDS = frozenset(("text", "content", "delta", "thinking", "partial_json", "arguments", "reasoning_content"))


def format_of(path: str) -> tuple[Format, str] | None:
    """The format that a path stands for, and the model if the path names it."""
    for format_ in _FORMATS:
        if found := re.search(format_.path, unquote(path).lower().rstrip("/")):
            return format_, found.groupdict().get("model", "")
    return None


def is_unmetered(path: str, *, paid: bool) -> bool:
    """Of a path that has no format, whether it is known to cost money all the same.

    A cloud's does even with no key of ours, as a gateway may log in for the lane.
    """
    path = unquote(path).lower().rstrip("/")
    return bool(_OF_CLOUD.search(path) or (paid and _UNMETERED.search(path)))


def parse(data: bytes) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return None


def as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


class ModelCall:
    def __init__(
        self, format_: Format, model: str, request: Json, size: int, host: str, prices: Mapping[str, Price]
    ) -> None:
        self.model = model
        self.in_background = bool(request.get("background"))
        self._format = format_
        self._size = size
        self._host = host
        self._prices = prices
        limits = map((request | as_object(request.get("generationConfig"))).get, _OUTPUT_LIMITS)
        self._most_output = max((n for n in limits if isinstance(n, int) and 0 < n < 10**7), default=_LONGEST_OUTPUT)
        self._tier: dict[str, str] = {}
        self._note_tier(request)
        self._answered_as = ""
        self._counts: Json = {}
        self._counted_in_full = False
        self._written = 0
        self._unread = bytearray()
        self._event: list[bytes] = []

    def feed(self, data: bytes) -> None:
        """Takes the reply's body in any pieces. Its first byte tells JSON from an event stream."""
        if len(self._unread) < _LONGEST_EVENT:
            self._unread += data
        if self._unread[:64].lstrip().startswith((b"{", b"[")) or b"\n" not in data:
            return
        *lines, self._unread = self._unread.split(b"\n")
        for line in lines:
            if line.startswith(b"data:"):
                self._event.append(bytes(line[5:]))
            elif not line.strip() and self._event:
                self.see(as_object(parse(b"\n".join(self._event))))
                self._event.clear()

    def see(self, event: Json) -> None:
        """Takes one event, or a whole reply."""
        self._written += _written(event)
        reply = as_object(event.get("message")) or as_object(event.get("response")) or event
        if isinstance(model := reply.get("model") or reply.get("modelVersion"), str):
            self._answered_as = model
        counts = as_object(reply.get("usage") or reply.get("usageMetadata"))
        if not counts and self._format.flavor == "chat":
            counts = _from_timings(as_object(reply.get("timings")))
        self._counts |= {name: count for name, count in counts.items() if count is not None}
        self._note_tier(reply | counts)
        if self._format is _GEMINI:
            candidates = reply.get("candidates")
            ended = not isinstance(candidates, list) or any("finishReason" in as_object(one) for one in candidates)
            self._counted_in_full |= ended and bool(self._counts)
        elif counts and event.get("type") != "message_start":
            self._counted_in_full = True

    def most_cost(self, known_input: int) -> float | None:
        """`known_input` stands in for a history that the vendor keeps and the request only points to."""
        from genai_prices import Usage as Counts

        most_input = max(self._size // _FEWEST_BYTES_PER_TOKEN, known_input)
        cost = self._cost(Counts(input_tokens=most_input, output_tokens=self._most_output))
        return cost.dollars if cost else None

    def usage(self) -> Usage:
        """Once the reply has ended. What the vendor did not count is estimated from lengths."""
        from genai_prices import Usage as Counts

        rest = parse(b"\n".join((*self._event, self._unread.removeprefix(b"data:"))))
        for event in rest if isinstance(rest, list) else [rest]:
            self.see(as_object(event))
        counts = self._vendor_counts()
        estimated = counts is None or not self._counted_in_full
        if counts is None:
            counts = Counts(input_tokens=self._size // _BYTES_PER_TOKEN)
        if estimated:
            counts.output_tokens = max(counts.output_tokens, self._written // _BYTES_PER_TOKEN)
        read, written, cached = int(counts.input_tokens), int(counts.output_tokens), int(counts.cache_read_tokens)
        if cost := self._cost(counts):
            return Usage(read, written, cached, 1, cost.dollars, estimated or cost.is_estimate)
        return Usage(read, written, cached, 1, None, estimated)

    def _vendor_counts(self) -> "Counts | None":
        from genai_prices.data_snapshot import get_snapshot

        if self._counts:
            provider = get_snapshot().find_provider(None, self._format.provider, None)
            with contextlib.suppress(ValueError, TypeError):
                reply = {"usage": self._counts, "usageMetadata": self._counts}
                return provider.extract_usage(reply, api_flavor=self._format.flavor)[1]
        return None

    def _cost(self, counts: "Counts") -> Cost | None:
        return cost_of(counts, (self._answered_as, self.model), self._host, self._tier, self._prices)

    def _note_tier(self, fields: Json) -> None:
        self._tier |= {name: fields[name] for name in ("service_tier", "speed") if isinstance(fields.get(name), str)}


def _from_timings(timings: Json) -> Json:
    """A chat stream has counts only if its request asked for them, but llama.cpp's always ends with its own."""
    match timings:
        case {"prompt_n": int(read), "cache_n": int(cached), "predicted_n": int(written)}:
            details = {"cached_tokens": cached}
            return {"prompt_tokens": read + cached, "prompt_tokens_details": details, "completion_tokens": written}
    return {}


def _written(value: object, depth: int = 0) -> int:
    """How many characters of the model's output an event carries."""
    if depth > 8:
        return 0
    if isinstance(value, list):
        return sum(_written(item, depth + 1) for item in value)
    return sum(
        len(item) if isinstance(item, str) and name in _WRITTEN_FIELDS else _written(item, depth + 1)
        for name, item in as_object(value).items()
    )
