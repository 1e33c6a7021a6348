"""A remote server, as the broker needs it."""

import base64
import re
from urllib.parse import quote, unquote, urlsplit

from fanlane.model.errors import UsageError
from fanlane.model.mcp import McpGrant, RemoteServer
from fanlane.model.network import SCHEME_PORTS, is_loopback, join_host, shown_host, split_host
from fanlane.service.start.gateways.destination import headers_of
from fanlane.service.start.mcp.definitions import Definition
from fanlane.service.start.mcp.secrets import in_path, secrets_of

_MAY_BE_SECRET = r"(?<=/)(?=[^/]*\d)[^/]{16,}|[^/]{32,}"
_IN_A_URL = "%/?=&:@!$'()*+,;~"


def remote_server(definition: Definition, name: str, subject: str) -> tuple[McpGrant, RemoteServer]:
    try:
        parts = urlsplit(definition.url)
        host, port = split_host(parts.netloc.rpartition("@")[2])
        if parts.scheme not in SCHEME_PORTS or host.startswith("*"):
            raise ValueError("not an address")
    except ValueError:
        # The text is not repeated: it may hold a secret.
        raise UsageError(f"{subject} has no usable address. Write it like https://mcp.example.test/mcp.") from None
    # To a client, this address is its own machine.
    host = "127.0.0.1" if host == "0.0.0.0" else host
    site, path = f"{parts.scheme}://{join_host(host, port)}", parts.path or "/"
    headers = headers_of(definition.headers.items(), subject)
    secrets = remote_secrets(definition)
    if parts.username and "authorization" not in map(str.lower, headers):
        login = unquote(parts.username) + ":" + unquote(parts.password or "")
        headers["Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
    shown = re.sub("|".join([_MAY_BE_SECRET, *map(re.escape, secrets)]), "***", path)
    url = site + quote(path + (f"?{parts.query}" if parts.query else ""), _IN_A_URL, errors="replace")
    server = RemoteServer(name, url, shown, definition.is_sse, headers, tuple(secrets))
    exposed = ", unencrypted" * (parts.scheme == "http" and not is_loopback(host))
    kept = ["the broker holds its secrets, and sends them only to that address"] * bool(secrets)
    hosts = (shown_host(*server.address),)
    return McpGrant(name, definition.file, f"at {site}{shown}{exposed}", hosts, tuple(kept)), server


def remote_secrets(definition: Definition) -> list[str]:
    """Longest first."""
    path = definition.url.partition("?")[0].partition("://")[2].partition("/")[2]
    found = {*(each.value for each in secrets_of(definition)), *in_path(path)}
    return sorted(found, key=lambda value: (-len(value), value))
