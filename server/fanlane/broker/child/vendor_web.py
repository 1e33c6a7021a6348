"""Finds the calls that have a vendor search or fetch the web. They would reach hosts that the lane may not."""

import re
from urllib.parse import unquote

from fanlane.broker.child.meter import Json, as_object
from fanlane.broker.child.refusal import Denied

_TOOL_TYPE = re.compile(r"(\w+:)?(web_search|web_fetch|x_search|browser_search|mcp)\w*")
_TOOL_FIELD = re.compile(r"google_?search\w*|url_?context|enterprise_?web_?search|mcp_?servers", re.I)
_REQUEST_FIELDS = ("mcp_servers", "web_search_options")
# Only these are searched: the arguments of an agent's own tool may well name an address.
_NESTING = (
    "messages",
    "contents",
    "content",
    "parts",
    "output",
    "source",
    "image_url",
    "file",
    "fileData",
    "file_data",
)
_ADDRESSES = ("url", "image_url", "file_url", "file_data", "fileUri", "file_uri")


def refusal() -> Denied:
    return Denied(
        "This lane may not have its vendor search or fetch the web. "
        "The user can permit that for new runs with `web_search = true` under [network]."
    )


def is_search(path: str) -> bool:
    """Codex's search is a request of its own."""
    return unquote(path).rstrip("/").endswith("/alpha/search")


def is_asked_for(request: Json) -> bool:
    """Of a model call, in any vendor's format."""
    # These two are OpenRouter's.
    plugins = [each.get("id") for each in _objects(request.get("plugins"))]
    is_online = str(request.get("model")).endswith(":online") or "web" in plugins
    return is_online or any(request.get(name) not in (None, []) for name in _REQUEST_FIELDS) or _reaches_out(request)


def _reaches_out(request: Json) -> bool:
    waiting = [request, *_objects(request.get("input"))]
    for part in waiting:
        for tool in _objects(part.get("tools")):
            if _TOOL_TYPE.fullmatch(str(tool.get("type"))) or any(map(_TOOL_FIELD.fullmatch, tool)):
                return True
        if any(isinstance(text := part.get(name), str) and re.match(r"\s*https?:", text, re.I) for name in _ADDRESSES):
            return True
        waiting += (each for name in _NESTING for each in _objects(part.get(name)))
    return False


def _objects(value: object) -> list[Json]:
    return [each for each in map(as_object, value if isinstance(value, list) else [value]) if each]
