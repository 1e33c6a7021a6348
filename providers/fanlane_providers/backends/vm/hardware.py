"""Whether this machine can run a hardware VM."""

import os
import platform
import re
from pathlib import Path

from fanlane_providers.backends.vm.jail import KVM
from fanlane_providers.linux import identity

_PROCESSORS = Path("/proc/cpuinfo")


def obstacle(processors: Path = _PROCESSORS, device: Path = Path(KVM)) -> str | None:
    """Why it cannot, and the fix."""
    # Some clouds have a /dev/kvm that opens, and then boots only kernels that were built for it.
    if platform.machine() == "x86_64" and not re.search(r"^flags.* (vmx|svm)\b", processors.read_text(), re.MULTILINE):
        return (
            f"there is no real virtualisation: {processors} has no vmx or svm flag. "
            "Turn on VT-x or AMD-V in the firmware or, in a VM, nested virtualisation."
        )
    if not device.exists():
        return f"there is no {device}. Run: sudo modprobe kvm_intel (or kvm_amd). In a container, pass the device in."
    if identity.stand_in() and device.stat().st_mode & 0o006 != 0o006:
        return f"a VM never runs as root, and root's stand-in cannot open {device}. Run as a user in the group kvm."
    if not os.access(device, os.R_OK | os.W_OK):
        return f"you may not use {device}. Run: sudo usermod -aG kvm $USER, then log in again."
    return None


def emulated(processors: Path = _PROCESSORS) -> bool:
    """Whether QEMU emulates this machine's processor, and with it the virtualisation that KVM reports."""
    return "QEMU TCG CPU" in processors.read_text()
