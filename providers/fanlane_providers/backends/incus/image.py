"""Turns the files of an OCI image into an image of Incus's."""

import io
import tarfile
from pathlib import Path

from fanlane_providers.remote.backend import IDLE

_INIT = f"#!/bin/sh\nexport PATH=/usr/bin:/bin\n{IDLE}\n"


def convert(files: Path, architecture: str, image: Path) -> None:
    """Its /sbin/init is replaced, as Incus runs that and no service is wanted."""
    with tarfile.open(files) as source, tarfile.open(image, "w:gz", compresslevel=1) as target:
        _add(target, "metadata.yaml", f"architecture: {architecture}\ncreation_date: 1\n")
        init = "sbin/init"
        for member in source:
            if member.name == "sbin" and member.issym():
                init = f"{member.linkname.strip('/')}/init"
            if member.isdev() or member.name in ("sbin/init", "usr/sbin/init"):
                continue
            content = source.extractfile(member) if member.isreg() else None
            link = f"rootfs/{member.linkname}" if member.islnk() else member.linkname
            moved = member.replace(name=f"rootfs/{member.name}", linkname=link)
            # A long name is in these too, and would win.
            moved.pax_headers = {}
            target.addfile(moved, content)
        _add(target, f"rootfs/{init}", _INIT)


def _add(archive: tarfile.TarFile, name: str, text: str) -> None:
    member = tarfile.TarInfo(name)
    member.size, member.mode = len(text), 0o755
    archive.addfile(member, io.BytesIO(text.encode()))
