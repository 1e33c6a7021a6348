"""Looks for guarded keys in the user's files."""

import os
import stat
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from fanlane.model.keys import Keys

_CHUNK = 1 << 20
_LARGEST_SEARCHED = 256 << 10
_WITH_VARIABLES = (".env*", "*.env", ".npmrc", "bin/*activate*", "conda-meta/state", "etc/conda/activate.d/*")


def holds_key(path: str | Path, keys: Keys) -> bool:
    """What cannot be read cannot be copied either."""
    with suppress(OSError):
        try:
            descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        except OSError:
            return bool(keys.found_in(os.fsencode(os.readlink(path))))
        try:
            return keys.found_among(iter(lambda: os.read(descriptor, _CHUNK), b""))
        finally:
            os.close(descriptor)
    return False


def keyed_files(place: Path, keys: Keys, most: int) -> list[Path]:
    """For a folder that is too large to search whole: its `most` shallowest entries, and where people put variables."""
    if not keys:
        return []
    files = {place, *islice(_shallowest_first(place), most)}
    files.update(file for pattern in _WITH_VARIABLES for file in place.glob(pattern))
    found = (file for file in files if _is_small_file(file) and holds_key(file, keys))
    return sorted(file for file in found if file.resolve() == place.resolve() / file.relative_to(place))


def _shallowest_first(folder: Path) -> Iterator[Path]:
    pending = deque([folder])
    while pending:
        with suppress(OSError), os.scandir(pending.popleft()) as entries:
            for entry in entries:
                yield Path(entry)
                if entry.is_dir(follow_symlinks=False):
                    pending.append(Path(entry))


def _is_small_file(path: Path) -> bool:
    with suppress(OSError):
        found = os.lstat(path)
        return stat.S_ISREG(found.st_mode) and found.st_size <= _LARGEST_SEARCHED
    return False
