"""Finds the project that a folder belongs to, without starting a process."""

import os
from pathlib import Path

from fanlane.model.errors import UsageError
from fanlane.model.snapshot import Project
from fanlane.model.text import shown_path


def find_project(cwd: Path) -> Project:
    start, home = Path(os.path.realpath(cwd)), Path(os.path.realpath(os.path.expanduser("~")))
    if not os.path.isdir(start):
        raise UsageError(f"{shown_path(str(cwd))} is not a folder. Run fanlane in your project's folder.")
    if home.is_relative_to(start):
        what = "is" if start == home else "holds"
        raise UsageError(
            f"{shown_path(str(start))} {what} your home folder, and lanes would get a copy of everything in it. "
            "Run fanlane in your project's folder."
        )
    for folder in (start, *start.parents):
        # A repository of dotfiles does not make the home folder a project.
        if home.is_relative_to(folder):
            break
        if is_checkout(folder):
            parts = start.relative_to(folder).parts
            return Project(folder, "" if ".git" in parts else "/".join(parts))
    return Project(start)


def is_checkout(folder: Path) -> bool:
    return os.path.isfile(folder / ".git") or os.path.lexists(folder / ".git/HEAD")
