"""Gives this process a disk that can be filled without harm, in a mount namespace of its own."""

import sys
from pathlib import Path

from fanlane_providers.conformance.trial import Unsupported
from fanlane_providers.guest import kernel

SIZE = 1 << 20


def mount_small_disk(folder: Path) -> None:
    """The process must not have threads yet."""
    if sys.platform != "linux":
        raise Unsupported("only Linux lets the suite make a small disk")
    try:
        kernel.own_mounts()
        kernel.mount("none", "/", flags=kernel.RECURSIVE | kernel.SLAVE)
        kernel.mount("tmpfs", bytes(folder), "tmpfs", options=f"mode=755,size={SIZE}")
    except OSError as error:
        raise Unsupported(f"the suite cannot make a small disk here: {kernel.describe(error)}") from None
