"""What a file or folder has besides its content and git's mode: permissions, owner and extended attributes."""

import os
import stat
import sys
from contextlib import suppress
from dataclasses import dataclass, replace

from fanlane.fs.folder import Folder
from fanlane.keep.entries import with_mode
from fanlane.model.files import Mode

_ACLS = ("system.posix_acl_access", "system.posix_acl_default")


@dataclass(frozen=True, slots=True)
class Attributes:
    permissions: int
    owner: int
    group: int
    extended: tuple[tuple[str, str], ...]
    """Names, and values in hexadecimal."""

    def carried_over(self, mode: Mode) -> "Attributes":
        """For new content. Like the kernel on a write, it drops set-id bits and capabilities."""
        extended = tuple(pair for pair in self.extended if pair[0] != "security.capability")
        return replace(self, permissions=with_mode(self.permissions & 0o777, mode), extended=extended)


def attributes_of(folder: Folder, name: str) -> Attributes:
    """Of a regular file or a folder."""
    with folder.descriptor_of(name) as descriptor:
        found, extended = os.fstat(descriptor), list[tuple[str, str]]()
        if sys.platform == "linux":
            with suppress(OSError):
                extended = [(key, os.getxattr(descriptor, key).hex()) for key in sorted(os.listxattr(descriptor))]
        return Attributes(stat.S_IMODE(found.st_mode), found.st_uid, found.st_gid, tuple(extended))


def set_attributes(descriptor: int, attributes: Attributes) -> None:
    """Sets as much as this user may set and this volume can hold."""
    for owner, group in ((-1, attributes.group), (attributes.owner, -1)):
        with suppress(OSError):
            os.fchown(descriptor, owner, group)
    if sys.platform == "linux":
        # The new file may have inherited an ACL from its folder that the old one did not have.
        for key in _ACLS:
            with suppress(OSError):
                os.removexattr(descriptor, key)
        # An ACL goes last, since it can take away the right to set the others.
        for key, value in sorted(attributes.extended, key=lambda pair: pair[0] in _ACLS):
            with suppress(OSError):
                os.setxattr(descriptor, key, bytes.fromhex(value))
    with suppress(OSError):
        os.fchmod(descriptor, attributes.permissions)
