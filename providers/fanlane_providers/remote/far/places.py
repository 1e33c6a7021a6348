"""Where things are in the container, and whom the sandbox runs as."""

CACHE = "/fanlane/cache"
"""A volume that the containers of one machine share."""
LANE = "/fanlane/lane"
"""The container's own, on a file system that can hold an overlay's upper layer."""
USER = 1000
SPARE_PROCESSES = 32
"""The kernel refuses to fork this far above the limit, so that a poll sees the limit passed, and can say so."""
OPAQUE = "user.overlay.opaque"
ONE_FILE = "file"
"""A mount of a single file travels as a folder with one entry of this name."""


def tree(digest: str) -> str:
    return f"{CACHE}/trees/{digest}"


def upper(number: int) -> str:
    return f"{LANE}/upper/{number}"
