"""A file for each sandbox, from which any process can find and remove it."""

import contextlib
import json
import os
import shutil
import stat
import subprocess
from dataclasses import asdict, dataclass
from pathlib import Path

from fanlane_providers.api import ProviderError


@dataclass(frozen=True)
class Record:
    owner: str
    leftovers: list[str]
    """Folders to remove once the sandbox has ended."""
    engine: str | None = None
    """The backend's own name for what else it has made."""
    init: int | None = None
    birth: str | None = None


class Ledger:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def add(self, name: str, record: Record) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = self._draft(name, record)
        try:
            (self._folder / name).hardlink_to(draft)
        except FileExistsError:
            raise ProviderError(f"a sandbox named {name} exists. Destroy it, or choose another name.") from None
        finally:
            draft.unlink()

    def update(self, name: str, record: Record) -> None:
        self._draft(name, record).replace(self._folder / name)

    def _draft(self, name: str, record: Record) -> Path:
        draft = self._folder / f".{name}.{os.getpid()}"
        draft.write_text(json.dumps(asdict(record)))
        return draft

    def read(self, name: str) -> Record | None:
        try:
            return Record(**json.loads((self._folder / name).read_bytes()))
        # A power cut can leave the file empty, and ends the sandbox too.
        except (FileNotFoundError, ValueError):
            return None

    def names(self, owner: str) -> list[str]:
        names = sorted(path.name for path in self._folder.glob("[!.]*"))
        return [name for name in names if (record := self.read(name)) and record.owner == owner]

    def remove(self, name: str) -> None:
        (self._folder / name).unlink(missing_ok=True)


def remove_tree(folder: str) -> None:
    """Removes what a sandbox wrote, at any depth and with any modes, following no link."""
    with contextlib.suppress(OSError, RecursionError):
        if stat.S_ISDIR(os.lstat(folder).st_mode):
            os.chmod(folder, 0o700)
        shutil.rmtree(folder)
    if os.path.isdir(folder) and not os.path.islink(folder):
        # Unlike shutil, these can go deeper than Python's stack and the longest path.
        _run("chmod", "-R", "u+rwX", "--", folder)
        if (error := _run("rm", "-rf", "--", folder)) and os.path.lexists(folder):
            raise ProviderError(f"cannot remove {folder}: {error}. Remove it by hand.")


def _run(*argv: str) -> str:
    done = subprocess.run(argv, env={"PATH": os.defpath}, stdin=subprocess.DEVNULL, capture_output=True)
    return done.stderr.decode(errors="replace").strip().rpartition("\n")[2][-200:]
