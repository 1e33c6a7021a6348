"""Sandboxes whose system calls are answered by gVisor's kernel, which runs in user space. Podman starts it."""

import re
from pathlib import Path

from fanlane_providers.api import Options, ProviderError
from fanlane_providers.backends.podman import Podman
from fanlane_providers.linux import probing

# In Debian 12's build of 20221219, `ls` and `stat` fail.
_OLDEST = "20240729"
_INSTALL = "Install the package runsc; on Debian 12, take it from bookworm-backports."


class Gvisor(Podman):
    name = "gvisor"
    _fix = "It needs the packages podman, uidmap and perl, and /etc/subuid and /etc/subgid must list your user."

    def __init__(self, folder: Path, options: Options) -> None:
        super().__init__(folder, {"runtime": "runsc", **options})

    async def version(self) -> str:
        if self._asked == "runsc" and not probing.find_program("runsc"):
            raise ProviderError(f"runsc is not installed. {_INSTALL}")
        found = await self._runtime_version()
        if not found.startswith("runsc "):
            raise ProviderError(f"{self._asked} is {found}, and not gVisor. Use it with the provider podman.")
        if (date := re.search(r"\d{8}", found)) and date[0] < _OLDEST:
            raise ProviderError(f"{found} is older than {_OLDEST}, and fails on programs such as ls. {_INSTALL}")
        return await super().version()
