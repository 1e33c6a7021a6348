"""Sandboxes made by Podman, which adds a seccomp filter, cgroups where it has them, and OCI images.

Each sandbox has a Podman of its own, with a configuration and a store in one small folder. So nothing has to be set
up, no setting of the user's can widen a sandbox, sandboxes share no lock, and removing one needs no Podman.
"""

import contextlib
import json
import os
import resource
import secrets
import shlex
from collections.abc import Sequence
from pathlib import Path

from fanlane_providers.api import Limits, Probe, ProviderError
from fanlane_providers.linux import identity, probing, seccomp
from fanlane_providers.linux.cgroups import delegated_controllers
from fanlane_providers.linux.layout import HOSTNAME
from fanlane_providers.linux.limits import process_ceiling
from fanlane_providers.linux.processes import Child, Handle
from fanlane_providers.linux.program import BOOTSTRAP
from fanlane_providers.linux.provider import INIT, Launch, LinuxProvider
from fanlane_providers.linux.scripts import script

_CONTAINER = "sandbox"
_FIX = "Install the packages podman, runc and uidmap, and check that /etc/subuid and /etc/subgid list your user."
_ISOLATION = (
    *("--network=none", "--ipc=private", "--cap-drop=all", "--security-opt=no-new-privileges"),
    *("--read-only", "--read-only-tmpfs=false", "--systemd=false", "--log-driver=none", f"--hostname={HOSTNAME}"),
    # The root has its own /etc, and each program gets its own environment.
    *("--no-hosts", "--passwd=false", "--unsetenv-all", "--http-proxy=false", "--workdir=/"),
    # The kernel lets a nested sandbox mount /proc only if none of this one is covered.
    "--security-opt=unmask=/proc/*",
    # Labels would have to be written on the user's files.
    "--security-opt=label=disable",
)


class Podman(LinuxProvider):
    name = "podman"
    hardening = ("own mount, process, network, IPC and host name namespaces", "read-only root")

    async def probe(self) -> Probe:
        return await probing.probe(self, map(probing.find_program, ("podman", "runc", "crun")), _FIX, images=True)

    async def version(self) -> str:
        program = _program()
        line = await probing.remembered(
            self.folder / "version.json", [program], lambda: probing.first_line(program, "--version")
        )
        return f"podman {line.rpartition(' ')[2]} with {Path(_runtime()).name}"

    async def _image(self, name: str) -> Path:
        from fanlane_providers.images import unpacked

        return await unpacked([_program(), f"--runtime={_runtime()}"], name, self.folder / "images")

    def _name_engine(self) -> str:
        # Podman takes only short, plain paths, which the caller's folders need not have.
        return f"/tmp/fanlane-{secrets.token_hex(8)}"

    async def _launch(self, launch: Launch) -> Child:
        assert launch.engine
        engine = Path(launch.engine)
        _post_warden(launch)
        _configure(engine)
        run = [
            *_podman(engine),
            *("run", "--detach", f"--name={_CONTAINER}", "--preserve-fds=1", *_ISOLATION),
            *_identity_options(engine),
            *_seccomp_options(engine),
            *_limit_options(launch.spec.limits),
            *("--rootfs", str(engine / "root"), *INIT),
        ]
        if identity.stand_in():
            argv = [*launch.layout.assembler(engine / "root", new_namespace=True), *run]
        else:
            # Rootless Podman keeps one mount namespace for all its commands. With the store in memory there, the
            # files that it gives to subordinate ids go when that namespace does.
            assemble = launch.layout.assembler(engine / "root", new_namespace=False, tmpfs=engine / "store")
            argv = ["/bin/sh", "-c", f'{shlex.join([_program(), "unshare", *assemble])} 3<&- && exec "$@"', "sh", *run]
        return _start(argv, engine, [launch.channel])

    async def _ready(self, launcher: Child) -> None:
        await launcher.wait()
        if launcher.status != 0:
            raise ProviderError(f"podman cannot start a sandbox: {await launcher.failure()}")

    def _enter(self, launch: Launch, init: Handle, descriptors: Sequence[int]) -> Child:
        assert launch.engine
        argv = [*_podman(Path(launch.engine)), "exec", f"--preserve-fds={len(descriptors)}", _CONTAINER, *BOOTSTRAP]
        return _start(argv, Path(launch.engine), descriptors)

    async def _remove_engine(self, engine: str) -> None:
        await _swept(Child([*script("sweep"), engine], {}))


def _program() -> str:
    program = probing.find_program("podman")
    if not program:
        raise ProviderError("podman is not installed. Install the packages podman, runc and uidmap.")
    return program


def _podman(engine: Path) -> list[str]:
    return [_program(), f"--runtime-flag=root={engine}/run/runtime"]


def _runtime() -> str:
    # crun refuses to run where cgroups of both versions are mounted.
    order = ("crun", "runc") if Path("/sys/fs/cgroup/cgroup.controllers").exists() else ("runc", "crun")
    program = next(filter(None, map(probing.find_program, order)), None)
    if not program:
        raise ProviderError("podman has no OCI runtime. Install the package runc.")
    return program


def _post_warden(launch: Launch) -> None:
    """Starts a shell that sweeps the engine away when a pipe closes, as it does however this process ends."""
    theirs, ours = os.pipe()
    with open(theirs, "rb"):
        pipe = launch.undo.enter_context(open(ours, "wb"))  # noqa: SIM115
        argv = ["/bin/sh", "-c", 'cd /; read -r _ <&3; exec "$@"', "sh", *script("sweep"), str(launch.engine)]
        warden = Child(argv, {}, [theirs])

    async def dismiss() -> None:
        pipe.close()
        await warden.wait()
        if warden.status != 0:
            await _swept(Child([*script("sweep"), str(launch.engine)], {}))

    launch.undo.push_async_callback(dismiss)


async def _swept(sweeper: Child) -> None:
    await sweeper.wait()
    if sweeper.status != 0:
        raise ProviderError(f"cannot remove a Podman sandbox: {await sweeper.failure()}. Try again later.")


def _configure(engine: Path) -> None:
    # A rootless container is set up by a subordinate id, which has to reach its root and its store.
    for name, mode in ((".", 0o711), ("store", 0o711), ("root", 0o711), ("run", 0o700), ("home", 0o700)):
        (engine / name).mkdir(mode=0o700)
        (engine / name).chmod(mode)
    (engine / "storage.conf").write_text(f"""\
[storage]
driver = "vfs"
graphroot = "{engine}/store/graph"
rootless_storage_path = "{engine}/store/graph"
runroot = "{engine}/store/run"
""")
    (engine / "containers.conf").write_text(f"""\
[containers]
default_sysctls = []
[engine]
runtime = {json.dumps(_runtime(), ensure_ascii=False)}
cgroup_manager = "{"systemd" if delegated_controllers() else "cgroupfs"}"
events_logger = "none"
lock_type = "file"
hooks_dir = []
tmp_dir = "{engine}/run/libpod/tmp"
[network]
network_config_dir = "{engine}/run/networks"
""")


def _start(argv: Sequence[str], engine: Path, descriptors: Sequence[int]) -> Child:
    env = {
        "PATH": os.pathsep.join([str(Path(_program()).parent), "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"]),
        "HOME": str(engine / "home"),
        "TMPDIR": str(engine / "home"),
        "XDG_RUNTIME_DIR": str(engine / "run"),
        "CONTAINERS_CONF": str(engine / "containers.conf"),
        "CONTAINERS_STORAGE_CONF": str(engine / "storage.conf"),
    }
    if delegated_controllers():
        env["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path=/run/user/{os.geteuid()}/bus"
    # Podman fails in a working folder that is gone, and would keep any other busy.
    return Child(["/bin/sh", "-c", 'cd / && exec "$@"', "sh", *argv], env, descriptors)


def _identity_options(engine: Path) -> list[str]:
    user = "--user={}:{}".format(*identity.user_and_group())
    if not identity.stand_in():
        return [user, "--userns=keep-id"]
    # Podman would raise these for root, which fails without CAP_SYS_RESOURCE.
    files, processes = (resource.getrlimit(each)[1] for each in (resource.RLIMIT_NOFILE, resource.RLIMIT_NPROC))
    pids = int(Path("/proc/sys/kernel/pid_max").read_text())
    files, processes = min(files, 1 << 20), pids if processes == resource.RLIM_INFINITY else min(processes, pids)
    kept = [f"--ulimit=nofile={files}:{files}", f"--ulimit=nproc={processes}:{processes}"]
    return [user, *kept, f"--cgroup-parent=/{engine.name}", "--cgroupns=private"]


def _seccomp_options(engine: Path) -> list[str]:
    prefix = Path(_program()).resolve().parent.parent
    for folder in (Path("/etc"), prefix / "share", Path("/usr/share")):
        with contextlib.suppress(FileNotFoundError, ValueError, KeyError):
            profile = json.loads((folder / "containers/seccomp.json").read_bytes())
            (engine / "seccomp.json").write_text(json.dumps(seccomp.narrowed(profile)))
            return [f"--security-opt=seccomp={engine}/seccomp.json"]
    return []


def _limit_options(limits: Limits) -> list[str]:
    controllers = {"memory", "pids", "cpu"} if identity.stand_in() else delegated_controllers()
    options = [f"--shm-size={limits.memory or 1 << 30}b"]
    if limits.memory and "memory" in controllers:
        options += [f"--memory={limits.memory}b", f"--memory-swap={limits.memory}b"]
    if "pids" in controllers:
        options.append(f"--pids-limit={process_ceiling(limits.processes) if limits.processes else -1}")
    if limits.cpus and "cpu" in controllers:
        options.append(f"--cpus={limits.cpus}")
    return options
