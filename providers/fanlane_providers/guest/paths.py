"""What the host and a container on another machine agree on: where things are, and whom the sandbox runs as."""

CACHE = "/fanlane/cache"
"""A volume that the containers of one machine share."""
LANE = "/fanlane/lane"
"""The container's own, on a file system that can hold an overlay's upper layer."""
AGENT_LOCK = f"{LANE}/porter"
"""Containers that earlier versions left have it under this name."""
GREETING = b"fanlane agent\n"
"""Marks where the wire begins in the agent's output, as a login script may print first."""
USER = 1000
OPAQUE = "user.overlay.opaque"
ONE_FILE = "file"
"""A mount of a single file travels as a folder with one entry of this name."""


def tree(digest: str) -> str:
    return f"{CACHE}/trees/{digest}"


def upper(number: int) -> str:
    return f"{LANE}/upper/{number}"
