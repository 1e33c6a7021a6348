"""Takes images out of the user's own Podman. Nothing is pulled. Every function here blocks."""

import fcntl
import os
import re
import subprocess
import tarfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from fanlane_providers.api import ProviderError
from fanlane_providers.common.records import remove_tree
from fanlane_providers.common.text import last_line, printable

_LONGEST_UNPACKING_MINUTES = 15


def check_image_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][\w.:/@+-]*", name):
        raise ProviderError(f"{name!r} cannot name an image. Give a name that `podman images` lists.")


def check_architecture(name: str, architecture: str, of_machine: str) -> None:
    """An emulator in between would hide the system calls with which the guest agent builds a sandbox."""
    if architecture != of_machine:
        own = printable(of_machine)
        raise ProviderError(
            f"the image {name} is for {printable(architecture)}, and its machine is {own}. "
            f"Pull or build it with --platform linux/{own}."
        )


def identify(name: str, podman: Sequence[str] = ("podman",)) -> tuple[str, str]:
    """Its id and its architecture."""
    check_image_name(name)
    try:
        found = _run(*podman, "image", "inspect", "--format={{.Id}} {{.Architecture}}", name)
    except ProviderError as error:
        raise ProviderError(f"cannot find the image {name} ({error}). Build it, or run: podman pull {name}") from None
    identifier, _, architecture = found.partition(" ")
    return identifier, architecture


def save(identifier: str, archive: Path) -> None:
    """As an image, for another Podman."""
    _run("podman", "save", "--quiet", f"--output={archive}", identifier)


def export(identifier: str, archive: Path, podman: Sequence[str] = ("podman",)) -> None:
    """As one tree of files."""
    # Only a container can be exported. This one is never started.
    container = _run(*podman, "create", "--pull=never", "--network=none", "--entrypoint=/bin/sh", identifier)
    try:
        _run(*podman, "export", f"--output={archive}", container)
    finally:
        _run(*podman, "rm", "--volumes", container)


def unpacked(name: str, images: Path, podman: Sequence[str]) -> Path:
    """A folder in `images` with its files, made once.

    A sandbox then starts as quickly as from the host's /usr, whatever storage driver the user's Podman has, and every
    file is the user's own to delete.
    """
    identifier, _ = identify(name, podman)
    images.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder, draft = images / identifier, images / "draft"
    with (images / "lock").open("w") as lock:
        _take(lock.fileno())
        if not folder.exists():
            try:
                remove_tree(str(draft))
                _unpack(identifier, draft, podman)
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


def _unpack(identifier: str, folder: Path, podman: Sequence[str]) -> None:
    (folder / "root").mkdir(parents=True)
    export(identifier, archive := folder / "image.tar", podman)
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
    try:
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError:
        raise ProviderError("podman, which holds the images, is not installed on this machine") from None
    if done.returncode != 0:
        raise ProviderError(last_line(done.stderr))
    return done.stdout.decode().strip()
