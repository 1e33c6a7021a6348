"""Finds the hosts that a project's tests stand in for, with mocks that a proxy would get in the way of.

nock, HTTPretty and VCR go by the address that a client connects to, which with a proxy is the proxy's. Mocks that
replace a whole client, such as `responses` and `httpmock`, do not care.
"""

import os
import re
from contextlib import suppress

from fanlane.ecosystems.file_kinds import SOURCES, ending_of
from fanlane.model.snapshot import Snapshot
from fanlane.workspace.snapshot.store import file_paths, layer_of

_MOST_FILES, _READ, _MOST_HOSTS = 5000, 256 << 10, 100
_RECORDINGS = frozenset((".yaml", ".yml", ".json"))
_TEST = re.compile(r"(?:\A|[/._-])(?:conftest|tests?|specs?|mocks?|fixtures?|cassettes?)[/._-]", re.IGNORECASE)
_MOCKING = re.compile(
    rb"""["'/](?:nock|msw|mitm|webmock|vcr)["'/]|(?:import|from) (?:httpretty|vcr|mocket|pook)\b"""
    rb"""|(?:patch|setattr)[\w.]*\(\s*["']?(?:socket|http\.client)\b"""
)
_HOST = rb"https?://([a-z\d][a-z\d-]{0,62}(?:\.[a-z\d-]{1,63}){1,8})(?![\w.@-])"
_IN_CODE = re.compile(rb"""["'`]""" + _HOST)
_IN_CASSETTE = re.compile(rb"""(?:uri|"scope")"?: ["']?""" + _HOST)


def mocked_hosts(snapshot: Snapshot) -> tuple[str, ...]:
    layer, hosts = layer_of(snapshot), set[bytes]()
    tests = sorted(filter(_is_read, file_paths(snapshot)))
    for path in tests[:_MOST_FILES]:
        with suppress(OSError), open(layer.locate(path), "rb", opener=_unless_link) as file:
            text = file.read(_READ)
            if ending_of(path) not in SOURCES:
                hosts.update(_IN_CASSETTE.findall(text))
            elif b"://" in text and _MOCKING.search(text):
                hosts.update(_IN_CODE.findall(text))
    return tuple(sorted(host.decode() for host in hosts)[:_MOST_HOSTS])


def _is_read(path: str) -> bool:
    ending = path[path.rfind(".") :]
    if ending in _RECORDINGS:
        return "cassette" in path or "nock" in path
    return ending in SOURCES and bool(_TEST.search(path))


def _unless_link(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW)
