"""Tells the ports of fanlane's own pages from the user's, whichever process serves them.

The mark is an abstract socket, which belongs to the same network as the loopback and ends with its process. Only Linux
has those.
"""

import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def marked_as_own(port: int) -> Iterator[None]:
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as mark:
        if sys.platform == "linux":
            mark.bind(_name(port))
        yield


def is_own(port: int) -> bool:
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as probe:
        return sys.platform == "linux" and probe.connect_ex(_name(port)) == 0


def _name(port: int) -> str:
    return f"\0fanlane-page-{port}"
