"""Boots or restores a microVM. Each line of input names a snapshot to take, and is answered with its reference."""

import asyncio
import contextlib
import hashlib
import io
import json
import os
import shlex
import sys
import tarfile
from dataclasses import replace
from typing import Any

_NAME, _IMAGE, _VSOCK_PORT = "lane", "localhost/fanlane-root:1", 5000
_ROOT_DISK_MEBIBYTES, _RETRIES = 128, 5
_TMP = "/private"
_QUOTA_MEBIBYTES = 1 << 24
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


def _archive(files: dict[str, bytes], links: dict[str, str]) -> bytes:
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
        for name, target in links.items():
            member = tarfile.TarInfo(name)
            member.type, member.linkname = tarfile.SYMTYPE, target
            archive.addfile(member)
    return data.getvalue()


def _root_image(shared: str) -> bytes:
    """Only a VM with an OCI root can be saved. This one borrows its programs from the shared folder."""
    accounts = {"etc/passwd": b"root:x:0:0::/:/bin/sh\n", "etc/group": b"root:x:0:\n"}
    layer = _archive(accounts, {name: f"{shared}/{name}" for name in ("usr", "bin", "sbin", "lib", "lib64")})
    config = {
        "architecture": _ARCHITECTURES[os.uname().machine],
        "os": "linux",
        "config": {},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
    }
    manifest = [{"Config": "config.json", "RepoTags": [_IMAGE], "Layers": ["layer.tar"]}]
    described = {"config.json": json.dumps(config).encode(), "manifest.json": json.dumps(manifest).encode()}
    return _archive({"layer.tar": layer, **described}, {})


async def _start(settings: dict[str, Any]) -> Any:
    import microsandbox as msb

    # By default modes and symbolic links would be kept in extended attributes, where the host does not look.
    volumes = {settings["shared"]: msb.Volume.bind(settings["shared"], stat_virtualization=msb.StatVirtualization.OFF)}
    # Only with those attributes can it hold named pipes and sockets, which programs expect of /tmp.
    volumes[_TMP] = msb.Volume.bind(settings["tmp"], stat_virtualization=msb.StatVirtualization.RELAXED)
    # By default writes to each would fail after 4 GiB. The host's free space is watched as for any other sandbox.
    volumes = {place: replace(volume, quota_mib=_QUOTA_MEBIBYTES) for place, volume in volumes.items()}
    network, vsock = msb.Network.none(), {settings["wire"]: _VSOCK_PORT}
    if settings["snapshot"]:
        # Every resource is granted anew. The SDK's own fork would inherit the parent's.
        return await msb.Sandbox.restore(
            settings["snapshot"], name=_NAME, network_policy=network.policy, volumes=volumes, vsock=vsock
        )
    return await msb.Sandbox.create(
        _NAME,
        image=msb.Image.oci(_IMAGE, root_disk=_ROOT_DISK_MEBIBYTES),
        pull_policy=msb.PullPolicy.NEVER,
        memory=settings["mebibytes"],
        cpus=settings["cpus"],
        volumes=volumes,
        network=network,
        vsock=vsock,
        replace=True,  # A try that was given up can still leave its record.
    )


async def _start_patiently(settings: dict[str, Any]) -> Any:
    """The SDK's deadlines are fixed and short for a busy machine. One that is missed is reported as unsupported."""
    import microsandbox as msb

    for _ in range(_RETRIES):
        try:
            return await _start(settings)
        except msb.MicrosandboxError as error:
            if not isinstance(error, msb.UnsupportedError) and "timed out" not in str(error):
                raise
            with contextlib.suppress(msb.SandboxNotFoundError):
                await msb.Sandbox.remove(_NAME)
    return await _start(settings)


async def run(settings: dict[str, Any]) -> str:
    from microsandbox import Image

    shared = settings["shared"]
    with open("root.tar", "wb") as file:
        file.write(_root_image(shared))
    await Image.load("root.tar")
    machine = await _start_patiently(settings)
    ends = [asyncio.create_task(_save_on_request(settings["snapshots"])), asyncio.create_task(_stopped(machine))]
    if not settings["snapshot"]:
        ends.append(asyncio.create_task(_agent(machine, shlex.join(["chroot", shared, *settings["agent"]]))))
    return await next(asyncio.as_completed(ends))


async def _agent(machine: Any, command: str) -> str:
    script = f"PATH=/usr/sbin:/usr/bin:/sbin:/bin; exec {command} {_VSOCK_PORT} 3 3<{_TMP}"
    result = await machine.exec("/bin/sh", ["-c", script])
    return str(result.stderr_text).strip() or "the agent ended"


async def _stopped(machine: Any) -> str:
    await machine.wait_until_stopped()
    return "the guest stopped"


async def _save(name: str, folder: str) -> str:
    """Saving has a fixed deadline too. The lane is frozen meanwhile, so a later try saves the same state."""
    import microsandbox as msb

    async def attempt(number: int) -> str:
        return str(
            (await msb.Snapshot.create(f"{name}-{number}", from_sandbox=_NAME, full=True, dest_dir=folder)).reference
        )

    for number in range(_RETRIES):
        try:
            return await attempt(number)
        except msb.MicrosandboxError as error:
            if "deadline expired" not in str(error):
                raise
    return await attempt(_RETRIES)


async def _save_on_request(folder: str) -> str:
    requests = asyncio.StreamReader()
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(requests), sys.stdin)
    while name := (await requests.readline()).decode().strip():
        print(await _save(name, f"{folder}/{name}"), flush=True)
    return "its input ended"


if __name__ == "__main__":
    import certifi

    # The SDK aborts where the system has no certificates, though it never connects.
    os.environ["SSL_CERT_FILE"] = certifi.where()
    try:
        sys.exit(asyncio.run(run(json.loads(sys.argv[1]))))
    except Exception as error:
        sys.exit(" ".join(str(error).split())[:1000])
