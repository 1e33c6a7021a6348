import pytest

from fanlane_providers.api import Probe
from fanlane_providers.host_checks import obstacles, suggest

CONTROLLERS = "sys/fs/cgroup/user.slice/user-1000.slice/user@1000.service/cgroup.controllers"
APPARMOR, RELEASE = "proc/sys/kernel/apparmor_restrict_unprivileged_userns", "proc/sys/kernel/osrelease"
HEALTHY = {
    "dev/kvm": "",
    "proc/cpuinfo": "processor\t: 0\nflags\t\t: fpu vmx sse\nvmx flags\t: ept\n",
    RELEASE: "6.8.0-45-generic\n",
    APPARMOR: "0\n",
    "sys/fs/cgroup/cgroup.controllers": "cpu memory pids\n",
    CONTROLLERS: "cpu memory pids\n",
    "run/user/1000/bus": "",
}
WSL = {RELEASE: "5.15.153.1-microsoft-standard-WSL2\n"}
INTEROP = "proc/sys/fs/binfmt_misc/WSLInterop-late"
DRIVE = "C:\\134 /mnt/c 9p rw,noatime,aname=drvfs;path=C:\\;uid=1000 0 0\n"


def machine(root, changes):
    for name, text in (HEALTHY | changes).items():
        if text is not None:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
    return root


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"proc/cpuinfo": "Features\t: fp asimd\n"},
        {INTEROP: "enabled\n", "proc/mounts": DRIVE},
        WSL | {INTEROP: "disabled\n", "proc/mounts": "drivers /usr/lib/wsl/drivers 9p ro,aname=drivers 0 0\n"},
    ],
    ids=["x86", "arm", "not WSL", "WSL, closed"],
)
def test_a_healthy_machine_has_none(tmp_path, changes):
    assert obstacles(machine(tmp_path, changes), 1000) == ()


@pytest.mark.parametrize(
    ("changes", "name", "problem", "fix"),
    [
        ({"dev/kvm": None}, "no-kvm", "emulated", "firmware"),
        ({"proc/cpuinfo": "flags\t: fpu hypervisor svm_lock\n"}, "hollow-kvm", "no vmx or svm", "nested"),
        ({APPARMOR: "1\n"}, "apparmor", "user namespaces", "apparmor_restrict_unprivileged_userns=0"),
        ({"sys/fs/cgroup/cgroup.controllers": None}, "ignored-limits", "memory, pids, cpu", "cgroups v2"),
        ({"run/user/1000/bus": None}, "ignored-limits", "only polled", "enable-linger"),
        ({CONTROLLERS: "cpuset memory pids\n"}, "ignored-limits", "limits on cpu", "Delegate="),
        (WSL | {INTEROP: "enabled\ninterpreter /init\n"}, "wsl-interop", "Windows programs", "[interop]"),
        (WSL | {"proc/mounts": DRIVE}, "wsl-drives", "/mnt/c", "[automount]"),
    ],
)
def test_each_obstacle_is_found_with_its_fix(tmp_path, changes, name, problem, fix):
    (found,) = obstacles(machine(tmp_path, changes), 1000)
    assert found.name == name and problem in found.problem and fix in found.fix


def test_kvm_that_the_user_may_not_open(tmp_path):
    (machine(tmp_path, {}) / "dev/kvm").chmod(0)
    assert [each.name for each in obstacles(tmp_path, 1000)] == ["closed-kvm"]


def test_root_and_other_systems_are_spared(tmp_path):
    assert obstacles(tmp_path, 1000) == ()
    assert obstacles(machine(tmp_path, {APPARMOR: "1\n", CONTROLLERS: None}), 0) == ()


@pytest.mark.parametrize(
    ("usable", "emulated", "suggested"),
    [
        ("", False, [None, None, None]),
        ("podman bubblewrap", False, ["bubblewrap", "podman", None]),
        ("podman gvisor microsandbox", False, ["podman", "podman", "microsandbox"]),
        ("gvisor quicksand", True, ["quicksand", "quicksand", "gvisor"]),
        ("incus quicksand", True, ["incus", "incus", None]),
    ],
)
def test_only_a_usable_provider_that_is_enough_is_suggested(usable, emulated, suggested):
    kinds = ("podman", "bubblewrap", "gvisor", "microsandbox", "quicksand", "incus")
    found = suggest(
        {kind: Probe(kind in usable.split(), "", emulated=emulated and kind == "quicksand") for kind in kinds}
    )
    assert [each.threat for each in found] == ["accidents", "leaks", "hostile code"]
    assert [each.provider for each in found] == suggested
    assert all("Install" in each.reason for each in found if not each.provider)
