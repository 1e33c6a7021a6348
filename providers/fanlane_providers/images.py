"""Unpacks an image of the user's own Podman into a folder, once. Nothing is pulled.

A sandbox then starts as quickly as from the host's /usr, whatever storage driver the user's Podman has, and every
file is the user's own to delete.
"""

import asyncio
import fcntl
import os
import re
import subprocess
import tarfile
import time
from contextlib import suppress
from pathlib import Path

from fanlane_providers.api import ProviderError
from fanlane_providers.linux.records import remove_tree

_LONGEST_UNPACKING_MINUTES = 15


async def unpacked(podman: list[str], name: str, images: Path) -> Path:
    if not re.fullmatch(r"[A-Za-z0-9][\w.:/@+-]*", name):
        raise ProviderError(f"{name!r} cannot name an image. Give a name that `podman images` lists.")
    return await asyncio.to_thread(_unpacked, podman, name, images)


def _unpacked(podman: list[str], name: str, images: Path) -> Path:
    images.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        identifier = _run(*podman, "image", "inspect", "--format={{.Id}}", name)
    except ProviderError as error:
        raise ProviderError(f"cannot find the image {name} ({error}). Build it, or run: podman pull {name}") from None
    folder, draft = images / identifier, images / "draft"
    with (images / "lock").open("w") as lock:
        _take(lock.fileno())
        if not folder.exists():
            try:
                remove_tree(str(draft))
                _export(podman, identifier, draft)
                draft.rename(folder)
            except (ProviderError, tarfile.TarError) as error:
                raise ProviderError(f"cannot unpack the image {name}: {error}. Build it again.") from None
            finally:
                remove_tree(str(draft))
    root = folder / "root"
    if not any(os.path.lexists(root / path) for path in ("bin/sh", "usr/bin/sh")):
        raise ProviderError(f"the image {name} has no /bin/sh. Add a shell to it, such as BusyBox's.")
    return root


def _take(lock: int) -> None:
    deadline = time.monotonic() + 60 * _LONGEST_UNPACKING_MINUTES
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        time.sleep(0.02)
    raise ProviderError(
        f"another command has been unpacking an image for {_LONGEST_UNPACKING_MINUTES} minutes. "
        "If it has been stopped, continue it or end it."
    )


def _export(podman: list[str], identifier: str, folder: Path) -> None:
    # Only a container can be exported as one tree. This one is never started.
    container = _run(*podman, "create", "--pull=never", "--network=none", "--entrypoint=/bin/sh", identifier)
    archive = folder / "image.tar"
    try:
        (folder / "root").mkdir(parents=True)
        _run(*podman, "export", f"--output={archive}", container)
    finally:
        _run(*podman, "rm", "--volumes", container)
    with tarfile.open(archive) as members:
        members.extractall(folder / "root", filter=_as_plain_files)
    archive.unlink()


def _as_plain_files(member: tarfile.TarInfo, folder: str) -> tarfile.TarInfo | None:
    if member.isdev():
        return None
    # An image's symbolic links may be absolute, which only the laxer filter lets by. Both refuse to write through one.
    member = tarfile.tar_filter(member, folder) if member.issym() else tarfile.data_filter(member, folder)
    member = member.replace(deep=False)
    member.uid, member.gid, member.uname, member.gname = os.geteuid(), os.getegid(), "", ""
    return member


def _run(*argv: str) -> str:
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        raise ProviderError(done.stderr.strip().rpartition("\n")[2].removeprefix("Error: "))
    return done.stdout.strip()
