"""Describes a folder as the blobs that a machine's cache asks for. A file is read again only if it has changed."""

import contextlib
import hashlib
import json
import os
import secrets
import stat
import sys
import threading
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from fanlane_providers.guest.paths import ONE_FILE, OPAQUE

_SETTLED_NANOSECONDS = 2 * 10**9
_KEPT_SECONDS = 14 * 24 * 3600
_WORTH_REMEMBERING = 100
# Lanes start together, and each would read the same files.
_scanning: defaultdict[Path, threading.Lock] = defaultdict(threading.Lock)


@dataclass(frozen=True)
class Tree:
    digest: str
    size: int
    blobs: dict[str, bytes | tuple[str, int]]
    """A listing, or a file's path and size. The other machine can ask for nothing else."""


def scan(source: Path, memory: Path, *, is_upper: bool = False) -> Tree:
    """No link below `source` is followed. What cannot be read, and sockets, fifos and devices, are left out."""
    source = source.resolve()
    notes = memory / hashlib.sha256(os.fsencode(source)).hexdigest()
    with _scanning[source]:
        scanner = _Scanner(_recall(notes), is_upper)
        if source.is_dir():
            digest, size = scanner.folder(str(source))
        else:
            digest, size = scanner.listing([{"name": ONE_FILE, **scanner.file(str(source), source.stat())}])
        if len(scanner.seen) >= _WORTH_REMEMBERING and scanner.seen != scanner.known:
            _remember(notes, scanner.seen)
    return Tree(digest, size, scanner.blobs)


class _Scanner:
    def __init__(self, known: dict[str, str], is_upper: bool) -> None:
        self.known, self._is_upper = known, is_upper
        self.seen: dict[str, str] = {}
        self.blobs: dict[str, bytes | tuple[str, int]] = {}
        self._settled = time.time_ns() - _SETTLED_NANOSECONDS

    def listing(self, entries: list[dict[str, object]]) -> tuple[str, int]:
        text = json.dumps(entries, separators=(",", ":")).encode()
        self.blobs[digest := hashlib.sha256(text).hexdigest()] = text
        return digest, len(text)

    def folder(self, root: str) -> tuple[str, int]:
        # Without recursion, as a lane can nest folders deeper than Python's stack.
        pending = [(root, sorted(os.listdir(root)), list[dict[str, object]]())]
        while True:
            folder, names, entries = pending[-1]
            if names:
                path = os.path.join(folder, name := names.pop())
                with contextlib.suppress(PermissionError, FileNotFoundError):
                    if entry := self._entry(path):
                        if entry["kind"] == "folder":
                            pending.append((path, sorted(os.listdir(path)), []))
                        entries.append({"name": name, **entry})
                continue
            digest, size = self.listing(pending.pop()[2])
            if not pending:
                return digest, size
            pending[-1][2][-1].update(blob=digest, size=size)

    def _entry(self, path: str) -> dict[str, object] | None:
        found = os.lstat(path)
        if stat.S_ISREG(found.st_mode):
            return self.file(path, found)
        if stat.S_ISLNK(found.st_mode):
            return {"kind": "link", "target": os.readlink(path)}
        if stat.S_ISDIR(found.st_mode):
            return {"kind": "folder", "mode": found.st_mode & 0o777, "opaque": self._is_upper and is_opaque(path)}
        return {"kind": "gone"} if self._is_upper and stat.S_ISCHR(found.st_mode) else None

    def file(self, path: str, found: os.stat_result) -> dict[str, object]:
        stamp = f"{found.st_ino} {found.st_size} {found.st_mtime_ns} {found.st_ctime_ns} {path}"
        if not (digest := self.known.get(stamp)):
            with open(path, "rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
        # A write within one tick of the file system's clock would leave the stamp as it is.
        if max(found.st_ctime_ns, found.st_mtime_ns) < self._settled:
            self.seen[stamp] = digest
        self.blobs[digest] = path, found.st_size
        mode = found.st_mode & 0o777
        return {"kind": "file", "blob": digest, "size": found.st_size, "mode": mode, "time": found.st_mtime_ns}


def is_opaque(folder: str | Path) -> bool:
    return sys.platform == "linux" and OPAQUE in os.listxattr(folder) and os.getxattr(folder, OPAQUE) == b"y"


def _recall(notes: Path) -> dict[str, str]:
    try:
        os.utime(notes)
        return dict(json.loads(notes.read_bytes()))
    except (OSError, ValueError):
        return {}


def _remember(notes: Path, digests: dict[str, str]) -> None:
    # They only save time.
    with contextlib.suppress(OSError):
        notes.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = notes.with_name(secrets.token_hex(8))
        draft.write_text(json.dumps(digests))
        draft.replace(notes)
        for old in notes.parent.iterdir():
            if old.stat().st_mtime < time.time() - _KEPT_SECONDS:
                old.unlink()
