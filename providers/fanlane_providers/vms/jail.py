"""The bubblewrap sandbox in which a monitor runs, and the files that it shows the monitor and the guest."""

import os
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from fanlane_providers.api import Bind, Mount, SandboxSpec
from fanlane_providers.bubblewrap import Bubblewrap
from fanlane_providers.linux import identity, seccomp
from fanlane_providers.linux.layout import Layout
from fanlane_providers.linux.probing import find_program
from fanlane_providers.linux.processes import Child
from fanlane_providers.linux.provider import INIT, Launch
from fanlane_providers.vms.guest.lane import ROOT

PYTHON = os.path.realpath(sys.executable)
SHARED, OWN, SNAPSHOTS, SDK, MONITORS = map(Path, ("/guest", "/vm", "/snapshots", "/sdk", "/monitors"))
"""As a monitor sees them. The guest gets only the first."""
AGENT = (
    # With a seed, Python starts without /dev/urandom.
    *("/usr/bin/env", "-i", "PYTHONHASHSEED=0", "PYTHONPATH=/agent", PYTHON, "-SPB"),
    *("-c", "import sys; from guest.agent import main; main(*sys.argv[1:])"),
)
"""To be run with the shared folder as the root."""
KVM = "/dev/kvm"
# If bwrap is killed just after its fork, its child waits for it for ever. This ends both when the channel closes.
_WARDEN = ("/bin/sh", "-c", '(read -r _ <&3; kill -9 0) & exec "$@"', "sh")


class KvmJails(Bubblewrap):
    """Bubblewrap's sandboxes, with one more device."""

    async def _launch(self, launch: Launch) -> Child:
        root, program, open_to_all = launch.folder / "root", launch.folder / "seccomp", Path("/run")
        root.mkdir(exist_ok=True)
        program.write_bytes(seccomp.bpf_program())
        argv = [
            *_WARDEN,
            *launch.layout.assembler(root, new_namespace=True, unprivileged_at=open_to_all),
            *(find_program("bwrap") or "bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--as-pid-1"),
            *("--seccomp", "4", "--bind", str(open_to_all if identity.stand_in() else root), "/", "--chdir", "/"),
            *("--proc", "/proc", "--dev", "/dev", "--dev-bind", KVM, KVM, "--tmpfs", "/dev/shm"),
            *INIT,
        ]
        with program.open("rb") as file:
            child = Child(argv, {}, [launch.channel, file.fileno()])
        launch.undo.push_async_callback(child.kill)
        return child


def shared_mounts(spec: SandboxSpec, lane: Layout, folder: Path) -> list[Mount]:
    """The guest's root: the host's /usr and Python for the agent, and the sandbox's root within it."""
    folder.mkdir()
    agent = Bind(Path(__file__).with_name("guest"), Path("/agent/guest"))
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
