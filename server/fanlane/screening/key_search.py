"""Looks for guarded keys in the user's files."""

import os
import stat
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from fanlane.fs.folder import CHUNK, open_no_follow
from fanlane.model.keys import Keys

_LARGEST_SEARCHED = 256 << 10
_WITH_VARIABLES = (".env*", "*.env", ".npmrc", "bin/*activate*", "conda-meta/state", "etc/conda/activate.d/*")


def holds_key(path: str | Path, keys: Keys) -> bool:
    """False for a file that cannot be read, since that cannot be copied to a lane either."""
    with suppress(OSError):
        try:
            descriptor = open_no_follow(path)
        except OSError:
            return bool(keys.found_in(os.fsencode(os.readlink(path))))
        try:
            return keys.found_among(iter(lambda: os.read(descriptor, CHUNK), b""))
        finally:
            os.close(descriptor)
    return False


def keyed_files(place: Path, keys: Keys, most: int) -> list[Path]:
    """Searches a folder that is too large to read whole: its `most` shallowest entries, and files of variables."""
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
