"""Says whose kernel a sandbox runs on. A runtime's name proves nothing, so this goes by what the host can see."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from fanlane_providers.host_checks import has_virtualisation

type Kernel = Literal["shared", "user-space", "hardware VM"]


def on_the_hosts_kernel(boot_id: bytes, root: Path = Path("/")) -> bool:
    return boot_id.strip() == (root / "proc/sys/kernel/random/boot_id").read_bytes().strip()


def kernel(boot_id: bytes, gvisor: bool, processes: Iterable[int], root: Path = Path("/")) -> Kernel:
    """`boot_id` is the one inside, before any program ran. `processes` are the sandbox's on the host.

    Without proof of more, the answer is the weakest.
    """
    if on_the_hosts_kernel(boot_id, root):
        return "shared"
    if gvisor:
        return "user-space"
    in_kvm = any(_runs_a_vcpu(root / f"proc/{pid}/fd") for pid in processes)
    return "hardware VM" if boot_id.strip() and in_kvm and has_virtualisation(root) else "shared"


def _runs_a_vcpu(descriptors: Path) -> bool:
    with contextlib.suppress(OSError):
        for each in descriptors.iterdir():
            with contextlib.suppress(OSError):
                if os.readlink(each).startswith("anon_inode:kvm-vcpu"):
                    return True
    return False
