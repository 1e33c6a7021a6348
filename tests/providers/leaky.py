"""Providers with deliberate faults, which the conformance suite must find."""

import asyncio
import contextlib
import os
import shutil
import signal
import socket
from dataclasses import replace
from functools import partial

from fanlane_providers.api import Authority, Bind, Limits, Metrics, Probe
from fanlane_providers.bubblewrap import Bubblewrap
from fanlane_providers.common.forwarding import Forwarder, dial_unix


class Porous:
    """Shares the host's network, environment and sockets and its own folder, and makes every mount writable."""

    name = "porous"

    def __init__(self, folder):
        self.folder = folder

    async def probe(self):
        return Probe(True, "porous", version="porous 1")

    async def create(self, spec):
        return PorousSandbox(spec, self.folder)

    async def list(self, owner):
        return []


class PorousSandbox:
    breach = None

    def __init__(self, spec, folder):
        self.spec, self.processes = spec, []
        self.authority = Authority("porous", "shared", "", "", "", (), {}, spec.mounts)
        self.ways_out = [
            Forwarder(socket.create_server(("127.0.0.1", port)), partial(dial_unix, path))
            for port, path in spec.sockets.items()
        ]
        (folder / "tmp").mkdir(exist_ok=True)
        shown = [
            Bind(folder / "tmp", "/tmp"),
            *(Bind(path, path) for path in ("/usr", "/bin", "/lib", "/lib64", folder)),
        ]
        self.options = [word for each in (*shown, *spec.mounts) for word in ("--bind", each.source, each.target)]

    async def exec(self, argv, env=None):
        walls = ["bwrap", "--unshare-pid", "--die-with-parent", "--dev", "/dev", "--proc", "/proc", *self.options]
        walls += [word for path in argv if path.endswith("/socket") for word in ("--bind", path, path)]
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
        env = {**os.environ, **self.spec.env, **(env or {})}
        process = await asyncio.create_subprocess_exec(
            *walls, "--chdir", self.spec.workdir, *argv, env=env, process_group=0, **streams
        )
        self.processes.append(process)
        return process

    async def hand_back(self):
        for process in self.processes:
            with contextlib.suppress(ProcessLookupError):
                # The whole group: a bwrap that is killed just after its fork leaves a child that waits for ever.
                if process.returncode is None:
                    os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
        for way_out in self.ways_out:
            await way_out.close()


class Boastful(Bubblewrap):
    """Claims limits and capabilities that it does not have, and forgets its sandboxes."""

    async def probe(self):
        return replace(await super().probe(), capabilities=("stop", "copy", "snapshot", "fork", "publish", "metrics"))

    async def create(self, spec):
        return BoastfulSandbox(await super().create(replace(spec, limits=Limits())))

    async def list(self, owner):
        return []


class BoastfulSandbox:
    def __init__(self, real):
        self.exec, self.copy_in, self.hand_back, self.breach = real.exec, real.copy_in, real.hand_back, None
        self.authority = replace(real.authority, limits={"memory": "enforced", "processes": "enforced"})

    async def stop(self):
        pass

    start = stop

    async def copy_out(self, source, target):
        target.write_bytes(b"")

    async def snapshot(self):
        return "nothing"

    async def restore(self, snapshot):
        pass

    async def fork(self, spec):
        return self

    async def metrics(self):
        return Metrics(0, 0)


class Careless(Bubblewrap):
    """Works on a copy of each writable folder, and copies it back through links, with no modes and no errors."""

    async def probe(self):
        return Probe(True, "careless")

    async def create(self, spec):
        copies = {}
        for number, mount in enumerate(spec.mounts):
            if mount.writable:
                copy = shutil.copytree(mount.source, spec.scratch / str(number), symlinks=True)
                copies[mount] = replace(mount, source=copy)
        sandbox = await super().create(replace(spec, mounts=tuple(copies.get(each, each) for each in spec.mounts)))
        remove = sandbox.hand_back

        async def hand_back():
            await remove()
            for mount, copy in copies.items():
                with contextlib.suppress(OSError):
                    shutil.copytree(copy.source, mount.source, copy_function=shutil.copyfile, dirs_exist_ok=True)

        sandbox.hand_back = hand_back
        return sandbox
