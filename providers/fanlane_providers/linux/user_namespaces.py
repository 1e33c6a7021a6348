"""What keeps an ordinary user from making user namespaces, and the fix that opens the least."""

import contextlib
import re
from pathlib import Path

_APPARMOR = "kernel.apparmor_restrict_unprivileged_userns"
# Each setting that closes them to all programs when it is 0, and the value that opens them.
_SWITCHES = {"kernel.unprivileged_userns_clone": "1", "user.max_user_namespaces": "15000"}
_DENIAL = re.compile("permission denied|operation not permitted", re.IGNORECASE)


def settings(root: Path = Path("/")) -> dict[str, str]:
    """The kernel's, of those that it has."""
    files = {name: root / "proc/sys" / name.replace(".", "/") for name in (_APPARMOR, *_SWITCHES)}
    found = {}
    for name, file in files.items():
        with contextlib.suppress(OSError):
            found[name] = file.read_text().strip()
    return found


def fix_for(failure: str, usual: str, user: int, root: Path = Path("/")) -> str:
    """What to do about a sandbox that did not start. `usual` is the provider's own advice."""
    found = settings(root)
    for name, opened in _SWITCHES.items():
        if found.get(name) == "0":
            return f"This system restricts user namespaces. Allow them with: sudo sysctl -w {name}={opened}"
    # On Ubuntu the rule is always on, so that alone does not make it the cause.
    if needs_profile(root, user) and _DENIAL.search(failure):
        return f"AppArmor may have denied it a user namespace. {apparmor_fix(root)} {usual}"
    return usual


def needs_profile(root: Path, user: int) -> bool:
    return bool(user) and settings(root).get(_APPARMOR) == "1"


def has_profile(root: Path, program: str) -> bool:
    """Whether the system's own copy is installed, and AppArmor has loaded a profile for it."""
    profiles = root / "sys/kernel/security/apparmor/policy/profiles"
    return (root / "usr/bin" / program).exists() and any(profiles.glob(f"{program}.*"))


def apparmor_fix(root: Path) -> str:
    ways = []
    if not has_profile(root, "podman"):
        ways.append("Use Ubuntu's Podman, which has a profile: `sudo apt install podman runc uidmap`.")
    if not has_profile(root, "bwrap"):
        ways.append(
            "For bubblewrap, load its profile: `sudo apt install bubblewrap apparmor-profiles && "
            "sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && "
            "sudo systemctl reload apparmor`."
        )
    return " ".join([*ways, f"As a last resort, lift the rule for all programs: `sudo sysctl -w {_APPARMOR}=0`."])
