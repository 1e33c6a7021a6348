"""Finds the user's files in what a test command printed. A sandbox has the project at its own path."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from fanlane.model.snapshot import Project

_PLACE = r"""(?::(\d{1,9})(?::\d+)?|\((\d{1,9})(?:,\d+)?\)|", line (\d{1,9})|:\[(\d{1,9}),\d+\])?"""
"""What follows a path: `:12:3`, TypeScript's `(12,3)`, Python's `", line 12` or Maven's `:[12,3]`."""


@dataclass(frozen=True)
class Mention:
    row: int
    start: int
    end: int
    file: Path
    line: int | None
    """From 0."""


def mentions(project: Project, lines: Sequence[str], failing: Sequence[str]) -> Iterator[Mention]:
    """`failing` are the files of the failing tests, which Go and Java name without their folders."""
    root = project.root
    pattern = re.compile(rf'((?<=File ")[^"]+|(?:{re.escape(str(root))})?[\w@+./-]*\w){_PLACE}')

    @cache
    def find(name: str) -> Path | None:
        named = [root / each for each in failing if each.endswith(f"/{name}")]
        for each in (root / project.folder / name, root / name, *(named if len(set(named)) == 1 else ())):
            file = Path(os.path.normpath(each))
            if os.path.isfile(file) and file.resolve().is_relative_to(root):
                return file
        return None

    for row, line in enumerate(lines):
        for match in pattern.finditer(line.replace("file://", " " * 7)):
            if ("." in match[1] or "/" in match[1]) and (file := find(match[1])):
                number = next(filter(None, match.groups()[1:]), None)
                yield Mention(row, match.start(), match.end(), file, max(int(number) - 1, 0) if number else None)
