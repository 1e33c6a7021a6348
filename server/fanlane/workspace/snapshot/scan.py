"""Finds what belongs in a snapshot: the files that git does not ignore, and ignored ones of a known kind."""

import os
import stat
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from fanlane.ecosystems.file_kinds import is_dependency
from fanlane.fs.copy import Copier, MemoryFile
from fanlane.fs.folder import is_content
from fanlane.fs.paths import ancestors, basename, enclosing, joined, parent
from fanlane.model.errors import FanlaneError
from fanlane.model.text import shown_path
from fanlane.workspace.git.ignore import (
    PLAIN_FOLDER_RULES,
    bare_rules,
    ignored,
    is_tool_cache,
    look_ahead,
    rules_reader,
    write_files,
)
from fanlane.workspace.git.repository import Reader, Repository, open_repository
from fanlane.workspace.snapshot.generated import Chooser, IgnoredEntry
from fanlane.workspace.snapshot.layer import FOLDER, UNSURE, Stamps, stamp
from fanlane.workspace.snapshot.notes import listed
from fanlane.workspace.snapshot.secret_scan import with_secrets
from fanlane.workspace.snapshot.stamping import Stamped, file_stamp, stamped_ahead

_TICK_NS, _SECOND_NS = 20_000_000, 1_000_000_000


@dataclass
class Part:
    """A repository within the project, or the project's root if that is a plain folder."""

    top: str
    repository: Repository | None
    git: Reader
    rules: dict[str, MemoryFile]
    """A `.git` with the ignore rules that are in no `.gitignore`."""
    checkout: tuple[str, Path] | None = None
    """A commit and its index, if the files are that commit's."""

    def inner(self, path: str) -> str:
        return path[len(self.top) + 1 :] if self.top else path


@dataclass
class Scan:
    source: Path
    """The folder that the files are read from."""
    stamps: Stamps = field(default_factory=dict)
    size: int = 0
    made: dict[str, MemoryFile] = field(default_factory=dict)
    """Files of `stamps` that are not read from `source`."""
    parts: list[Part] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    dependencies: list[str] = field(default_factory=list)
    included: list[str] = field(default_factory=list)
    generated: list[str] = field(default_factory=list)
    """Ignored files and folders, of which `stamps` has what is of a known kind. A folder ends in `/`."""
    unreadable: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    untracked: dict[str, int] = field(default_factory=dict)
    """The files that git neither tracks nor ignores, with their sizes."""
    secrets: list[str] = field(default_factory=list)
    """Untracked files that were left out as secrets."""
    keyed: list[str] = field(default_factory=list)
    """Files that were left out because they hold a guarded key."""
    foreign: list[str] = field(default_factory=list)
    """Dependency folders and compiled files that were left out because lanes cannot run them."""
    unusable_gits: list[str] = field(default_factory=list)
    ignored_links: list[str] = field(default_factory=list)

    def part_of(self, path: str) -> Part:
        holders = (part for part in self.parts if not part.top or path.startswith(f"{part.top}/"))
        return max(holders, key=lambda part: len(part.top))

    def add_folder(self, path: str) -> None:
        self.stamps.update(dict.fromkeys(filter(None, (path, *ancestors(path))), FOLDER))


def repository_part(top: str, repository: Repository) -> Part:
    rules = bare_rules(repository.excludes(), ignore_case=repository.settings.get("core.ignorecase") == "true")
    return Part(top, repository, repository.git, {f".git/{name}": content for name, content in rules.items()})


def scan_project(root: Path, chosen: Collection[str], scratch: Path, trees: Path) -> Scan:
    """`chosen` are paths to take even if they are ignored."""
    if os.path.isfile(root / ".git") or os.path.lexists(root / ".git/HEAD"):
        part = repository_part("", open_repository(root))
    else:
        rules = {f".git/{name}": content for name, content in bare_rules(PLAIN_FOLDER_RULES).items()}
        write_files(rules, scratch, Copier())
        part = Part("", None, rules_reader(scratch / ".git", root), rules)
    scan = Scan(root)
    walk = _Walk(scan, frozenset(chosen))
    walk.run(part)
    walk.take_generated(trees)
    return scan


class _Walk:
    """Goes one depth at a time, so that git is asked once per depth and no ignored folder is entered."""

    def __init__(self, scan: Scan, chosen: frozenset[str]) -> None:
        self._scan, self._chosen = scan, chosen
        self._leading = {folder for path in chosen for folder in ancestors(path)}
        self._started = time.time_ns()
        self._settled = self._started - 2 * _SECOND_NS
        self._left_out: dict[str, os.stat_result] = {}

    def run(self, part: Part) -> None:
        self._scan.parts.append(part)
        names = part.repository.tracked() if part.repository else []
        tracked = {f"{part.top}/{name}" for name in names} if part.top else set(names)
        for folder in {path.rpartition("/")[0] for path in tracked}:
            tracked.update((folder, *ancestors(folder)))
        level, depth, asked, left_out = [part.top], 0, set[str](), set[str]()
        while level:
            deeper: list[str] = []
            unknown: dict[str, dict[str, os.stat_result]] = {}
            # Only a tracked file can be taken by its stamp alone.
            source = str(self._scan.source)
            stamped = stamped_ahead(source, level, self._settled) if tracked else dict.fromkeys(level).items()
            for folder, done in stamped:
                unknown[folder] = self._list(part, folder, tracked, deeper, done)
            ahead = look_ahead(level, depth := depth + 1, lambda folder: self._entries(folder, is_noted=False))
            fresh = {path for paths in (*unknown.values(), ahead.keys() - tracked) for path in paths} - asked
            left_out |= ignored(part.git, sorted(map(part.inner, fresh)))
            asked.update(ahead)
            for folder, entries in unknown.items():
                out = {path for path in entries if part.inner(path) in left_out or is_tool_cache(path)}
                if folder != part.top and folder not in tracked and self._is_no_source(folder, entries, out):
                    del self._scan.stamps[folder]
                    self._leave_out(folder, os.lstat(self._scan.source / folder))
                    continue
                for path, found in entries.items():
                    # Without a `.gitignore` that ignores itself, git in a lane would ignore less than the user's.
                    if path in out and basename(path) != ".gitignore":
                        self._leave_out(path, found)
                    elif self._take(path, found):
                        deeper.append(path)
                    elif stat.S_ISREG(found.st_mode):
                        self._scan.untracked[path] = found.st_size
            level = deeper

    def take_generated(self, trees: Path) -> None:
        """Decides on all that is ignored. What the other files are tells which of it was made from them."""
        scan = self._scan
        files = {path for path, stamp in scan.stamps.items() if stamp != FOLDER}
        if included := set(scan.included):
            files = {path for path in files if not enclosing(path, included)}
        chooser = Chooser(scan.source, files, self._entries)
        choices = {path: chooser.choose(path, found) for path, found in self._left_out.items()}
        stamps = {path: self._stamp(found) for choice in choices.values() for path, found in choice.files.items()}
        secret = with_secrets(scan.source, stamps, trees)
        for path, choice in choices.items():
            choice.rest |= {each: choice.files.pop(each) for each in secret.intersection(choice.files)}
            self._take_choice(path, choice)
        if secret:
            scan.notes.append(listed("These seem to hold a secret, so lanes do not have them", secret))
        if large := [path for path, choice in choices.items() if choice.is_too_large]:
            scan.notes.append(listed("These are generated, but too large to give to lanes unasked", large))

    def _take_choice(self, path: str, choice: IgnoredEntry) -> None:
        scan, found = self._scan, self._left_out[path]
        if not choice.files:
            scan.ignored.append(_with_slash(path, found))
            return
        scan.generated.append(_with_slash(path, found))
        scan.ignored += (_with_slash(*each) for each in choice.rest.items())
        for folder in set(map(parent, choice.files)):
            scan.add_folder(folder)
        for each in choice.files.items():
            self._take(*each)

    def _list(
        self, part: Part, folder: str, tracked: set[str], deeper: list[str], done: Stamped | None
    ) -> dict[str, os.stat_result]:
        """Takes the folder's tracked entries, and returns the others."""
        ready, size, rest = done if done and tracked.issuperset(done[0]) else ({}, 0, None)
        entries, unknown = {} if rest == [] else self._entries(folder, rest), {}
        if entries.pop(git := joined(folder, ".git"), None):
            if folder != part.top and self._run_nested(folder):
                return {}
            if folder != part.top or part.repository is None:
                self._scan.unusable_gits.append(git)
        stamps, settled = self._scan.stamps, self._settled
        stamps.update(ready)
        self._scan.size += size
        for path, found in entries.items():
            if path not in tracked:
                unknown[path] = found
            elif stat.S_ISREG(found.st_mode) and found.st_ctime_ns <= settled:
                # What `_take` would do, without its calls: nearly all of a large project is such files.
                stamps[path] = file_stamp(found)
                self._scan.size += found.st_size
            elif self._take(path, found):
                deeper.append(path)
        return unknown

    def _entries(
        self, folder: str, names: list[str] | None = None, *, is_noted: bool = True
    ) -> dict[str, os.stat_result]:
        """All of the folder's, or only those of `names`."""
        entries, prefix = {}, joined(folder, "")
        try:
            here = os.open(
                f"{self._scan.source}/{folder}" if folder else self._scan.source,
                os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW,
            )
            try:
                for name in os.listdir(here) if names is None else names:
                    try:  # noqa: SIM105  # `suppress` would be a tenth of a warm snapshot's time.
                        entries[prefix + name] = os.lstat(name, dir_fd=here)
                    except FileNotFoundError:
                        pass
            finally:
                os.close(here)
        except OSError:
            if not folder:
                raise
            self._scan.unreadable += [folder] * is_noted
        return entries

    def _run_nested(self, folder: str) -> bool:
        try:
            repository = open_repository(self._scan.source / folder)
        except FanlaneError:
            self._scan.notes.append(f"Git cannot read {shown_path(folder)}/.git, so lanes get only the files there.")
            return False
        self.run(repository_part(folder, repository))
        return True

    def _take(self, path: str, found: os.stat_result) -> bool:
        """Returns whether it is a folder."""
        if is_content(found):
            self._scan.stamps[path] = self._stamp(found)
            self._scan.size += found.st_size
            return False
        if stat.S_ISDIR(found.st_mode):
            self._scan.stamps[path] = FOLDER
            return True
        return False

    def _stamp(self, found: os.stat_result) -> int:
        # A write within the clock's present tick would leave the times as they are.
        tick = _TICK_NS if found.st_ctime_ns % _SECOND_NS else 2 * _SECOND_NS
        return UNSURE if found.st_ctime_ns > self._started - tick else stamp(found)

    def _is_no_source(self, folder: str, entries: Collection[str], out: set[str]) -> bool:
        """A folder whose own `.gitignore` says `*`, or a virtualenv, which has none before Python 3.13."""
        is_virtualenv = f"{folder}/pyvenv.cfg" in entries and f"{folder}/bin" in entries
        return is_virtualenv or (len(out) == len(entries) and f"{folder}/.gitignore" in out)

    def _leave_out(self, path: str, found: os.stat_result) -> None:
        is_folder = stat.S_ISDIR(found.st_mode)
        if path in self._chosen or not self._chosen.isdisjoint(ancestors(path)):
            self._scan.included.append(path)
            self._scan.add_folder(parent(path))
            self._take_whole(path, found)
        elif is_folder and is_dependency(self._scan.source / path):
            self._scan.dependencies.append(path)
        elif is_folder and path in self._leading:
            for inner, entry in self._entries(path).items():
                self._leave_out(inner, entry)
        else:
            self._left_out[path] = found

    def _take_whole(self, path: str, found: os.stat_result) -> None:
        pending = [(path, found)]
        while pending:
            path, found = pending.pop()
            if basename(path) == ".git":
                self._scan.unusable_gits.append(path)
            elif self._take(path, found):
                pending += self._entries(path).items()


def _with_slash(path: str, found: os.stat_result) -> str:
    return f"{path}/" if stat.S_ISDIR(found.st_mode) else path
