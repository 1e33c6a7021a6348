"""Boots Quicksand's Alpine with no network card, and starts the agent in the shared folder."""

import asyncio
import json
import os
import shlex
import sys
from typing import Any

_PORT = "fanlane.wire"
# The check of the timer can fail on a busy host. A panic should end QEMU, and not hang it.
_KERNEL_PARAMETERS = " no_timer_check cryptomgr.notests panic=-1"
_YEAR = 365 * 24 * 3600
# Quicksand's default, CIFS, has no symbolic links and loses modes. 9p keeps both, and rules out its checkpoints.
_START = """set -e
modprobe -a 9pnet_virtio 9p
mount -t 9p -o trans=virtio,version=9p2000.L,cache=mmap,msize=512000 shared /mnt
port=$(grep -lx {port} /sys/class/virtio-ports/*/name | cut -d / -f 5)
exec chroot /mnt {agent} <>/dev/$port"""


async def run(settings: dict[str, Any]) -> str:
    from quicksand_core import Accelerator, NetworkMode, Sandbox
    from quicksand_core._types import Timeouts

    # After each wait of this length the SDK logs in again, and on a busy host the late replies garble its channel.
    Timeouts.GUEST_AGENT_HTTP = settings["patience"]

    class Machine(Sandbox):
        # The SDK has no setting for the kernel's parameters.
        def _build_vm_command(self) -> list[str]:
            command = super()._build_vm_command()
            command[command.index("-append") + 1] += _KERNEL_PARAMETERS
            return [*command, "-no-reboot"]

    devices = [
        # One export holds many of the host's file systems, whose inode numbers may clash.
        *("-fsdev", f"local,id=shared,path={settings['shared']},security_model=none,multidevs=remap"),
        *("-device", "virtio-9p-pci,fsdev=shared,mount_tag=shared"),
        *("-chardev", f"socket,id=wire,path={settings['wire']}"),
        *("-device", f"virtserialport,chardev=wire,name={_PORT}"),
        # The jail refuses io_uring.
        *("-set", "drive.drive0.aio=threads"),
        *("-sandbox", "on,obsolete=deny,elevateprivileges=deny,spawn=deny"),
    ]
    if settings["accel"] == "tcg":
        # QEMU's default processor has no SSE4.2 or AVX, without which agents built with Bun die.
        devices += ("-cpu", "max")
    async with Machine(
        image="alpine",
        accel=Accelerator(settings["accel"]),
        memory=f"{settings['mebibytes']}M",
        cpus=settings["cpus"],
        network_mode=NetworkMode.NONE,
        boot_timeout=settings["patience"],
        extra_qemu_args=devices,
    ) as machine:
        result = await machine.execute(_START.format(port=_PORT, agent=shlex.join(settings["agent"])), timeout=_YEAR)
    return result.stderr.strip() or "the agent ended"


if __name__ == "__main__":
    os.environ["QUICKSAND_AUTO_INSTALL"] = "0"
    try:
        sys.exit(asyncio.run(run(json.loads(sys.argv[1]))))
    except Exception as error:
        sys.exit(" ".join(str(error).split())[:1000])
