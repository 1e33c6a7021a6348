"""A lane's network log: JSON lines in at most two files, of which the older is dropped."""

import contextlib
import json
import os
from dataclasses import asdict, replace
from pathlib import Path

from fanlane.model.network import LogEntry
from fanlane.model.text import one_line

FILE_BYTES = 1 << 20


def append(path: Path, entry: LogEntry) -> None:
    shown = replace(
        entry,
        method=one_line(entry.method, 16),
        host=one_line(entry.host, 260),
        path=one_line(entry.path),
        reason=one_line(entry.reason, 500),
    )
    with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(json.dumps(asdict(shown)).encode() + b"\n")
        if file.tell() > FILE_BYTES:
            path.replace(_older(path))


def read_log(path: Path) -> list[LogEntry]:
    """Oldest first. A lane that never connected has no file, and a line that was cut short is left out."""
    entries = []
    for file in (_older(path), path):
        with contextlib.suppress(FileNotFoundError):
            for line in file.read_bytes().splitlines():
                with contextlib.suppress(ValueError, TypeError):
                    entries.append(LogEntry(**json.loads(line)))
    return entries


def _older(path: Path) -> Path:
    return path.with_name(f"{path.name}.1")
