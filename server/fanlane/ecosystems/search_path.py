"""The folders of the user's PATH whose programs can run in a lane."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from fanlane_providers import host_checks


def program_folders(environ: Mapping[str, str]) -> list[str]:
    """A relative entry would find programs in the project, which is not trusted. WSL adds Windows's whole PATH."""
    entries = (Path(os.path.normpath(each)) for each in environ.get("PATH", "").split(":") if os.path.isabs(each))
    drives = host_checks.windows_drives()
    native = (entry for entry in entries if not any(map(entry.is_relative_to, drives)))
    return [str(folder) for entry in native for folder in _past_launchers(entry)]


def snap_folders(folder: Path) -> list[Path]:
    """For a folder inside a snap: that snap, and the one that has its libraries. Both hold only what was installed."""
    for snap in folder.parents:
        if snap.parent.parent.name == "snap" and (facts := _facts(snap)):
            return [snap, *(snap.parent.parent / base / "current" for base in re.findall(r"(?m)^base: (\w+)$", facts))]
    return []


def _past_launchers(folder: Path) -> Iterator[Path]:
    """Those in /snap/bin need snapd, which no lane reaches. A classic snap's programs also run without them."""
    if folder.parts[-2:] != ("snap", "bin"):
        yield folder
        return
    for launcher in sorted(folder.glob("*")):
        snap = folder.parent / launcher.name / "current"
        if (snap / "bin" / launcher.name).exists() and "\nconfinement: classic" in _facts(snap):
            yield snap / "bin"


def _facts(snap: Path) -> str:
    try:
        return (snap / "meta/snap.yaml").read_text(errors="replace")
    except OSError:
        return ""
