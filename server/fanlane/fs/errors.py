"""Words a failure of the disk for the user."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from fanlane.model.errors import FanlaneError
from fanlane.model.text import shown_path


@contextmanager
def explained(what: str) -> Iterator[None]:
    """Turns a failure of the disk into one that the user can act on."""
    try:
        yield
    except OSError as error:
        where = f": {shown_path(str(error.filename2 or error.filename))}" if error.filename else ""
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        fix = "Free some space" if full else "Put that right"
        raise FanlaneError(f"{what} ({error.strerror}{where}). {fix}, then try again.") from error
