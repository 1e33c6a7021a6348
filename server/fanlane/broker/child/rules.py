"""Decides whether a request may leave, and whether a key goes with it."""

import base64
import re
from collections.abc import Callable
from urllib.parse import quote, unquote

from mitmproxy import http

from fanlane.broker.child.lane import BrokeredLane
from fanlane.broker.child.refusal import Denied
from fanlane.broker.routing import Address, proxy_address
from fanlane.model.network import (
    KEY_FIELD,
    Credential,
    HostDenied,
    NoKey,
    covers,
    is_loopback,
    join_host,
    shown_host,
    split_host,
)

_LOGIN_HEADERS = ("authorization", "x-api-key", "x-goog-api-key", "api-key")
_METHOD_OVERRIDES = ("x-http-method-override", "x-http-method", "x-method-override")
_METHOD = re.compile(rb"[A-Za-z-]{1,20}")
_LOGIN_PATH = re.compile(r"/(oauth2?|login|signin|logout|refresh|revoke|(access_)?tokens?|api[_-]?keys?)([/.]|$)", re.I)
# A server may read these as another path than the one that was checked.
_AMBIGUOUS_PATH = re.compile(r"/\.\.?(/|$)|//|[\\;#%?\x00-\x1f]")


def check_target(lane: BrokeredLane, request: http.Request) -> Address:
    """`request.host` is where the connection will go. The Host header is only the lane's claim."""
    try:
        name, port = split_host(join_host(request.host.encode("idna").decode(), request.port))
    except ValueError:
        raise Denied("That is not a host name.") from None
    if port is None or name.startswith("*"):
        raise Denied("That is not a host name.")
    name = lane.behind(name, port)
    host = shown_host(name, port)
    if lane.upstream.proxy and (name, port) == proxy_address(lane.upstream.proxy):
        raise Denied(f"{host} is the broker's own proxy, which no lane may address.")
    if covers(lane.policy.allowed, name, port):
        return name, port
    if is_loopback(name):
        raise Denied(
            f"Port {port} of the user's machine is closed to this lane. "
            f"The user can add {port} to `ports` under [network]."
        )
    lane.report(HostDenied(lane.name, host))
    raise Denied(
        f"{host} is not allowed for this lane. "
        f"The user can allow it for lane {lane.name}, or add it to `allow` under [network]."
    )


def check_names(lane: BrokeredLane, flow: http.HTTPFlow, name: str, port: int) -> None:
    """A server that hosts many sites picks one by these, so each must name the host that was allowed."""
    request = flow.request
    claims = [*request.headers.get_all("host"), *filter(None, (request.authority, flow.client_conn.sni))]
    try:
        agree = all(lane.behind(said, port) == name and at in (None, port) for said, at in map(split_host, claims))
    except ValueError:
        agree = False
    if not agree or not request.path.startswith("/"):
        raise Denied(f"The request names another host than {name}, to which it was sent.")
    if lane.gate and not _METHOD.fullmatch(request.data.method):
        raise Denied("That is not a method.")  # It is shown among fanlane's own words.


def choose_credential(lane: BrokeredLane, request: http.Request, name: str, port: int) -> Credential | None:
    """The credential whose placeholder the request carries, if its key may go there."""
    own = lane.credentials_for(name, port)
    if not own:
        return None
    path = request.path.partition("?")[0]
    if not covers(lane.policy.hosts, name, port):
        _refuse_other_keys(request, name, [lane.placeholders[credential.name] for credential in own])
        # A gateway's other pages can show its keys to any caller, or belong to other accounts.
        if all(each.gateway and not may_carry(each, request.method, path) for each in own):
            raise Denied(
                f"This lane may only call models at {name}. "
                f"For more, the user can add {shown_host(name, port)} to `allow` under [network]."
            )
    fields = [_readable(value) for field, value in request.headers.items(multi=True) if KEY_FIELD.search(field)]  # type: ignore[no-untyped-call]
    fields += [value for field, value in _query(request) if KEY_FIELD.search(field)]
    for credential in own:
        # Without a key to ask for, a gateway still needs its headers.
        is_keyless = isinstance(credential.source, NoKey) and may_carry(credential, request.method, path)
        if is_keyless or any(lane.placeholders[credential.name] in value for value in fields):
            if request.scheme != "https" and not (credential.gateway and credential.gateway.scheme == "http"):
                raise Denied(f"The key '{credential.name}' travels only over TLS. Use https://{name}.")
            if not may_carry(credential, request.method, path):
                raise Denied(
                    f"The key '{credential.name}' is not sent with this method and path. "
                    f"The user can add them to `paths` in [credentials.{credential.name}]."
                )
            return credential
    return None


def may_carry(credential: Credential, method: str, path: str) -> bool:
    decoded = unquote(path)
    if _AMBIGUOUS_PATH.search(decoded) or method == "TRACE":
        return False
    if not credential.paths:
        return not is_login(path)
    return any(_matches(rule, method, path) and _matches(rule, method, decoded) for rule in credential.paths)


def is_login(path: str) -> bool:
    return _LOGIN_PATH.search(unquote(path)) is not None


def put_key(request: http.Request, placeholder: str, key: str) -> None:
    """Only a field that is meant for a key gets one. Any other might be stored or shown by the vendor."""
    for field in _METHOD_OVERRIDES:
        request.headers.pop(field, None)
    for field in filter(KEY_FIELD.search, list(request.headers)):
        values = request.headers.get_all(field)
        request.headers.set_all(
            field, [_within(value, lambda text: text.replace(placeholder, key)) for value in values]
        )
    if query := _query(request):
        # Piece by piece, so that the rest of the query keeps its spelling.
        pieces = request.path.partition("?")[2].split("&")
        request.path = f"{request.path.partition('?')[0]}?" + "&".join(
            piece.replace(placeholder, quote(key, "")) if KEY_FIELD.search(field) else piece
            for (field, _), piece in zip(query, pieces, strict=True)
        )


def _refuse_other_keys(request: http.Request, name: str, placeholders: list[str]) -> None:
    """Another key would bill someone else, or carry the project into someone else's account."""
    logins = [_readable(value) for field in _LOGIN_HEADERS for value in request.headers.get_all(field)]
    logins += [value for field, value in _query(request) if unquote(field) == "key"]
    if any(login and not any(placeholder in login for placeholder in placeholders) for login in logins):
        raise Denied(
            f"The request to {name} has a key that is not this lane's. Use the one in the lane's environment. "
            f"The user can permit other keys by adding {name} to `allow` under [network]."
        )


def _matches(rule: str, method: str, path: str) -> bool:
    only_method, _, pattern = rule.rpartition(" ")
    start = re.escape(pattern.removesuffix("$") if pattern.endswith("$") else pattern.rstrip("/"))
    below = "" if pattern.endswith("$") else "(/.*)?"
    return only_method in ("", method) and re.fullmatch(start.replace(r"\*", "[^/]*") + below, path) is not None


def _query(request: http.Request) -> list[tuple[str, str]]:
    query = request.path.partition("?")[2]
    return [piece.partition("=")[::2] for piece in query.split("&")] if query else []


def _basic_login(value: str) -> str | None:
    scheme, _, encoded = value.partition(" ")
    try:
        return base64.b64decode(encoded.strip(), validate=True).decode() if scheme.lower() == "basic" else None
    except ValueError:
        return None


def _readable(value: str) -> str:
    return _basic_login(value) or value


def _within(value: str, change: Callable[[str], str]) -> str:
    login = _basic_login(value)
    return change(value) if login is None else f"Basic {base64.b64encode(change(login).encode()).decode()}"
