"""Chooses the ignored files that lanes get unasked: those of a known kind, such as generated source.

A file is never chosen because it merely looks harmless. Scanning the chosen ones for secrets comes afterwards.
"""

import os
import re
import stat
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from fanlane.ecosystems import file_kinds
from fanlane.ecosystems.file_kinds import ending_of
from fanlane.ecosystems.table import BUILD_FOLDERS, ECOSYSTEMS, GO, JAVASCRIPT, JVM, PACKAGE_FOLDERS
from fanlane.fs.paths import ancestors, basename, joined, parent
from fanlane.workspace.git.ignore import is_tool_cache

MOST_ENTRIES, MOST_BYTES = 20_000, 256 << 20
"""For one ignored file or folder."""

_NOTHING, _OUTPUT = frozenset[str](), file_kinds.SOURCES | file_kinds.OUTPUT_ASSETS
_MOST_SAMPLED = 200
_SOURCE_ENDINGS = tuple(file_kinds.SOURCES)
_IMPORTERS, _IMPORTER_BYTES = 2000, 32 << 10
_MARKER = re.compile(rb"@generated|do not (?:edit|modify)|auto-?generated|generated (?:by|from|with|code|file|auto)")
# With the lines of a list in brackets, as Python and Go write one.
_IMPORT = re.compile(
    rb"import \([^)]{0,2000}|(?:import[ (_]|from (?=[\"'.]|\S+ import)|require[ (_]|include[ !]|mod (?=\w+;)).{0,400}"
)
_ENTRY_POINT = re.compile(r'"(?:\./)?([\w.-]+)/[^"]*\.(?:[cm]?js|d\.[cm]?ts|node|wasm)"')

type Entries = Mapping[str, os.stat_result]


@dataclass
class IgnoredEntry:
    """What becomes of one ignored file or folder."""

    files: dict[str, os.stat_result] = field(default_factory=dict)
    rest: dict[str, os.stat_result] = field(default_factory=dict)
    """The files and folders in it that stay out."""
    is_too_large: bool = False


class Chooser:
    def __init__(self, root: Path, files: Collection[str], entries: Callable[[str], Entries]) -> None:
        """`files` are those that git does not ignore. `entries` lists a folder, by path."""
        self._root, self._files, self._entries = root, files, entries
        self._import_lines: dict[str, bytes] = {}
        self._outputs: dict[str, bool] = {}

    def choose(self, path: str, found: os.stat_result) -> IgnoredEntry:
        if is_tool_cache(path):
            return IgnoredEntry()
        choice, pending = IgnoredEntry(), [(path, found, _OUTPUT if self._is_in_output(path) else _NOTHING)]
        size = seen = 0
        while pending:
            path, found, made = pending.pop()
            seen += 1
            if stat.S_ISDIR(found.st_mode) and (inside := self._enter(path, made)):
                pending += ((inner, entry, inside[1]) for inner, entry in inside[0].items())
            elif self._is_plain(path, found) and self._is_wanted(path, made):
                choice.files[path] = found
                size += found.st_size
            else:
                choice.rest[path] = found
            if seen > MOST_ENTRIES or size > MOST_BYTES:
                return IgnoredEntry(is_too_large=bool(choice.files))
        return IgnoredEntry() if all(basename(path) == ".gitignore" for path in choice.files) else choice

    def _enter(self, folder: str, made: frozenset[str]) -> tuple[Entries, frozenset[str]] | None:
        """The entries of a folder that may hold a known kind, and the endings of the files in it that a tool wrote."""
        if basename(folder) in (".git", *PACKAGE_FOLDERS) or is_tool_cache(folder):
            return None
        if self._is_output(folder):
            made = _OUTPUT
        elif not made and self._is_imported_package(folder):
            made = file_kinds.SOURCES
        known = (file_kinds.INSTRUCTION_FOLDER, file_kinds.TRANSLATION_FOLDER, file_kinds.METADATA_FOLDER)
        if not made and not any(kind.search(folder) for kind in known):
            return None
        entries = self._entries(folder)
        return None if f"{folder}/.git" in entries else (entries, made)

    def _is_plain(self, path: str, found: os.stat_result) -> bool:
        """A file, or a link that stays in the project. Only the link itself is ever copied."""
        if stat.S_ISLNK(found.st_mode):
            return Path(os.path.realpath(self._root / path)).is_relative_to(self._root)
        return stat.S_ISREG(found.st_mode)

    def _is_wanted(self, path: str, made: frozenset[str]) -> bool:
        ending = ending_of(path)
        if basename(path) == ".gitignore" or any(
            kind.search(path) for kind in (file_kinds.INSTRUCTIONS, file_kinds.TRANSLATION, file_kinds.METADATA)
        ):
            return True
        if file_kinds.LOCK_FILE.search(path):
            return any(each.lists_dependencies(basename(path)) for each in ECOSYSTEMS)
        if file_kinds.COMPILED.search(path):
            return bool(made) or parent(path) in self._endings or parent(parent(path)) in self._endings
        return ending in made or (ending in file_kinds.SOURCES and self._is_generated_source(path))

    def _is_generated_source(self, path: str) -> bool:
        stem, ending = os.path.splitext(path)
        inputs = (f"{name}{each}" for name in (stem, path) for each in file_kinds.GENERATOR_INPUTS)
        if _MARKER.search(self._start_of(path, 1024).lower()):
            return True
        # A header is configured by a tool, but a `settings.py.in` is as often filled in by hand.
        if file_kinds.HANDWRITTEN_NAME.search(path) and ending not in (".h", ".hpp"):
            return False
        if file_kinds.GENERATED_NAME.search(path) or any(each in self._files for each in inputs):
            return True
        if ending in (*GO.sources, *JVM.sources):
            # Such a file is part of its package without being named anywhere.
            return ending in self._endings.get(parent(path), ())
        return self._is_imported(parent(path) if basename(stem) in ("__init__", "index", "mod") else stem)

    def _is_in_output(self, path: str) -> bool:
        """A rule such as `dist/*` ignores what is in a folder, and not the folder. One with source is no output."""
        above = list(ancestors(path))
        for depth, folder in enumerate(above, 1):
            if self._is_output(folder):
                return not any(each in self._endings for each in above[:depth])
        return False

    def _is_output(self, folder: str) -> bool:
        if folder not in self._outputs:
            is_named = file_kinds.GENERATED_FOLDER.search(folder) or basename(folder) in self._built_in(parent(folder))
            # JSON with no code beside it is data, whatever its folder is called.
            if is_named:
                self._outputs[folder] = any(
                    _is_code(path) or path.endswith(".css") for path in self._first_files(folder)
                )
            else:
                # Code further down is a packager's copy of the project, or the scripts of its built documentation.
                self._outputs[folder] = basename(folder) in ("dist", "build") and any(
                    _is_code(path) for path in self._first_files(folder) if parent(path) == folder
                )
        return self._outputs[folder]

    def _built_in(self, package: str) -> Collection[str]:
        """The folders that a JavaScript package builds into: the usual ones, and those with its entry points."""
        manifest = joined(package, "package.json")
        if manifest not in self._files:
            return ()
        return {*JAVASCRIPT.build_folders, *_ENTRY_POINT.findall(os.fsdecode(self._start_of(manifest, 1 << 18)))}

    def _is_imported_package(self, folder: str) -> bool:
        """As a generated client is: a folder of code that says it is generated, or that the project's code imports."""
        name = basename(folder)
        if name.startswith(".") or name in BUILD_FOLDERS or file_kinds.HANDWRITTEN_NAME.search(folder):
            return False
        code = list(filter(_is_code, self._first_files(folder)))
        if not code:
            return False
        starts = [start.lower() for path in sorted(code)[:5] if (start := self._start_of(path, 1024))]
        return bool(starts and all(map(_MARKER.search, starts))) or self._is_imported(folder)

    def _first_files(self, folder: str) -> Iterator[str]:
        """The first files of a folder, which may hold millions."""
        pending, left = [folder], _MOST_SAMPLED
        for each in pending:
            with suppress(OSError), os.scandir(self._root / each) as entries:
                for entry in entries:
                    if (left := left - 1) < 0:
                        return
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(f"{each}/{entry.name}")
                    else:
                        yield f"{each}/{entry.name}"

    def _is_imported(self, module: str) -> bool:
        """Whether a line that imports something has the module's name, in the source nearest to it."""
        name = re.escape(os.fsencode(basename(module)))
        wanted = re.compile(rb"(?<![\w-])%b(?![\w-])" % name)
        return bool(name) and bool(wanted.search(self._imports(self._surroundings(module))))

    def _surroundings(self, path: str) -> str:
        """The widest folder around a path that is small enough to read."""
        around = [*ancestors(path), ""]
        return next((each for each in reversed(around) if len(self._sources[each]) <= _IMPORTERS), around[0])

    def _imports(self, folder: str) -> bytes:
        if folder not in self._import_lines:
            texts = (self._start_of(path, _IMPORTER_BYTES) for path in self._sources[folder][:_IMPORTERS])
            self._import_lines[folder] = b"\n".join(line for text in texts for line in _IMPORT.findall(text))
        return self._import_lines[folder]

    @cached_property
    def _sources(self) -> defaultdict[str, list[str]]:
        """For each folder, the source at any depth in it."""
        sources = defaultdict(list)
        for path in sorted(self._files):
            if path.endswith(_SOURCE_ENDINGS):
                for folder in (*ancestors(path), ""):
                    sources[folder].append(path)
        return sources

    @cached_property
    def _endings(self) -> dict[str, set[str]]:
        """For each folder, the endings of its own source files."""
        endings = defaultdict(set)
        for path in self._files:
            if path.endswith(_SOURCE_ENDINGS):
                endings[parent(path)].add(path[path.rindex(".") :])
        return endings

    def _start_of(self, path: str, size: int) -> bytes:
        try:
            with open(os.open(self._root / path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                return file.read(size) or b""
        except OSError:
            return b""


def _is_code(path: str) -> bool:
    return path.endswith(_SOURCE_ENDINGS) or bool(file_kinds.COMPILED.search(path))
