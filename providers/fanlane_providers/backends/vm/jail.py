"""The bubblewrap sandbox in which a monitor runs, and the files that it shows the monitor and the guest."""

import os
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from fanlane_providers import guest
from fanlane_providers.api import Bind, Mount, SandboxSpec
from fanlane_providers.bubblewrap import Bubblewrap
from fanlane_providers.guest.vm import ROOT
from fanlane_providers.linux.layout import Layout

PYTHON = os.path.realpath(sys.executable)
SHARED, OWN, SNAPSHOTS, SDK, MONITORS = map(Path, ("/guest", "/vm", "/snapshots", "/sdk", "/monitors"))
"""As a monitor sees them. The guest gets only the first."""
AGENT = (
    # With a seed, Python starts without /dev/urandom.
    *("/usr/bin/env", "-i", "PYTHONHASHSEED=0", "PYTHONPATH=/agent", PYTHON, "-SPB"),
    *("-c", "import sys; from guest.vm import main; main(*sys.argv[1:])"),
)
"""To be run with the shared folder as the root."""
KVM = "/dev/kvm"


class KvmJails(Bubblewrap):
    """Bubblewrap's sandboxes, with one more device."""

    devices = (KVM,)
    # bwrap makes the parents of a mount point with mode 0700. Microsandbox shows those in /tmp as root's, so closed.
    always_assembles = True


def shared_mounts(spec: SandboxSpec, lane: Layout, folder: Path) -> list[Mount]:
    """The guest's root: the host's /usr and Python for the agent, and the sandbox's root within it."""
    folder.mkdir()
    agent = Bind(Path(guest.__file__).parent, Path("/agent/guest"))
    mounts = (*outside_usr([Path(sys.base_prefix)]), agent, *_under(Path(ROOT), lane.mounts))
    return _under(SHARED, Layout(replace(spec, mounts=mounts, env={}), folder).mounts)


def own_mounts(own: Path, snapshots: Path, sdk: Path) -> list[Mount]:
    return [
        *outside_usr([Path(sys.base_prefix)]),
        Bind(own, OWN, writable=True),
        Bind(snapshots, SNAPSHOTS, writable=True),
        Bind(sdk, SDK),
        Bind(Path(__file__).with_name("monitors"), MONITORS),
    ]


def outside_usr(folders: Iterable[Path]) -> list[Mount]:
    return [Bind(folder, folder) for folder in map(Path.resolve, folders) if not folder.is_relative_to("/usr")]


def _under(top: Path, mounts: Iterable[Mount]) -> list[Mount]:
    return [replace(mount, target=top / mount.target.relative_to("/")) for mount in mounts]
