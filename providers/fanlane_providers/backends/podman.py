"""Sandboxes made by Podman, which adds a seccomp filter, cgroups where it has them, and OCI images.

Each sandbox has a Podman of its own, with a configuration and a store in one small folder. So nothing has to be set
up, no setting of the user's can widen a sandbox, sandboxes share no lock, and removing one needs no Podman.
"""

import asyncio
import contextlib
import json
import os
import resource
import secrets
import shlex
import socket
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from fanlane_providers.api import Limits, Options, Probe, ProviderError, SandboxSpec
from fanlane_providers.common import seccomp
from fanlane_providers.common.records import Record
from fanlane_providers.common.sandbox import Runtime
from fanlane_providers.guest.usage import process_ceiling
from fanlane_providers.linux import identity, probing
from fanlane_providers.linux.bootstrap import BOOTSTRAP
from fanlane_providers.linux.cgroups import delegated_controllers
from fanlane_providers.linux.gpu import Gpu, find_gpu
from fanlane_providers.linux.host_files import PROGRAM_FOLDERS, SETUID_PROGRAMS
from fanlane_providers.linux.layout import HOSTNAME
from fanlane_providers.linux.processes import Child, Handle
from fanlane_providers.linux.provider import INIT, Launch, LinuxProvider, checked_layout
from fanlane_providers.linux.scripts import script

_CONTAINER = "sandbox"
_DEFAULT_MOUNTS = "home/.config/containers/mounts.conf"
_SHARING_THE_KERNEL = ("runc", "crun", "youki")
_KEEP_GROUPS = "Podman keeps it only with the runtime crun. Install that, or choose bubblewrap."
_ON_THE_CHANNEL = ("/bin/sh", "-c", 'exec "$@" <&3 >&3 3<&-', "sh")
_ISOLATION = (
    *("--network=none", "--ipc=private", "--cap-drop=all", "--security-opt=no-new-privileges"),
    *("--systemd=false", "--log-driver=none", f"--hostname={HOSTNAME}"),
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
    options: ClassVar[Mapping[str, type]] = {"runtime": str}
    _fix = "Install the packages podman, runc and uidmap, and check that /etc/subuid and /etc/subgid list your user."

    def __init__(self, folder: Path, options: Options) -> None:
        super().__init__(folder, options)
        self._asked = str(options["runtime"]) if "runtime" in options else None

    async def probe(self) -> Probe:
        runtimes = [self._asked] if self._asked else _SHARING_THE_KERNEL
        return await probing.probe(self, map(_find, ("podman", *runtimes)), self._fix, images=True)

    def _runtime(self) -> str:
        if self._asked is None:
            return default_runtime()
        if not (program := _find(self._asked)):
            raise ProviderError(f"there is no OCI runtime {self._asked!r}. Install it, or give its absolute path.")
        return program

    async def _runtime_version(self) -> str:
        return await probing.version_line(self.folder / "runtime.json", self._runtime())

    async def version(self) -> str:
        line = await probing.version_line(self.folder / "version.json", _program())
        return f"podman {line.rpartition(' ')[2]} with {(await self._runtime_version()).replace(' version', '')}"

    async def _image(self, name: str) -> Path:
        from fanlane_providers.common.images import unpacked

        podman = [_program(), f"--runtime={default_runtime()}"]
        return await asyncio.to_thread(unpacked, name, self.folder / "images", podman)

    def _name_engine(self) -> str:
        # Podman takes only short, plain paths, which the caller's folders need not have.
        return f"/tmp/fanlane-{secrets.token_hex(8)}"

    def _gpu(self, image: bool) -> Gpu:
        runtime = Path(self._runtime()).name
        if runtime not in _SHARING_THE_KERNEL:
            raise ProviderError(f"{runtime} has a kernel of its own, with no GPU. Choose bubblewrap or podman.")
        return find_gpu(image=image, without_groups=None if runtime == "crun" else _KEEP_GROUPS)

    async def _boot(
        self, spec: SandboxSpec, image: Path | None, gpu: Gpu, record: Record, undo: AsyncExitStack
    ) -> Runtime:
        if Path(self._runtime()).name in _SHARING_THE_KERNEL:
            return await super()._boot(spec, image, gpu, record, undo)
        from fanlane_providers.backends.oci import runtime as oci

        assert record.engine
        engine, layout = Path(record.engine), checked_layout(spec, image)
        gvisor = (await self._runtime_version()).startswith("runsc ")
        # The host's mounts make the root read-only. A runtime with a kernel of its own would close all within it too.
        options = ["--interactive", "--sig-proxy=false", f"--volume={engine}/root/tmp:/tmp:rbind,rw"]
        options.append("--tmpfs=/dev/shm")
        options += _gvisor_options() if gvisor else []
        # On the host, a cap on processes counts the runtime's own threads too.
        most = spec.limits.processes and 4 * spec.limits.processes + 512
        capped = replace(spec, limits=replace(spec.limits, processes=most))
        backend, (ours, theirs) = await self.version(), socket.socketpair()
        with ours:
            with theirs:
                launch = Launch(spec, layout, spec.scratch / spec.name, record.engine, theirs.fileno(), undo)
                run = self._command(replace(launch, spec=capped), options, oci.command(spec))
                launcher = _start(_assembled(launch, [*_ON_THE_CHANNEL, *run]), engine, [launch.channel])
            return await oci.attach(launch, backend, gvisor, launcher, ours)

    async def _launch(self, launch: Launch) -> Child:
        assert launch.engine
        run = self._command(launch, ["--detach", "--preserve-fds=1", "--read-only", "--read-only-tmpfs=false"], INIT)
        return _start(_assembled(launch, run), Path(launch.engine), [launch.channel])

    def _command(self, launch: Launch, options: Sequence[str], init: Sequence[str]) -> list[str]:
        """Sets up the sandbox's own Podman, and returns the command that starts `init` with it."""
        assert launch.engine
        engine = Path(launch.engine)
        _sweep_at_exit(launch)
        _configure(engine, self._runtime())
        return [
            *_podman(engine),
            *("run", f"--name={_CONTAINER}", f"--cidfile={engine}/run/id", *_ISOLATION, *options),
            *_identity_options(engine),
            *(f"--device={own}:{at}:rw" for at, own in launch.gpu.devices.items()),
            *(["--group-add=keep-groups"] if launch.gpu.needs_groups else []),
            *_seccomp_options(engine),
            *_limit_options(launch.spec.limits),
            *("--rootfs", str(engine / "root"), *init),
        ]

    async def _ready(self, launcher: Child) -> None:
        if not await launcher.succeeds():
            raise ProviderError(f"podman cannot start a sandbox: {await launcher.failure()}")

    def _enter(self, launch: Launch, init: Handle, descriptors: Sequence[int]) -> Child:
        assert launch.engine
        engine, passed = Path(launch.engine), f"--preserve-fds={len(descriptors)}"
        argv = _runc_exec(self._runtime(), engine, init, passed) or [*_podman(engine), "exec", passed, _CONTAINER]
        return _start([*argv, *BOOTSTRAP], engine, descriptors)

    async def _remove_engine(self, engine: str) -> None:
        await _swept(Child([*script("sweep"), engine], {}))


def _assembled(launch: Launch, run: list[str]) -> list[str]:
    """Mounts the sandbox's root where `run` finds it."""
    assert launch.engine
    engine = Path(launch.engine)
    if identity.stand_in():
        return [*launch.layout.assembler(engine / "root", new_namespace=True), *run]
    # Rootless Podman keeps one mount namespace for all its commands. With the store in memory there, the
    # files that it gives to subordinate ids go when that namespace does.
    assemble = launch.layout.assembler(engine / "root", new_namespace=False, tmpfs=engine / "store")
    return ["/bin/sh", "-c", f'{shlex.join([_program(), "unshare", *assemble])} 3<&- && exec "$@"', "sh", *run]


def _runc_exec(runtime: str, engine: Path, init: Handle, passed: str) -> list[str] | None:
    """What `podman exec` would have runc do, which saves conmon and two starts of Podman. None if Podman is needed.

    runc takes the user, the filter and the cgroups from the container, so the program is confined alike.
    """
    nsenter = probing.find_program("nsenter")
    # An ordinary user's process can join a cgroup of systemd's only after Podman has moved it to a scope.
    if Path(runtime).name != "runc" or delegated_controllers() or not nsenter:
        return None
    command = [runtime, f"--root={engine}/run/runtime", "exec", passed, (engine / "run/id").read_text().strip()]
    if identity.stand_in():
        return command
    # The parent of process 1 is conmon, which is in the namespaces of the sandbox's own Podman.
    conmon = Path(f"/proc/{init.pid}/stat").read_bytes().rpartition(b")")[2].split()[1].decode()
    return [nsenter, f"--target={conmon}", "--user", "--mount", "--preserve-credentials", *command]


def _gvisor_options() -> list[str]:
    # By default gVisor keeps writes to the root for itself, and caches it as if nobody else could change it.
    flags = ["network=none", "overlay2=none", "file-access=shared"]
    flags += [] if identity.stand_in() or delegated_controllers() else ["ignore-cgroups"]
    return [f"--runtime-flag={flag}" for flag in flags]


def _find(name: str) -> str | None:
    # A relative path would be looked up in the project.
    return probing.find_program(name) if "/" not in name or os.path.isabs(name) else None


def _program() -> str:
    program = probing.find_program("podman")
    if not program:
        raise ProviderError("podman is not installed. Install the packages podman, runc and uidmap.")
    return program


def _podman(engine: Path) -> list[str]:
    # For root, Podman does not look in the home folder.
    mounts = [f"--default-mounts-file={engine / _DEFAULT_MOUNTS}"] if identity.stand_in() else []
    return [_program(), f"--runtime-flag=root={engine}/run/runtime", *mounts]


def default_runtime() -> str:
    # crun refuses to run where cgroups of both versions are mounted.
    order = ("crun", "runc") if Path("/sys/fs/cgroup/cgroup.controllers").exists() else ("runc", "crun")
    program = next(filter(None, map(probing.find_program, order)), None)
    if not program:
        raise ProviderError("podman has no OCI runtime. Install the package runc.")
    return program


def _sweep_at_exit(launch: Launch) -> None:
    """Starts a shell that sweeps the engine away when a pipe closes, as it does however this process ends."""
    theirs, ours = os.pipe()
    with open(theirs, "rb"):
        pipe = launch.undo.enter_context(open(ours, "wb"))  # noqa: SIM115
        argv = ["/bin/sh", "-c", 'cd /; read -r _ <&3; exec "$@"', "sh", *script("sweep"), str(launch.engine)]
        sweeper = Child(argv, {}, [theirs])

    async def sweep_now() -> None:
        pipe.close()
        if not await sweeper.succeeds():
            await _swept(Child([*script("sweep"), str(launch.engine)], {}))

    launch.undo.push_async_callback(sweep_now)


async def _swept(sweeper: Child) -> None:
    if not await sweeper.succeeds():
        raise ProviderError(f"cannot remove a Podman sandbox: {await sweeper.failure()}. Try again later.")


def _configure(engine: Path, runtime: str) -> None:
    # A rootless container is set up by a subordinate id, which has to reach its root and its store.
    for name, mode in ((".", 0o711), ("store", 0o711), ("root", 0o711), ("run", 0o700), ("home", 0o700)):
        (engine / name).mkdir(mode=0o700)
        (engine / name).chmod(mode)
    # An empty list replaces that of Fedora and RHEL, which mounts the machine's subscription keys at /run/secrets.
    (engine / _DEFAULT_MOUNTS).parent.mkdir(parents=True)
    (engine / _DEFAULT_MOUNTS).touch()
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
runtime = {json.dumps(runtime, ensure_ascii=False)}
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
        "PATH": os.pathsep.join([SETUID_PROGRAMS, str(Path(_program()).parent), *PROGRAM_FOLDERS]),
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
