"""Removes whatever a lane left, as an ordinary user and without following a link."""

import os
import shutil
import stat
import subprocess
from contextlib import suppress
from pathlib import Path

from fanlane.model.errors import FanlaneError
from fanlane.model.text import shown_path

_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


def remove_tree(path: Path) -> None:
    """Takes a file, a link or a folder of any depth. One that is not there is no error."""
    try:
        _remove(path)
    except OSError as error:
        if isinstance(error, PermissionError):
            _remove_as_owner_of_subordinate_ids(path)
        if os.path.lexists(path):
            raise FanlaneError(
                f"{shown_path(str(path))} cannot be removed ({error.strerror}). "
                "End whatever is using it, then try again."
            ) from error


def _remove(path: Path) -> None:
    try:
        here = os.open(path.parent, os.O_RDONLY | os.O_DIRECTORY)
    except (FileNotFoundError, NotADirectoryError):
        return
    # One descriptor and no recursion: a lane can nest folders beyond the limits on both.
    above: list[tuple[os.stat_result, str, list[str]]] = []
    names = [path.name]
    try:
        while names or above:
            if not names:
                expected, name, names = above.pop()
                here = _step(here, "..")
                if not os.path.samestat(os.fstat(here), expected):
                    raise OSError(0, "a folder in it was moved meanwhile")
                with suppress(FileNotFoundError):
                    os.rmdir(name, dir_fd=here)
                continue
            name = names.pop()
            with suppress(FileNotFoundError):
                mode = os.lstat(name, dir_fd=here).st_mode
                if not stat.S_ISDIR(mode):
                    os.unlink(name, dir_fd=here)
                    continue
                if mode & stat.S_IRWXU != stat.S_IRWXU:
                    change_mode(here, name, stat.S_IRWXU)
                outer, here = os.fstat(here), _step(here, name)
                above.append((outer, name, names))
                names = os.listdir(here)
    finally:
        os.close(here)


def _step(here: int, name: str) -> int:
    there = os.open(name, _FOLDER, dir_fd=here)
    os.close(here)
    return there


def change_mode(folder: int, name: str, mode: int) -> None:
    """Fails, and changes nothing, if a link has taken the file's place."""
    try:
        os.chmod(name, stat.S_IMODE(mode), dir_fd=folder, follow_symlinks=False)
    except (NotImplementedError, ValueError) as error:
        raise PermissionError(0, "its mode cannot be changed safely") from error


def _remove_as_owner_of_subordinate_ids(path: Path) -> None:
    """A rootless container's other users are the user's subordinate ids, whose files only a user namespace reaches."""
    if unshare := shutil.which("unshare"):
        command = [unshare, "--map-auto", "--map-root-user", "rm", "-rf", "--one-file-system", "--", str(path)]
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
