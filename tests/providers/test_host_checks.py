import pytest

from fanlane_providers.api import Probe
from fanlane_providers.host_checks import install_command, obstacles, suggest
from fanlane_providers.linux.user_namespaces import fix_for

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
PROFILES = "sys/kernel/security/apparmor/policy/profiles"
UBUNTU = {APPARMOR: "1\n", f"{PROFILES}/podman.41/name": "podman\n", "usr/bin/bwrap": ""}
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
        UBUNTU | {"usr/bin/podman": ""},
        UBUNTU | {f"{PROFILES}/bwrap.90/name": "bwrap\n"},
    ],
    ids=["x86", "arm", "not WSL", "WSL, closed", "Ubuntu with Podman", "Ubuntu with a profile for bwrap"],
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
        (WSL | {INTEROP: "enabled\ninterpreter /init\n"}, "wsl-interop", "Windows programs", "cannot start VS Code"),
        (WSL | {"proc/mounts": DRIVE}, "wsl-drives", "/mnt/c", "VS Code then cannot connect"),
    ],
)
def test_each_obstacle_is_found_with_its_fix(tmp_path, changes, name, problem, fix):
    (found,) = obstacles(machine(tmp_path, changes), 1000)
    assert found.name == name and problem in found.problem and fix in found.fix


def test_ubuntu_is_advised_podman_then_a_profile_and_the_sysctl_last(tmp_path):
    denied, usual = "bwrap: setting up uid map: Permission denied", "Its own fix."
    advice = fix_for(denied, usual, 1000, machine(tmp_path, UBUNTU))
    assert advice.index("apt install podman") < advice.index("bwrap-userns-restrict") < advice.index("sysctl")
    assert usual in advice
    assert fix_for('"newuidmap": executable file not found', usual, 1000, tmp_path) == usual
    assert fix_for(denied, usual, 0, tmp_path) == usual
    machine(tmp_path, UBUNTU | {f"{PROFILES}/bwrap.90/name": "bwrap\n"})
    assert "bwrap-userns-restrict" not in fix_for(denied, usual, 1000, tmp_path)
    machine(tmp_path, {"proc/sys/user/max_user_namespaces": "0\n"})
    assert "user.max_user_namespaces=15000" in fix_for("No space left on device", usual, 1000, tmp_path)


@pytest.mark.parametrize(
    ("release", "changes", "command"),
    [
        ("ID=debian", {}, "sudo apt-get update && sudo apt-get install bubblewrap socat"),
        (
            "ID=ubuntu\nID_LIKE=debian",
            UBUNTU,
            "sudo apt-get update && sudo apt-get install bubblewrap socat podman runc uidmap",
        ),
        ('ID="rocky"\nID_LIKE="rhel centos fedora"', {}, "sudo dnf install bubblewrap socat"),
        ("ID=nixos", {}, None),
    ],
)
def test_the_command_that_installs_a_sandbox(tmp_path, release, changes, command):
    assert install_command(machine(tmp_path, changes | {"etc/os-release": release}), 1000) == command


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
