"""Removes whatever a lane left, as an ordinary user and without following a link."""

import os
import shutil
import stat
import subprocess
from contextlib import suppress
from pathlib import Path

from fanlane.fs.folder import Folder
from fanlane.model.errors import FanlaneError
from fanlane.model.text import shown_path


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
        here = Folder.at(path.parent)
    except (FileNotFoundError, NotADirectoryError):
        return
    # One descriptor and no recursion: a lane can nest folders beyond the limits on both.
    above: list[tuple[os.stat_result, str, list[str]]] = []
    names = [path.name]
    with here:
        while names or above:
            if not names:
                expected, name, names = above.pop()
                here.enter("..")
                if not os.path.samestat(here.stat(), expected):
                    raise OSError(0, "a folder in it was moved meanwhile")
                with suppress(FileNotFoundError):
                    here.remove(name, stat.S_IFDIR)
                continue
            name = names.pop()
            with suppress(FileNotFoundError):
                mode = here.lstat(name).st_mode
                if not stat.S_ISDIR(mode):
                    here.remove(name, mode)
                    continue
                if mode & stat.S_IRWXU != stat.S_IRWXU:
                    here.chmod(name, stat.S_IRWXU)
                outer = here.stat()
                here.enter(name)
                above.append((outer, name, names))
                names = here.names()


def _remove_as_owner_of_subordinate_ids(path: Path) -> None:
    """A rootless container's other users are the user's subordinate ids, whose files only a user namespace reaches."""
    if unshare := shutil.which("unshare"):
        command = [unshare, "--map-auto", "--map-root-user", "rm", "-rf", "--one-file-system", "--", str(path)]
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
