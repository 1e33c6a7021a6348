"""The instructions that agents read from the folders above a project."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from fanlane.ecosystems.places import read_text
from fanlane.screening.secret_files import holds_secret

_NAMES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md")


def instructions_above(root: Path, home: Path) -> Iterator[tuple[Path, str]]:
    for folder in root.parents:
        files = [folder / name for name in _NAMES]
        # The home folder's are the agent's own settings, which its set-up copies.
        if folder != Path(os.path.realpath(home)):
            files += (folder / ".claude/CLAUDE.md", *folder.glob(".claude/rules/*.md"))
        for file in filter(_is_the_users, files):
            if (text := read_text(file)) and not holds_secret(file.name, text.encode()):
                yield file, text


def _is_the_users(file: Path) -> bool:
    """Anyone can write to /tmp, and a link in a stranger's repository can lead to any of the user's files."""
    with suppress(OSError):
        is_instructions = not file.is_symlink() or os.path.basename(os.path.realpath(file)) in _NAMES
        is_inside = file.is_symlink() or os.path.realpath(file) == str(file)
        return is_instructions and is_inside and file.lstat().st_uid in (0, os.getuid())
    return False
