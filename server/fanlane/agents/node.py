"""Installs Node from its official distribution, for a machine that has none that the agents can use."""

import hashlib
import platform
import re
import ssl
import sys
import tarfile
import tempfile
from collections.abc import Mapping
from pathlib import Path

import httpx

from fanlane.agents.catalogue import NODE
from fanlane.agents.locate import node_major
from fanlane.ecosystems.places import node_folder
from fanlane.fs.create import building
from fanlane.fs.locks import locked
from fanlane.model.errors import FanlaneError
from fanlane.model.progress import Report
from fanlane.model.text import byte_size, one_line

_OFFICIAL = "https://nodejs.org/dist"
_MIRRORS = ("NODEJS_ORG_MIRROR", "NVM_NODEJS_ORG_MIRROR", "FNM_NODE_DIST_MIRROR")
_PROCESSORS = {"x86_64": "x64", "aarch64": "arm64"}
_OWN_WAY = f"Install Node {NODE} or newer with your system's package manager."


def install_node(environ: Mapping[str, str], trust: ssl.SSLContext, proxy: str | None, report: Report) -> str:
    """Returns its version. It appears whole or not at all."""
    mirror = next(filter(None, (environ.get(name, "").strip() for name in _MIRRORS)), _OFFICIAL).rstrip("/")
    target = node_folder(environ)
    target.parent.mkdir(parents=True, exist_ok=True)
    with locked(target.parent), building(target.with_name("node.draft")) as draft:
        with tempfile.TemporaryFile(dir=draft) as archive:
            try:
                with httpx.Client(verify=trust, proxy=proxy, follow_redirects=True, timeout=30) as client:
                    report(f"Looking for Node {NODE}", None)
                    name, version, checksum = _newest(client, mirror)
                    digest, size = hashlib.sha256(), 0
                    with client.stream("GET", f"{mirror}/{version}/{name}.tar.gz") as reply:
                        total = int(reply.raise_for_status().headers.get("content-length", 0))
                        for chunk in reply.iter_bytes():
                            digest.update(chunk)
                            size += archive.write(chunk)
                            said = f"Downloading Node {version}" + f" ({byte_size(total)})" * bool(total)
                            report(said, min(1, size / total) if total else None)
            except (ImportError, ValueError):  # How httpx refuses a SOCKS proxy in the environment.
                raise FanlaneError("Node can be downloaded only through an HTTP proxy. Unset ALL_PROXY.") from None
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                raise _not_downloaded(mirror, error) from None
            if digest.hexdigest() != checksum:
                raise FanlaneError(f"The download of Node {version} does not match its checksum. Try again.")
            archive.seek(0)
            with tarfile.open(fileobj=archive, mode="r|gz") as members:
                for member in members:
                    report(f"Unpacking Node {version}", None)
                    members.extract(member, draft, filter="data")
        _put_in_place(draft / name, target)
    return version


def _newest(client: httpx.Client, mirror: str) -> tuple[str, str, str]:
    """The name of its archive for this machine, its version, and the archive's SHA-256."""
    machine = f"{sys.platform}-{_PROCESSORS.get(platform.machine(), platform.machine())}"
    listed = client.get(f"{mirror}/latest-v{NODE}.x/SHASUMS256.txt").raise_for_status().text
    found = re.search(rf"^([0-9a-f]{{64}}) +(node-(v[\d.]+)-{re.escape(machine)})\.tar\.gz\s*$", listed, re.MULTILINE)
    if not found:
        raise FanlaneError(f"{_shown(mirror)} lists no Node {NODE} for {machine}. {_OWN_WAY}")
    return found[2], found[3], found[1]


def _put_in_place(unpacked: Path, target: Path) -> None:
    if node_major(str(unpacked / "bin/node")) < NODE:
        raise FanlaneError(f"Node's official build does not run on this system, as on NixOS or Alpine. {_OWN_WAY}")
    if target.exists():
        target.rename(unpacked.with_name("replaced"))
    unpacked.rename(target)


def _not_downloaded(mirror: str, error: Exception) -> FanlaneError:
    cause = f"status {error.response.status_code}" if isinstance(error, httpx.HTTPStatusError) else one_line(str(error))
    return FanlaneError(
        f"Node could not be downloaded from {_shown(mirror)} ({cause}). "
        f"Check your network, or name a mirror in {_MIRRORS[0]}."
    )


def _shown(mirror: str) -> str:
    """Without its login."""
    return one_line(re.sub(r"[^/]*@", "", mirror))
