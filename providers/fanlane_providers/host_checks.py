"""What weakens or stops a sandbox here, what to install, and which provider suits which threat. It only reads."""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from fanlane_providers.api import Probe
from fanlane_providers.linux import user_namespaces

type Threat = Literal["accidents", "leaks", "hostile code"]

_INSTALLERS = {
    "debian": ("apt-get update", "apt-get install"),
    "fedora": ("dnf install",),
    "arch": ("pacman -S --needed",),
    "suse": ("zypper install",),
    "alpine": ("apk add",),
}


@dataclass(frozen=True)
class Obstacle:
    name: str
    problem: str
    fix: str


@dataclass(frozen=True)
class Suggestion:
    threat: Threat
    provider: str | None
    """None if no usable provider is enough."""
    reason: str
    """Why that one, or what to install."""


def obstacles(root: Path = Path("/"), user: int | None = None) -> tuple[Obstacle, ...]:
    """`root` holds the machine's /proc, /sys, /dev and /etc. `user` is a uid, by default this process's."""
    if not (root / "proc/sys/kernel").is_dir():
        return ()
    user = os.geteuid() if user is None else user
    return (*_kvm(root), *_user_namespaces(root, user), *_ignored_limits(root, user), *_wsl(root))


def install_command(root: Path = Path("/"), user: int | None = None) -> str | None:
    """A shell line that installs a sandbox, and what Claude Code's own needs. None if there is none, as on NixOS."""
    user = os.geteuid() if user is None else user
    names = re.findall(r"(?m)^ID(?:_LIKE)?=(.*)", _read(root, "etc/os-release"))
    family = next((name for name in re.findall(r"\w+", " ".join(names)) if name in _INSTALLERS), None)
    if family is None:
        return None
    # Ubuntu ships AppArmor profiles for these.
    more = " podman runc uidmap" if family == "debian" and user_namespaces.needs_profile(root, user) else ""
    return " && ".join("sudo " * bool(user) + step for step in _INSTALLERS[family]) + f" bubblewrap socat{more}"


def windows_drives(root: Path = Path("/")) -> list[str]:
    """Where WSL has mounted them."""
    mounts = [line.split() for line in _read(root, "proc/mounts").splitlines()]
    return [each[1] for each in mounts if len(each) > 3 and (each[2] == "drvfs" or "aname=drvfs" in each[3])]


def has_virtualisation(root: Path = Path("/")) -> bool:
    """On x86 a hosted machine can offer a /dev/kvm that boots no ordinary kernel. Only the CPU's flags tell."""
    flags = re.search(r"^flags\s*:(.*)", _read(root, "proc/cpuinfo"), re.MULTILINE)
    return (root / "dev/kvm").exists() and (not flags or not {"vmx", "svm"}.isdisjoint(flags[1].split()))


def _kvm(root: Path) -> Iterator[Obstacle]:
    device, cost = root / "dev/kvm", "so a VM can only be emulated, which is slow"
    turn_on = "Turn on VT-x or AMD-V in the firmware, or nested virtualisation if this machine is a VM."
    if not device.exists():
        yield Obstacle("no-kvm", f"there is no /dev/kvm, {cost}", turn_on)
    elif not has_virtualisation(root):
        yield Obstacle("hollow-kvm", f"/dev/kvm exists, but the CPU has no vmx or svm flag, {cost}", turn_on)
    elif not os.access(device, os.R_OK | os.W_OK):
        yield Obstacle(
            "closed-kvm", f"you may not open /dev/kvm, {cost}", "Run sudo usermod -aG kvm $USER, and log in again."
        )


def _user_namespaces(root: Path, user: int) -> Iterator[Obstacle]:
    has_a_way = any(user_namespaces.has_profile(root, program) for program in ("podman", "bwrap"))
    if user_namespaces.needs_profile(root, user) and not has_a_way:
        problem = "AppArmor denies user namespaces to programs without a profile, and every local sandbox needs them"
        yield Obstacle("apparmor", problem, user_namespaces.apparmor_fix(root))


def _ignored_limits(root: Path, user: int) -> Iterator[Obstacle]:
    if not user:
        return
    service = f"sys/fs/cgroup/user.slice/user-{user}.slice/user@{user}.service/cgroup.controllers"
    missing = [name for name in ("memory", "pids", "cpu") if name not in _read(root, service).split()]
    if not (root / "sys/fs/cgroup/cgroup.controllers").exists():
        missing, fix = ["memory", "pids", "cpu"], "Boot with systemd.unified_cgroup_hierarchy=1, for cgroups v2."
    elif not (root / service).exists() or not (root / f"run/user/{user}/bus").exists():
        missing = ["memory", "pids", "cpu"]
        fix = "Install dbus-user-session, and log in through systemd or run: sudo loginctl enable-linger $USER"
    else:
        fix = "Run sudo systemctl edit user@.service, put Delegate=cpu memory pids under [Service], and log in again."
    if missing:
        instead = "" if missing == ["cpu"] else ", so memory and processes are only polled"
        yield Obstacle("ignored-limits", f"rootless Podman ignores limits on {', '.join(missing)}{instead}", fix)


def _wsl(root: Path) -> Iterator[Obstacle]:
    if "microsoft" not in _read(root, "proc/sys/kernel/osrelease").lower():
        return

    def trade(section: str, cost: str) -> str:
        return (
            f"Lanes themselves are not given that. enabled=false under [{section}] in /etc/wsl.conf closes it, but "
            f"{cost}. For code that you distrust, keep a second distribution with that setting."
        )

    handlers = (root / "proc/sys/fs/binfmt_misc").glob("WSLInterop*")
    if any(_read(root, str(each.relative_to(root))).startswith("enabled") for each in handlers):
        problem = "WSL's interop is on, so a program that gets out of a sandbox can start Windows programs as you"
        yield Obstacle("wsl-interop", problem, trade("interop", "`code .` then cannot start VS Code"))
    if drives := windows_drives(root):
        problem = f"Windows drives are open at {', '.join(drives)} to a program that gets out of a sandbox"
        yield Obstacle("wsl-drives", problem, trade("automount", "VS Code then cannot connect to WSL"))


def _read(root: Path, path: str) -> str:
    try:
        return (root / path).read_text(errors="replace").strip()
    except OSError:
        return ""


_SHARED = "it closes the network and hides your files"
_OWN_KERNEL = {
    "microsandbox": "each lane is a VM with a kernel of its own",
    "quicksand": "each lane is a VM with a kernel of its own",
    "gvisor": "a kernel in user space answers the lane's system calls",
}
_ELSEWHERE = dict.fromkeys(("incus", "podman-ssh", "podman-socket"), _SHARED)
_BY_THREAT: Mapping[Threat, Mapping[str, str]] = {
    "accidents": {"bubblewrap": "it is the quickest, and only a diff comes back"}
    | dict.fromkeys(("podman", *_ELSEWHERE, *_OWN_KERNEL), "only a diff comes back"),
    "leaks": {"podman": f"{_SHARED}, and allows only listed system calls", "bubblewrap": _SHARED}
    | _ELSEWHERE
    | _OWN_KERNEL,
    "hostile code": _OWN_KERNEL,
}
_TO_INSTALL: Mapping[Threat, str] = {
    "accidents": "Install bubblewrap.",
    "leaks": "Install podman or bubblewrap.",
    "hostile code": "A shared kernel is not enough. Install gVisor's runsc, or Microsandbox on a machine with KVM.",
}
_TO_INSTALL_ON_MACOS: Mapping[Threat, str] = {
    "accidents": "Install Podman, and start its machine.",
    "leaks": "Install Podman, and start its machine.",
    "hostile code": "No provider on macOS gives each lane a kernel of its own.",
}


def suggest(probes: Mapping[str, Probe]) -> tuple[Suggestion, ...]:
    """`probes` are by kind. There is one suggestion for each threat."""
    usable = {kind for kind, probe in probes.items() if probe.usable}
    # QEMU's emulator is not made to hold hostile code.
    emulated = {kind for kind in usable if probes[kind].emulated}

    to_install = _TO_INSTALL_ON_MACOS if sys.platform == "darwin" else _TO_INSTALL

    def best(threat: Threat) -> Suggestion:
        enough = usable - emulated if threat == "hostile code" else usable
        fitting = (Suggestion(threat, kind, why) for kind, why in _BY_THREAT[threat].items() if kind in enough)
        return next(fitting, Suggestion(threat, None, to_install[threat]))

    return tuple(map(best, _BY_THREAT))
