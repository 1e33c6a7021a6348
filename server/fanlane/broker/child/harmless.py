"""Which requests pass the gate unasked. What is not known to be harmless waits."""

import json
import re
from collections.abc import Iterable
from urllib.parse import unquote

from mitmproxy import http

from fanlane.broker.child import meter, vendor_web

_SAFE_METHODS = (b"GET", b"HEAD", b"OPTIONS")
# Many frameworks let a header or a query field stand for the method.
_OVERRIDING_HEADER = re.compile(r"(?!access-control-request-method$).*method", re.I)
_OVERRIDING_FIELD = re.compile(r"[?&;][^=&;]*((?<![a-z])[_$. +](http)?method|method.?override|http.?method)", re.I)
_COUNTS_TOKENS = re.compile(r"(/messages/count_tokens|/responses/input_tokens|:countTokens)$")
_BELOW_A_BASE_URL = re.compile(
    r"(/v1(beta)?)?/(messages(/count_tokens)?|(chat/)?completions|responses(/compact|/input_tokens)?|embeddings"
    r"|models/\w[\w.-]*:((streamG|g)enerateContent|countTokens))"
)
_GIT_FETCH = re.compile(r"/[\w-]+/[\w-][\w.-]*/git-upload-pack")
_MCP_READS = re.compile(
    r"initialize|ping|notifications/[\w/]+|(tools|prompts|resources|resources/templates)/list"
    r"|resources/(read|subscribe|unsubscribe)|prompts/get|completion/complete|logging/setLevel"
)
_IN_UTF8 = re.compile(r"application/json(; ?charset=utf-8)?", re.I)


def overrides_method(header: str) -> bool:
    return _OVERRIDING_HEADER.match(header) is not None


def only_reads(request: http.Request, name: str) -> bool:
    """By its own account: a site may change things on any request."""
    if request.trailers or any(map(overrides_method, request.headers)):
        return False
    if name == "github.com" and request.method == "POST":
        # Git fetches with a POST. On another host, such a path could lead anywhere.
        return _GIT_FETCH.fullmatch(request.path) is not None
    is_plain = request.data.method in _SAFE_METHODS and not request.raw_content
    return is_plain and not _OVERRIDING_FIELD.search(unquote(request.path))


def is_model_call(request: http.Request) -> bool:
    """Of a request that has a model vendor's key. Other services have a /messages too."""
    path = request.path.partition("?")[0]
    is_known = meter.format_of(path) or meter.is_unmetered(path, paid=True) or vendor_web.is_search(path)
    return request.method == "POST" and bool(is_known or _COUNTS_TOKENS.search(path))


def prompts_a_model(request: http.Request) -> bool:
    """Of a request to a host that may be no model's: whether its body, too, is that of a model call."""
    fields = meter.as_object(meter.parse(request.get_content(strict=False) or b""))
    has_prompt = "model" in fields and bool(fields.keys() & {"messages", "input", "prompt"})
    return has_prompt or bool(fields.keys() & {"contents", "generateContentRequest"} and "/models/" in request.path)


def is_models_address(url: str, base_urls: Iterable[str]) -> bool:
    """The path has to be exact, as a model's server has other pages too."""
    address = url.partition("?")[0]
    return any(address.startswith(base) and _BELOW_A_BASE_URL.fullmatch(address, len(base)) for base in base_urls)


def calls_no_tool(request: http.Request) -> bool:
    """Of a request to an MCP server: whether it only opens, reads or ends a session."""
    if not request.raw_content:
        return request.method != "POST"
    if not _IN_UTF8.fullmatch(request.headers.get("content-type", "")):
        return False
    try:
        sent = json.loads(request.raw_content.decode(), object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError):
        return False
    return all(map(_is_routine, sent if isinstance(sent, list) else [sent]))


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """Of two fields with one name, a server may read the other."""
    if len({name.casefold() for name, _ in pairs}) < len(pairs):
        raise ValueError("a field is repeated")
    return dict(pairs)


def _is_routine(message: object) -> bool:
    match message:
        case {"method": str(method)}:
            return _MCP_READS.fullmatch(method) is not None
        case {"jsonrpc": _, "id": _, "result": dict(result), **rest}:
            # The answer to a server's ping, or to its asking for folders. Any other may confirm something.
            return not rest and result.keys() <= {"roots"}
    return False
