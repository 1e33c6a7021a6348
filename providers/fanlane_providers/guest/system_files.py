"""What every sandbox has in /etc and /dev, whichever backend builds its root."""

import os

from . import kernel

HOSTNAME = "sandbox"
KERNEL_FOLDERS = ("proc", "dev", "sys")
DEVICES = {"null": (1, 3), "zero": (1, 5), "full": (1, 7), "random": (1, 8), "urandom": (1, 9), "tty": (5, 0)}


def write_etc(etc: str, user: int, group: int, home: str) -> None:
    # The format of passwd has no way to quote these.
    home = "/" if ":" in home or "\n" in home else home
    files = {
        "passwd": f"root:x:0:0::/root:/bin/sh\nlane:x:{user}:{group}::{home}:/bin/sh\nnobody:x:65534:65534::/:\n",
        "group": f"root:x:0:\nlane:x:{group}:\nnogroup:x:65534:\n",
        "hosts": f"127.0.0.1 localhost {HOSTNAME}\n::1 ip6-localhost\n",
        "hostname": f"{HOSTNAME}\n",
        "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
        "resolv.conf": "",
    }
    for name, text in files.items():
        # An image may have a link here, which must not be written through.
        if os.path.lexists(path := f"{etc}/{name}"):
            os.unlink(path)
        with open(path, "wb") as file:
            file.write(os.fsencode(text))


def mount_dev(dev: str, shared_memory: str) -> None:
    """All of /dev but `DEVICES`, which a VM makes and a container can only bind. `shared_memory` is a tmpfs's size."""
    kernel.mount("tmpfs", dev, "tmpfs", kernel.NO_SETUID, "mode=755")
    streams = {name: f"/proc/self/fd/{number}" for number, name in enumerate(("stdin", "stdout", "stderr"))}
    for name, target in {"fd": "/proc/self/fd", "ptmx": "pts/ptmx", **streams}.items():
        os.symlink(target, f"{dev}/{name}")
    for name in ("pts", "shm"):
        os.mkdir(f"{dev}/{name}")
    terminals = "newinstance,ptmxmode=666,mode=620"
    kernel.mount("devpts", f"{dev}/pts", "devpts", kernel.NO_SETUID | kernel.NO_EXEC, terminals)
    kernel.mount(
        "tmpfs", f"{dev}/shm", "tmpfs", kernel.NO_SETUID | kernel.NO_DEVICES, f"mode=1777,size={shared_memory}"
    )
