"""Tries a key with a request that costs nothing, by the way that the broker would send it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import httpx

from fanlane.broker.certificates import trusting
from fanlane.broker.proxy import proxy_login
from fanlane.broker.routing import proxy_for, route, with_gateways, with_own_routes
from fanlane.model.errors import FanlaneError, UsageError
from fanlane.model.keys import Keys
from fanlane.model.mcp import RemoteServer
from fanlane.model.network import (
    SCHEME_PORTS,
    Credential,
    NetworkPolicy,
    Upstream,
    is_loopback,
    join_host,
    shown_host,
    split_host,
)
from fanlane.model.text import one_line

SECONDS = 15
_PATHS = {"anthropic": "/v1/models", "openai": "/v1/models", "google": "/v1beta/models", "github": "/user"}
# It lists its models to anyone, but describes a key only to its holder.
_OPENROUTER, _OPENROUTER_KEY = "openrouter.ai", "/api/v1/key"


@dataclass(frozen=True)
class Trial:
    outcome: Literal["accepted", "refused", "unreachable", "untried"]
    reason: str = ""
    """It has nothing of the reply's body, in which a vendor may repeat the key."""


def try_key(
    credential: Credential, vendor: str, variable: str, key: str, upstream: Upstream, environ: Mapping[str, str]
) -> Trial:
    """`vendor` is whose API is spoken there, and `variable` the one from which its agent would take the key."""
    host = "api.github.com" if vendor == "github" and "api.github.com" in credential.hosts else credential.hosts[0]
    if vendor not in _PATHS or host.startswith("*"):
        return Trial("untried", "fanlane knows no free request for it")
    url = _address(credential, host, _PATHS[vendor])
    common = {"user-agent": "fanlane", "anthropic-version": "2023-06-01", **credential.headers}
    with_key = {**_key_header("openai" if host == _OPENROUTER else vendor, variable, key), **common}
    upstream = with_gateways(upstream, NetworkPolicy(credentials=(credential,)))
    try:
        status = _status(url, with_key, upstream, environ)
        # Some gateways list their models to anyone.
        if status == 200 and credential.gateway and _status(url, common, upstream, environ) == 200:
            return Trial("untried", "it answers just the same with no key")
    except httpx.HTTPError as error:
        return Trial("unreachable", _explained(error, upstream).replace(key, "the key"))
    if status == 200:
        return Trial("accepted")
    # Google answers a bad key with 400.
    if status in (401, 403) or (status == 400 and vendor == "google"):
        return Trial("refused", f"status {status}")
    if 300 <= status < 400:
        return Trial("unreachable", f"It redirects to another address (status {status}), where the key may not go.")
    if status == 407 or status >= 500:
        return Trial("unreachable", f"It, or a proxy on the way, answered with status {status}. Try again later.")
    return Trial("untried", f"it answered a request for its models with status {status}")


def try_server(server: RemoteServer, upstream: Upstream, environ: Mapping[str, str]) -> None:
    """Asks for what no MCP server minds, and refuses one that is not there or does not let its caller in."""
    headers = {"user-agent": "fanlane", "accept": "application/json, text/event-stream", **server.headers}
    ping = {"jsonrpc": "2.0", "id": 0, "method": "ping"}
    try:
        status = _status(httpx.URL(server.url), headers, with_own_routes(upstream, [server.address]), environ, ping)
    except httpx.HTTPError as error:
        name, port = server.address
        is_local = is_loopback(name) and "CERTIFICATE" not in str(error)
        why = "Start it, or leave it out." if is_local else _explained(error, upstream)
        why = Keys(dict.fromkeys(server.secrets, "mcp")).hidden_in(why)
        where = shown_host(name, port)
        raise FanlaneError(f"The MCP server '{server.name}' cannot be reached at {where}. {why}") from None
    if status == 401:
        raise UsageError(server.refused_login)


def _address(credential: Credential, host: str, path: str) -> httpx.URL:
    if host == _OPENROUTER:
        return httpx.URL(f"https://{host}{_OPENROUTER_KEY}")
    if not (gateway := credential.gateway):
        return httpx.URL(f"https://{host}{path}")
    # OpenAI's clients expect the API's version in a gateway's address, and others add it.
    return httpx.URL(gateway.url + ("/models" if re.search(r"/v\d\w*$", gateway.path) else path))


def _key_header(vendor: str, variable: str, key: str) -> dict[str, str]:
    if vendor == "google":
        return {"x-goog-api-key": key}
    if vendor == "anthropic" and variable != "ANTHROPIC_AUTH_TOKEN":
        return {"x-api-key": key}
    return {"authorization": f"Bearer {key}"}


def _status(
    url: httpx.URL, headers: Mapping[str, str], upstream: Upstream, environ: Mapping[str, str], body: object = None
) -> int:
    name, port = split_host(url.netloc.decode())[0], url.port or SCHEME_PORTS[url.scheme]
    trust, proxy = trusting(upstream.ca_file), None
    if upstream.proxy and (way := proxy_for(upstream, name, port)):
        login = proxy_login(upstream, environ)
        proxy = httpx.Proxy(
            upstream.proxy,
            ssl_context=trust if way[0] == "https" else None,
            headers={"proxy-authorization": login} if login else None,
        )
    target = url.copy_with(netloc=join_host(*(route(upstream, name, port) or (name, port))).encode())
    sent = httpx.Headers({**headers, "host": url.netloc.decode()}, encoding="utf-8")
    # A route changes the address and not the name. With a proxy there is none, and the name would be asked of it.
    extensions = {} if proxy else {"sni_hostname": name}
    with (
        httpx.Client(verify=trust, proxy=proxy, trust_env=False, follow_redirects=False, timeout=SECONDS) as client,
        client.stream("POST" if body else "GET", target, json=body, headers=sent, extensions=extensions) as reply,
    ):
        return reply.status_code


def _explained(error: httpx.HTTPError, upstream: Upstream) -> str:
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return "Its certificate is not trusted. If your company has its own authority, name it: [network] ca_file."
    cause = f"No answer came in {SECONDS} s" if isinstance(error, httpx.TimeoutException) else one_line(str(error))
    fix = f"your proxy, {upstream.proxy}" if upstream.proxy else "whether you need a proxy (HTTPS_PROXY)"
    return f"{cause.rstrip('.')}. Check your network, and {fix}."
