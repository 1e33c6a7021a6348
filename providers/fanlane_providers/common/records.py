"""A file for each sandbox, from which any process can find and remove it."""

import asyncio
import contextlib
import json
import os
import shutil
import stat
import subprocess
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from fanlane_providers.api import ProviderError
from fanlane_providers.common.text import last_line


@dataclass(frozen=True)
class Landing:
    """Where on the host a mount's changes go."""

    place: str
    lower: str | None = None
    """With one, `place` is an overlay's upper folder, in which deletions are marked."""
    covered: tuple[str, ...] = ()
    """The paths in it of other mounts. The sandbox cannot have changed what they hide."""


@dataclass(frozen=True)
class Download:
    layer: int | str
    """A mount's number for its changes, or the digest of a tree that the host's side lacks."""
    landing: Landing


@dataclass(frozen=True)
class Record:
    """The names of the fields are those in the files, which earlier versions have written too."""

    owner: str
    leftovers: Sequence[str] = ()
    """Folders to remove once the sandbox has ended."""
    engine: str | None = None
    """The folder of its own Podman."""
    init: int | None = None
    birth: str | None = None
    """Tells `init` from a later process with its pid."""
    container: str = ""
    """Its name on another machine."""
    returns: Sequence[Download] = ()
    """What is still to come back from there. Empty until a program can have run."""
    is_stranded: bool = False
    """Whether an attempt to remove the container has failed."""


class Records:
    def __init__(self, folder: Path, suffix: str = "") -> None:
        self.folder, self._suffix = folder, suffix

    def add(self, name: str, record: Record) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = self._draft(name, record)
        try:
            self._file(name).hardlink_to(draft)
        except FileExistsError:
            raise ProviderError(f"a sandbox named {name} exists. Destroy it, or choose another name.") from None
        finally:
            draft.unlink()

    def update(self, name: str, record: Record) -> None:
        self._draft(name, record).replace(self._file(name))

    def read(self, name: str) -> Record | None:
        try:
            fields = json.loads(self._file(name).read_bytes())
        # A power cut can leave the file empty.
        except (FileNotFoundError, ValueError):
            return None
        returns = [Download(each["layer"], Landing(**each["landing"])) for each in fields.pop("returns", ())]
        return Record(**fields, returns=returns)

    def all(self) -> dict[str, Record]:
        names = sorted(file.name.removesuffix(self._suffix) for file in self.folder.glob(f"[!.]*{self._suffix}"))
        return {name: record for name in names if (record := self.read(name))}

    def names(self, owner: str) -> list[str]:
        return [name for name, record in self.all().items() if record.owner == owner]

    def remove(self, name: str) -> None:
        self._file(name).unlink(missing_ok=True)

    async def remove_with_leftovers(self, name: str, record: Record | None) -> None:
        for folder in record.leftovers if record else ():
            if os.path.lexists(folder):
                await asyncio.to_thread(remove_tree, folder)
        self.remove(name)

    def _file(self, name: str) -> Path:
        return self.folder / f"{name}{self._suffix}"

    def _draft(self, name: str, record: Record) -> Path:
        draft = self.folder / f".{name}.{os.getpid()}"
        draft.write_text(json.dumps(asdict(record)))
        return draft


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
    # NixOS has nothing in /bin.
    env = {"PATH": f"{os.defpath}:/run/current-system/sw/bin"}
    done = subprocess.run(argv, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    return last_line(done.stderr)
