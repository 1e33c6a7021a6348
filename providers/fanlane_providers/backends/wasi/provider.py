"""A sandbox is a list of folders. A program in it is a module, which Wasmtime lets open those and nothing else."""

import asyncio
import contextlib
import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from importlib import metadata
from pathlib import Path

import psutil

from fanlane_providers.api import Authority, Bind, Options, Probe, ProviderError, Sandbox, SandboxSpec
from fanlane_providers.common import authority
from fanlane_providers.common.options import check_options
from fanlane_providers.common.program import Program
from fanlane_providers.common.records import Record, Records
from fanlane_providers.common.text import install_extra, last_line
from fanlane_providers.common.validation import check_argv, check_env, check_name, check_spec

_POLL_SECONDS = 0.05
_RUNTIME_MEMORY = 128 << 20
"""What the process may hold beside the module's memory: Python, the compiler and the compiled code."""
_INSTALL = install_extra("wasmtime")
_MAIN = f"import sys; sys.path[:] = sys.argv[3:]; from {__package__}.runtime import main; main(int(sys.argv[2]))"


class Wasmtime:
    name = "wasmtime"

    def __init__(self, folder: Path, options: Options) -> None:
        check_options(self.name, options)
        self._records = Records(folder.absolute() / self.name / "sandboxes")

    async def probe(self) -> Probe:
        try:
            version = _version()
        except ProviderError as error:
            return Probe(False, str(error), modules_only=True)
        # Its package has a native library, which may not load here.
        argv = [sys.executable, "-I", "-c", "import sys; sys.path[:] = sys.argv[1:]; import wasmtime", *sys.path]
        done = await asyncio.to_thread(subprocess.run, argv, stdin=subprocess.DEVNULL, capture_output=True, cwd="/")
        if done.returncode:
            return Probe(False, f"wasmtime does not load: {last_line(done.stderr)}. {_INSTALL}", modules_only=True)
        return Probe(True, f"{version}, for WASI modules only", version=version, modules_only=True)

    async def create(self, spec: SandboxSpec) -> Sandbox:
        check_spec(spec)
        binds = [mount for mount in spec.mounts if isinstance(mount, Bind)]
        lacks = {
            "an image": spec.image,
            "a network": spec.sockets,
            "an overlay": len(binds) < len(spec.mounts),
            # A module could reach what such a mount covers through the outer one.
            "a mount inside another": any(one.target in other.target.parents for one in binds for other in binds),
        }
        for what in filter(lacks.get, lacks):
            raise ProviderError(f"wasmtime cannot give a module {what}. Leave that out, or choose another provider.")
        sandbox = _Modules(spec, binds, self._records)
        try:
            self._records.add(spec.name, Record(spec.owner))
        except OSError as error:
            raise ProviderError(f"wasmtime cannot start a sandbox: {error}") from error
        return sandbox

    async def list(self, owner: str) -> Sequence[str]:
        return self._records.names(owner)

    async def destroy(self, name: str) -> None:
        check_name(name)
        label = [_MAIN, str(self._records.folder / name)]
        for process in psutil.process_iter(["cmdline"]):
            if (process.info["cmdline"] or [])[3:5] == label:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
                    while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                        await asyncio.sleep(_POLL_SECONDS)
        self._records.remove(name)


class _Modules:
    def __init__(self, spec: SandboxSpec, binds: Sequence[Bind], records: Records) -> None:
        self._spec, self._binds, self._records = spec, binds, records
        self._programs: list[Program] = []
        self._has_ended = False
        self.breach: str | None = None
        self.authority = Authority(
            backend=_version(),
            kernel="shared",
            user=f"uid {os.geteuid()}, the calling user",
            root="none: only its own folders",
            network="none: WASI preview 1 has no call that makes a socket",
            hardening=("Wasmtime's own checks of memory and paths", "no namespace around Wasmtime"),
            limits=authority.limits(
                spec.limits,
                memory=f"enforced by Wasmtime; its process is ended at {authority.size(_RUNTIME_MEMORY)} more",
                processes="and a module can start none",
                cpus="not enforced, but a module has one thread",
            ),
            mounts=spec.mounts,
        )

    def _on_host(self, path: Path) -> tuple[Path, Bind]:
        for bind in self._binds:
            if path.is_relative_to(bind.target):
                found = Path(os.path.realpath(bind.source / path.relative_to(bind.target)))
                if found.is_relative_to(bind.source.resolve()):
                    return found, bind
        raise ProviderError(f"the sandbox has no {path}. Mount it, and put no link in its place.")

    async def exec(self, argv: Sequence[str], env: Mapping[str, str] | None = None) -> asyncio.subprocess.Process:
        """`argv` starts with the path of a module. Its descriptor 3 is the working folder, and the mounts follow."""
        spec = self._spec
        check_argv(argv)
        check_env(env or {})
        if self._has_ended or self.breach:
            raise ProviderError(f"the sandbox {spec.name} {self.breach or 'has ended'}. Start another.")
        workdir, holder = self._on_host(spec.workdir)
        folders = [(bind.source, bind.target, bind.writable) for bind in self._binds if bind.source.is_dir()]
        job = {
            "module": self._on_host(spec.workdir / argv[0])[0],
            "argv": [os.path.basename(argv[0]), *argv[1:]],
            "env": {**spec.env, **(env or {}), "PWD": spec.workdir},
            "folders": [(workdir, ".", holder.writable), *folders],
            "memory": spec.limits.memory,
        }
        theirs, ours = os.pipe()
        with open(theirs, "rb"), contextlib.ExitStack() as failure:
            lifeline = failure.enter_context(open(ours, "wb"))
            # The record's path on the command line is how `destroy` finds the process.
            command = [sys.executable, "-I", "-c", _MAIN, str(self._records.folder / spec.name), str(theirs), *sys.path]
            pipe = subprocess.PIPE
            process = subprocess.Popen(
                command, 0, None, pipe, pipe, pipe, cwd="/", env={}, pass_fds=[theirs], start_new_session=True
            )
            watching = asyncio.create_task(self._watch(process, failure.pop_all()))
        self._programs.append(program := Program(watching, process.send_signal, process.pid))
        await program.connect(process.stdin, process.stdout, process.stderr)  # type: ignore[arg-type]
        with contextlib.suppress(OSError, ValueError):  # If it has been killed, its status says so.
            await asyncio.to_thread(lifeline.write, json.dumps(job, default=str).encode() + b"\n")
            await asyncio.to_thread(lifeline.flush)
        return program

    async def _watch(self, process: subprocess.Popen[bytes], lifeline: contextlib.ExitStack) -> int:
        limits = self._spec.limits
        with contextlib.suppress(BrokenPipeError), lifeline:
            while process.poll() is None:
                with contextlib.suppress(psutil.Error):
                    if (
                        limits.memory
                        and psutil.Process(process.pid).memory_info().rss > limits.memory + _RUNTIME_MEMORY
                    ):
                        self.breach = authority.breach(limits, "memory")
                        process.kill()
                await asyncio.sleep(_POLL_SECONDS)
        return process.returncode if process.returncode >= 0 else 128 - process.returncode

    async def terminal(self, argv: Sequence[str], env: Mapping[str, str] | None = None) -> int:
        raise ProviderError("wasmtime has no terminal and no shell. Choose another provider.")

    async def hand_back(self) -> None:
        self._has_ended = True
        for program in self._programs:
            program.kill()
        for program in self._programs:
            await program.wait()
            if program.stdin:
                program.stdin.close()
        self._records.remove(self._spec.name)


def _version() -> str:
    try:
        return f"wasmtime {metadata.version('wasmtime')}"
    except metadata.PackageNotFoundError:
        raise ProviderError(f"the package wasmtime is not installed. {_INSTALL}") from None
