"""Runs git on the user's repository with no hook, prompt or network, whatever their settings."""

import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

from fanlane.loading import OWN_VARIABLE
from fanlane.model.errors import FanlaneError
from fanlane.model.text import one_line, shown_path

GITLINK = "160000"

_SETTINGS = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.ignoreStat=false",
    "core.safecrlf=false",
    "core.splitIndex=false",
    "core.untrackedCache=false",
    "i18n.commitEncoding=UTF-8",
    "protocol.allow=never",
    "user.useConfigOnly=true",
    "worktree.useRelativePaths=false",
)
_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C"}
# Other variables, such as the GIT_DIR and GIT_INDEX_FILE that a hook inherits, would send git elsewhere.
_INHERITED = ("GIT_CONFIG_", "GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_EXEC_PATH", "GIT_ATTR_NOSYSTEM")


@dataclass(frozen=True, slots=True)
class Staged:
    """An entry of an index."""

    mode: str
    oid: str
    hidden: bool = field(default=False, compare=False)
    """Git was told not to look at the file: by a sparse checkout, `--skip-worktree` or `--assume-unchanged`."""


@dataclass(frozen=True, slots=True)
class Git:
    folder: Path
    variables: Mapping[str, str] = field(default_factory=dict)
    settings: tuple[str, ...] = ()

    @staticmethod
    def at(folder: Path) -> "Git":
        """Recent git also has hooks that are settings, which `core.hooksPath` does not turn off."""
        keys = Git(folder).ask("config", "--name-only", "--get-regexp", r"^hook\..+\.event$") or ""
        return Git(
            folder, settings=tuple(f"{key.removesuffix('event')}enabled=false" for key in keys.split("\n") if key)
        )

    def run(self, *arguments: str, feed: Iterable[bytes] = ()) -> str:
        done = self._run(arguments, feed)
        complaint = os.fsdecode(done.stderr)
        # Git carries on past both of these, and the commit would hold something other than what was planned.
        if done.returncode or "error: external filter" in complaint or "Ignoring path" in complaint:
            raise FanlaneError(
                f"git {arguments[0]} failed in {shown_path(str(self.folder))}: {one_line(complaint, 400)} "
                "Put that right, or export the lane as a folder or a patch."
            )
        return os.fsdecode(done.stdout).removesuffix("\n")

    def ask(self, *arguments: str) -> str | None:
        """The answer, or `None` if git says no."""
        done = self._run(arguments, ())
        return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")

    def content(self, *arguments: str, feed: Iterable[bytes] = ()) -> bytes:
        """What git prints, exactly. Empty if it says no."""
        done = self._run(arguments, feed)
        return b"" if done.returncode else done.stdout

    @contextmanager
    def streaming(self, *arguments: str, feed: Iterable[bytes]) -> Iterator[IO[bytes]]:
        """For an answer that may not fit in memory. Read all of it."""
        with self._started(arguments, feed, subprocess.DEVNULL) as process:
            assert process.stdout
            yield process.stdout
        if process.returncode:
            raise FanlaneError(f"git {arguments[0]} failed in {shown_path(str(self.folder))}. Check it with git fsck.")

    def _run(self, arguments: tuple[str, ...], feed: Iterable[bytes]) -> subprocess.CompletedProcess[bytes]:
        with self._started(arguments, feed, subprocess.PIPE) as process:
            printed, complaint = process.communicate()
        return subprocess.CompletedProcess(arguments, process.returncode, printed, complaint)

    def _started(self, arguments: tuple[str, ...], feed: Iterable[bytes], errors: int) -> subprocess.Popen[bytes]:
        inherited = {key: value for key, value in os.environ.items() if key[:4] != "GIT_" or key.startswith(_INHERITED)}
        inherited.pop(OWN_VARIABLE, None)  # The user's hooks may want their plugins.
        options = [word for setting in (*_SETTINGS, *self.settings) for word in ("-c", setting)]
        with tempfile.TemporaryFile() as source:
            source.writelines(feed)
            source.seek(0)
            try:
                return subprocess.Popen(
                    ["git", "-C", self.folder, "--no-replace-objects", *options, *arguments],
                    stdin=source,
                    stdout=subprocess.PIPE,
                    stderr=errors,
                    env={**inherited, **_ENVIRONMENT, **self.variables},
                )
            except FileNotFoundError as error:
                raise FanlaneError("git is not on the PATH. Install it, or export the lane as a folder.") from error

    def with_index(self, index: Path, work_tree: Path) -> "Git":
        """The same repository, with an index and files that are not the user's."""
        git_dir = self.run("rev-parse", "--absolute-git-dir")
        variables = {"GIT_DIR": git_dir, "GIT_INDEX_FILE": str(index), "GIT_WORK_TREE": str(work_tree)}
        settings = (*self.settings, "core.sparseCheckout=false", "index.sparse=false", "core.ignoreCase=false")
        return Git(work_tree, variables, settings)

    def with_setting(self, setting: str) -> "Git":
        return replace(self, settings=(*self.settings, setting))

    def entries(self) -> dict[str, Staged]:
        entries = {}
        for line in filter(None, self.run("ls-files", "-z", "--stage", "-v").split("\0")):
            facts, _, path = line.partition("\t")
            tag, mode, oid, _ = facts.split()
            entries[path] = Staged(mode, oid, hidden=tag == "S" or tag.islower())
        return entries

    def update_index(self, *options: str, paths: Iterable[str]) -> None:
        self.run("update-index", *options, "-z", "--stdin", feed=terminated(paths))

    def set_entries(self, entries: Mapping[str, Staged]) -> None:
        lines = (f"{entry.mode} {entry.oid}\t{path}" for path, entry in entries.items())
        self.run("update-index", "-z", "--index-info", feed=terminated(lines))


def terminated(lines: Iterable[str], end: bytes = b"\0") -> Iterable[bytes]:
    return (os.fsencode(line) + end for line in lines)
