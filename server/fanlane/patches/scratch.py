"""A throwaway git index in which `git apply` runs, with no work tree and none of the user's settings."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pygit2

from fanlane.git import Git, Staged
from fanlane.model.files import Mode
from fanlane.model.text import byte_size, one_line
from fanlane.patches.patch import BadPatch

FILE_LIMIT = 64 << 20
_NO_SETTINGS = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    "GIT_CONFIG_PARAMETERS": "",
}


class _Git(Git):
    def complaint(self, *arguments: str, feed: Iterable[bytes]) -> str:
        """Empty if git succeeds."""
        done = self._run(arguments, feed)
        return (os.fsdecode(done.stderr) or f"git exited with status {done.returncode}") if done.returncode else ""


class ScratchIndex:
    def __init__(self, folder: Path, files: Iterable[tuple[str, Mode, bytes]]) -> None:
        self._git = _Git(folder, {"GIT_DIR": str(folder), **_NO_SETTINGS})
        self._git.run("init", "--bare", "--template=")
        self._objects = pygit2.Odb(str(folder / "objects"))
        blob = pygit2.enums.ObjectType.BLOB
        self.entries = {path: Staged(f"{mode:o}", str(self._objects.write(blob, data))) for path, mode, data in files}
        self._git.set_entries(self.entries)

    def read(self, path: str) -> tuple[Mode, bytes] | None:
        entry = self.entries.get(path)
        return (Mode(int(entry.mode, 8)), self._objects.read(entry.oid)[1]) if entry else None

    def apply(self, diff: bytes, *, has_binary: bool) -> None:
        # A few bytes of binary data can unpack to any size, and git has no setting that bounds it.
        limit = {"GIT_ALLOC_LIMIT": str(FILE_LIMIT + 1)} if has_binary else {}
        git = replace(self._git, variables={**self._git.variables, **limit})
        if complaint := git.complaint("apply", "--cached", "--recount", "--whitespace=nowarn", feed=[diff]):
            cause = complaint.partition("\n")[0].removeprefix("error: ").removeprefix("fatal: ")
            if cause.startswith("attempting to allocate"):
                cause = f"its binary data unpacks to more than {byte_size(FILE_LIMIT)}"
            elif "corrupt binary patch" in complaint:
                cause = "its binary data is damaged"
            raise BadPatch(one_line(cause, 400))
        self.entries = self._git.entries()
