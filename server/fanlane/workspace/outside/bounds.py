"""Which of the user's folders may ever be shown to a sandbox without the setting `mounts`."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from fanlane.ecosystems.places import BASE_FOLDERS, home_of, keys_folder, tool_path

_SYSTEM = re.compile(r"/(usr|s?bin|lib(32|64)?|etc|proc|sys|dev)(/|$)")
_KEY_FOLDERS = (".ssh", ".gnupg", ".aws", ".kube", "Library/Keychains", "Library/Application Support/fanlane")


class Bounds:
    def __init__(self, environ: Mapping[str, str], project: Path) -> None:
        home, bases = home_of(environ), [tool_path(environ, f"${name}") for name in BASE_FOLDERS]
        own = [tool_path(environ, f"${name}/fanlane") for name in ("XDG_STATE_HOME", "XDG_CONFIG_HOME")]
        self._closed = _spellings([project, *own, keys_folder(environ), *(home / name for name in _KEY_FOLDERS)])
        usual = [home / name for name in BASE_FOLDERS.values()]
        wide = self._closed | _spellings([home, *bases, *usual, Path("/tmp"), Path("/var/tmp"), Path("/run")])
        self._too_wide = {folder for each in wide for folder in (each, *each.parents)}

    def allows(self, path: Path) -> bool:
        """Not if it is in the project, fanlane's state or a folder of keys, nor if it holds one, or the home folder."""
        spellings = _spellings([path])
        return self._too_wide.isdisjoint(spellings) and all(self._closed.isdisjoint(each.parents) for each in spellings)


def is_system(path: Path | str) -> bool:
    """Whether the path is in a system folder, which every sandbox has anyway."""
    return bool(_SYSTEM.match(str(path)))


def _spellings(paths: Iterable[Path]) -> set[Path]:
    """Each as it is written, and as it really is."""
    return {spelling for path in paths for spelling in (path, Path(os.path.realpath(path)))}
