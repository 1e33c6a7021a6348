"""Reads one of the user's repositories, and describes the private `.git` that stands in for it in a lane."""

import os
import re
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fanlane.fs.copy import MemoryFile
from fanlane.git import Git
from fanlane.model.errors import FanlaneError
from fanlane.model.text import one_line, shown_path

# The settings that say what the files and the index mean. No other is copied: they run programs or hold tokens.
_CARRIED = (
    "core.autocrlf",
    "core.eol",
    "core.filemode",
    "core.ignorecase",
    "core.symlinks",
    "core.sparsecheckout",
    "core.sparsecheckoutcone",
    "index.sparse",
    "extensions.objectformat",
)
_FIXED = {
    "core.repositoryformatversion": "1",
    # A copy has new inodes and change times. Without these git would read every file again, and without its filter.
    "core.checkstat": "minimal",
    "core.trustctime": "false",
    "core.untrackedcache": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "submodule.active": ".",
    "user.name": "fanlane",
    "user.email": "lane@fanlane.invalid",
}
_REFS_UNDER_WAY = ("CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD", "MERGE_AUTOSTASH")
_UNDER_WAY = ("MERGE_*", *_REFS_UNDER_WAY, "rebase-*/*", "sequencer/*")


class Reader(Git):
    def read(self, *arguments: str, feed: Iterable[bytes] = (), fine: tuple[int, ...] = (0,)) -> str:
        done = self._run(arguments, feed)
        if done.returncode not in fine:
            raise FanlaneError(
                f"git {arguments[0]} failed in {shown_path(str(self.folder))}: "
                f"{one_line(os.fsdecode(done.stderr), 400)} Put that right, then try again."
            )
        return os.fsdecode(done.stdout)

    def names(self, *arguments: str) -> list[str]:
        return self.read(*arguments).split("\0")[:-1]


@dataclass(frozen=True)
class Repository:
    git: Reader
    git_dir: Path
    common_dir: Path
    head: str | None
    settings: Mapping[str, str]

    def excludes(self) -> bytes:
        """The ignore rules that are in no `.gitignore`, weakest first."""
        default = os.path.join(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git/ignore")
        personal = self.git.folder / os.path.expanduser(self.settings.get("core.excludesfile", default))
        return _bytes(personal) + b"\n" + _bytes(self.common_dir / "info/exclude")

    def filtered_remotes(self) -> list[str]:
        """Those of a partial clone, from which git fetches old files only when it needs them."""
        return re.findall(r"(?m)^remote\.(.+)\.partialclonefilter$", "\n".join(self.settings))

    def tracked(self) -> list[str]:
        return list(self.sparse_entries() or self.git.names("ls-files", "-z"))

    def sparse_entries(self) -> dict[str, str] | None:
        """The ids in a sparse index, by path. To fill one in, as most commands do, git would write tree objects."""
        if self.settings.get("index.sparse") != "true":
            return None
        git = self.git.with_setting("sparse.expectFilesOutsideOfPatterns=true")
        listing = git.ask("ls-files", "-z", "--stage", "--sparse") or ""
        rows = (row.split("\t", 1) for row in listing.split("\0")[:-1])
        return {path.rstrip("/"): facts.split()[1] for facts, path in rows} or None

    def private_files(self, checkout: tuple[str, Path] | None = None) -> dict[str, MemoryFile]:
        """All but what leads to its objects. `checkout` is a commit and its index, in place of the user's."""
        refs = self.git.read(
            "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes"
        )
        settings = {key: self.settings[key] for key in _CARRIED if self.settings.get(key, "-").isalnum()}
        texts = {
            "packed-refs": os.fsencode(refs),
            "shallow": _bytes(self.common_dir / "shallow"),
            "info/exclude": self.excludes(),
            "info/attributes": _bytes(self.common_dir / "info/attributes"),
        }
        if checkout:
            texts["HEAD"] = f"{checkout[0]}\n".encode()
            copied = {"index": checkout[1]}
            settings = {key: value for key, value in settings.items() if "sparse" not in key}
        else:
            branch = self.git.ask("symbolic-ref", "--quiet", "HEAD")
            texts["HEAD"] = os.fsencode(f"ref: {branch}\n" if branch else f"{self.head}\n")
            if self.settings.get("extensions.refstorage") == "reftable":
                # They are no files there, and the lane's `.git` keeps its refs as files.
                ids = {name: self.git.ask("rev-parse", "--quiet", "--verify", name) for name in _REFS_UNDER_WAY}
                texts |= {name: f"{oid}\n".encode() for name, oid in ids.items() if oid}
            patterns = ("index", "sharedindex.*", "info/sparse-checkout", *_UNDER_WAY)
            found = (path for pattern in patterns for path in self.git_dir.glob(pattern))
            copied = {path.relative_to(self.git_dir).as_posix(): path for path in found}
        texts["config"] = _config({**settings, **_FIXED})
        files = {name: MemoryFile(text) for name, text in texts.items() if text}
        for name, path in copied.items():
            # Git compares the index's time with its entries', to know which of them it cannot trust.
            with suppress(FileNotFoundError, IsADirectoryError), path.open("rb") as file:
                files[name] = MemoryFile(file.read(), stat.S_IFREG | 0o644, os.fstat(file.fileno()).st_mtime_ns)
        return files


def open_repository(folder: Path) -> Repository:
    """The repository whose top is `folder`."""
    # Without a ceiling, git would pass over a broken `.git` and answer for a repository further up.
    git = Reader(folder, {"GIT_CEILING_DIRECTORIES": str(folder.parent), "GIT_WORK_TREE": str(folder)})
    git_dir, common_dir = (
        (folder / git.read("rev-parse", option).removesuffix("\n")).resolve()
        for option in ("--git-dir", "--git-common-dir")
    )
    pairs = (entry.partition("\n") for entry in git.names("config", "--list", "-z"))
    settings = {key: value if given else "true" for key, given, value in pairs}
    return Repository(git, git_dir, common_dir, git.ask("rev-parse", "--quiet", "--verify", "HEAD"), settings)


def _config(settings: Mapping[str, str]) -> bytes:
    lines = (f"[{key.partition('.')[0]}]\n\t{key.partition('.')[2]} = {value}\n" for key, value in settings.items())
    return "".join(lines).encode()


def _bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""
