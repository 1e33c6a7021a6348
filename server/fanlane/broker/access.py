"""What a lane is given so that its tools find the broker and trust it."""

import secrets
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from fanlane.model.errors import UsageError
from fanlane.model.network import Credential, NetworkPolicy, split_host
from fanlane_providers.linux.layout import HOSTNAME

TRUST_TARGET = Path("/run/fanlane-trust")
"""Where a lane must see the folder `LaneAccess.trust`."""
CA_NAME = "ca.pem"

_PROXY_PORT = 19128
"""Below the ephemeral range, and no well-known server's."""
_PROXY_VARIABLES = ("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# Python's urllib and Node know no ranges, so the addresses that tests tend to use are spelled out as well.
_ALSO_LOCAL = (
    ".localhost",
    HOSTNAME,
    "0.0.0.0",
    "::",
    "127.0.0.0/8",
    "127.0.1.1",
    *(f"127.0.0.{n}" for n in range(2, 10)),
)
_NEVER_REAL = (".example", ".invalid")
_CA_VARIABLES = (
    "SSL_CERT_FILE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "REQUESTS_CA_BUNDLE",
    "PIP_CERT",
    "NODE_EXTRA_CA_CERTS",
    "CARGO_HTTP_CAINFO",
    "CODEX_CA_CERTIFICATE",
    "DENO_CERT",
    "AWS_CA_BUNDLE",
)
# Agents tell one kind of key from another by its first letters.
_PREFIXES = {"ANTHROPIC_API_KEY": "sk-ant-api03-", "CLAUDE_CODE_OAUTH_TOKEN": "sk-ant-oat01-", "OPENAI_API_KEY": "sk-"}


@dataclass(frozen=True)
class LaneAccess:
    sockets: Mapping[int, Path]
    """From a port on the lane's loopback to the unix socket behind it. The first is the proxy."""
    trust: Path
    """A folder with the broker's certificate, to be shown read-only at `TRUST_TARGET`."""
    env: Mapping[str, str]


def proxy_port(policy: NetworkPolicy) -> int:
    return next(port for port in range(_PROXY_PORT, 65536) if port not in policy.ports)


def make_placeholders(policy: NetworkPolicy) -> dict[str, str]:
    """By credential name. Each is new, and only this lane's socket knows it."""
    owners: dict[str, str] = {}
    for credential in policy.credentials:
        if (other := owners.setdefault(credential.env, credential.name)) != credential.name:
            raise UsageError(
                f"The credentials '{other}' and '{credential.name}' both use {credential.env}. Grant one of them."
            )
    return {
        name: f"{_PREFIXES.get(env, '')}fanlane-placeholder-{secrets.token_hex(16)}" for env, name in owners.items()
    }


def lane_environment(policy: NetworkPolicy, placeholders: Mapping[str, str]) -> dict[str, str]:
    env = dict.fromkeys(_PROXY_VARIABLES, f"http://127.0.0.1:{proxy_port(policy)}")
    env |= proxy_exemptions(policy)
    env |= dict.fromkeys(_CA_VARIABLES, str(TRUST_TARGET / CA_NAME))
    # With the first alone, every Node 22 process warns on stderr. Older ones refuse the option that names one warning.
    env |= {"NODE_USE_ENV_PROXY": "1", "NODE_NO_WARNINGS": "1"}
    for credential in policy.credentials:
        env[credential.env] = placeholders[credential.name]
        if (gateway := credential.gateway) and gateway.variable:
            env[gateway.variable] = gateway.lane_url
        if credential.env == "GITHUB_TOKEN":
            env |= _git_login(credential, placeholders[credential.name])
    return env


def proxy_exemptions(policy: NetworkPolicy, mocked: Collection[str] = (), *, is_check: bool = False) -> dict[str, str]:
    """Variables that keep a test's own server, and the hosts that it mocks, away from the proxy.

    They open nothing: what goes around the proxy finds no network. An allowed host is never among them.
    """
    allowed = [split_host(host)[0] for host in policy.allowed]
    others = (
        name for name in (*_ALSO_LOCAL, *_NEVER_REAL, *mocked) if not any(_overlaps(name, each) for each in allowed)
    )
    exempt = ",".join(dict.fromkeys((*_LOOPBACK, *others)))
    env = {"NO_PROXY": exempt, "no_proxy": exempt}
    if is_check and not allowed:
        # The proxy could only deny. Python, Node and Ruby read the small letters first, so every mock works there.
        # Go and uv read the capitals first. They and these other tools still get a denial that names the host.
        proxy = f"http://127.0.0.1:{proxy_port(policy)}"
        env |= {"no_proxy": "*", "PIP_PROXY": proxy, "npm_config_noproxy": exempt, "CURL_HOME": str(TRUST_TARGET)}
    return env


def trust_files(certificate: bytes) -> dict[str, bytes]:
    """What is in the folder `LaneAccess.trust`."""
    return {CA_NAME: certificate, ".curlrc": f'noproxy = "{proxy_exemptions(NetworkPolicy())["NO_PROXY"]}"\n'.encode()}


def _overlaps(exempt: str, allowed: str) -> bool:
    """Some clients exempt every name that ends with an entry, even in the middle of a word."""
    return allowed.endswith(exempt.lstrip(".")) or (allowed.startswith("*.") and exempt.endswith(allowed[1:]))


def _git_login(credential: Credential, placeholder: str) -> dict[str, str]:
    """Git reads no token from a variable of its own."""
    helper = f"!f() {{ echo username=x-access-token; echo password={placeholder}; }}; f"
    env = {"GIT_CONFIG_COUNT": str(len(credential.hosts))}
    for index, host in enumerate(credential.hosts):
        env |= {f"GIT_CONFIG_KEY_{index}": f"credential.https://{host}.helper", f"GIT_CONFIG_VALUE_{index}": helper}
    return env
