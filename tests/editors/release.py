"""A real change to review: the package `requests` (Apache-2.0), from its release 2.31.0 to 2.32.3."""

import os
from pathlib import Path

from tests.cli.test_releases import unpack


def sources(folder):
    return {f"requests/{path.name}": path.read_bytes() for path in folder.glob("*.py")}


def commit_older(user):
    """Returns the files of both releases, and the folder from which a lane can copy the newer."""
    releases = Path(os.environ["FANLANE_DEV_TOOLS"], "releases/requests")
    older = unpack(releases / "older", user.root / "older") / "requests"
    newer = unpack(releases / "newer", user.root / "newer") / "src/requests"
    user.commit(sources(older))
    return sources(older), sources(newer), newer
