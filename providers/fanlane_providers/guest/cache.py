"""Keeps the trees that were sent, and asks only for what it lacks.

A blob is a file's content or a folder's listing, named by its SHA-256. A listing names the blobs of its entries, so an
edit changes one blob, and one more for each folder above it. A tree is laid out once, from hard links to the blobs.
"""

import contextlib
import fcntl
import hashlib
import json
import os
import shutil
import stat
import time
from collections.abc import Iterator
from typing import Any, BinaryIO

from . import paths
from .paths import CACHE, OPAQUE, USER
from .wire import PIECE

_DAY = 24 * 3600
_KEPT_DAYS = 14
_MOST_WANTED = 10_000


def enter() -> None:
    """Holds off pruning for as long as this process lives. Prunes first, once a day, if no other uses the cache."""
    for name in ("blobs", "trees", "locks", "drafts"):
        os.makedirs(f"{CACHE}/{name}", exist_ok=True)
    lock = os.open(f"{CACHE}/locks/use", os.O_RDWR | os.O_CREAT)
    with contextlib.suppress(BlockingIOError):
        if os.fstat(lock).st_mtime < time.time() - _DAY:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _prune(time.time() - _KEPT_DAYS * _DAY)
            os.utime(lock)
    fcntl.flock(lock, fcntl.LOCK_SH)


def _prune(before: float) -> None:
    for entry in list(os.scandir(f"{CACHE}/trees")):
        if entry.stat().st_mtime < before:
            os.rename(entry, f"{CACHE}/drafts/old-{entry.name}")
    shutil.rmtree(f"{CACHE}/drafts")
    os.mkdir(f"{CACHE}/drafts")
    for entry in os.scandir(f"{CACHE}/blobs"):
        # Listings have no other link, and are small.
        if entry.stat().st_nlink == 1 and entry.stat().st_mtime < before:
            os.unlink(entry)


def fetch(host: BinaryIO, digest: str, size: int) -> None:
    """Writes lines of digests to `host`, and reads those blobs from it.

    Lanes that start together wait for the first, so that a tree travels once.
    """
    with _locked(digest[:2]):
        if not os.path.isdir(paths.tree(digest)):
            folders, files = {digest: size}, dict[str, int]()
            while folders or files:
                _download(host, _lacking(folders | files))
                folders, files = _below(list(folders))
            with _locked("build"):
                _build(digest)
        os.utime(paths.tree(digest))


@contextlib.contextmanager
def _locked(name: str) -> Iterator[None]:
    with open(f"{CACHE}/locks/{name}", "a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _blob(digest: str) -> str:
    return f"{CACHE}/blobs/{digest}"


def _lacking(sizes: dict[str, int]) -> list[tuple[str, int]]:
    return [
        (digest, size)
        for digest, size in sizes.items()
        if not os.path.exists(_blob(digest)) or os.path.getsize(_blob(digest)) != size
    ]


def _listing(digest: str) -> list[dict[str, Any]]:
    with open(_blob(digest), "rb") as file:
        return list(json.load(file))


def _below(folders: list[str]) -> tuple[dict[str, int], dict[str, int]]:
    entries = [entry for folder in folders for entry in _listing(folder)]
    return (
        {entry["blob"]: entry["size"] for entry in entries if entry["kind"] == "folder"},
        {entry["blob"]: entry["size"] for entry in entries if entry["kind"] == "file"},
    )


def _download(host: BinaryIO, blobs: list[tuple[str, int]]) -> None:
    draft = f"{CACHE}/drafts/{os.urandom(8).hex()}"
    for start in range(0, len(blobs), _MOST_WANTED):
        batch = blobs[start : start + _MOST_WANTED]
        host.write(" ".join(digest for digest, _ in batch).encode() + b"\n")
        host.flush()
        for digest, left in batch:
            found = hashlib.sha256()
            with open(draft, "wb") as file:
                while left:
                    if not (data := host.read(min(left, PIECE))):
                        raise OSError("the host stopped sending")
                    found.update(data)
                    left -= file.write(data)
            if found.hexdigest() != digest:
                os.unlink(draft)
                raise OSError("a file changed while it was being sent")
            os.rename(draft, _blob(digest))


def _build(digest: str) -> None:
    draft = f"{CACHE}/drafts/{digest}"
    shutil.rmtree(draft, ignore_errors=True)
    os.mkdir(draft)
    pending, linked = [(draft, digest)], set[str]()
    while pending:
        folder, listing = pending.pop()
        for entry in _listing(listing):
            path = f"{folder}/{entry['name']}"
            if entry["kind"] == "file":
                _place(entry, path, linked)
            elif entry["kind"] == "link":
                os.symlink(entry["target"], path)
            elif entry["kind"] == "gone":
                os.mknod(path, stat.S_IFCHR)
            else:
                os.mkdir(path)
                os.chmod(path, entry["mode"])
                if entry["opaque"]:
                    os.setxattr(path, OPAQUE, b"y")
                pending.append((path, entry["blob"]))
            os.lchown(path, USER, USER)
    os.rename(draft, paths.tree(digest))


def _place(entry: dict[str, Any], path: str, linked: set[str]) -> None:
    blob = _blob(entry["blob"])
    found = os.stat(blob)
    fits = (stat.S_IMODE(found.st_mode), found.st_mtime_ns) == (entry["mode"], entry["time"])
    # Links share a mode and a time, and two in one tree would look like one file.
    if blob not in linked and (found.st_nlink == 1 or fits):
        linked.add(blob)
        os.link(blob, path)
    else:
        shutil.copyfile(blob, path)
    os.chmod(path, entry["mode"])
    os.utime(path, ns=(entry["time"], entry["time"]))
