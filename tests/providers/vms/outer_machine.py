"""An emulated Debian machine that shares no folder with this one.

Its processor has virtualisation, so that Microsandbox boots on any host.
"""

import contextlib
import os
import shlex
import subprocess
import sys
import tarfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[3]
_VIRTIO = ("virtio_ring", "virtio", "virtio_pci_legacy_dev", "virtio_pci_modern_dev", "virtio_pci")
_MODULES = ("irqbypass", "kvm", "kvm-amd", "overlay", *_VIRTIO, "failover", "net_failover", "virtio_net")
_INIT = """#!/bin/sh
export PATH=/usr/bin:/usr/sbin
mount -t proc proc /proc; mount -t sysfs sysfs /sys; mount -t devtmpfs dev /dev
mkdir -p /dev/pts /dev/shm /exchange; mount -t devpts devpts /dev/pts; mount -t tmpfs shm /dev/shm
mount -t tmpfs run /run; mount -t cgroup2 cgroup /sys/fs/cgroup; ln -s /proc/self/fd /dev/fd
for module in {modules}; do busybox insmod /modules/$module.ko; done
chmod 666 /dev/kvm /dev/pts/ptmx; ip link set lo up
test -e /sys/class/net/eth0 && ip link set eth0 up && ip address add 10.0.2.15/24 dev eth0
tar -xf /dev/nvme0n2 -C /
echo 'user:x:1000:1000::/home/user:/bin/sh' >>/etc/passwd; echo 'user:x:1000:' >>/etc/group
echo user:100000:65536 | tee /etc/subuid >/etc/subgid
install -d -o user -m 700 /home/user /run/user /exchange
cd {checkout}
setpriv --reuid 1000 --regid 1000 --clear-groups env -i PATH=$PATH LANG=C.UTF-8 USER=user HOME=/home/user \\
  XDG_RUNTIME_DIR=/run/user sh /job
echo $? >/exchange/status
tar -cf /dev/nvme0n2 -C /exchange .; sync
busybox poweroff -f
"""
# A mount namespace lends the machine this Python without a copy.
_BUILD = """root=$1 disk=$2; shift 2
for folder; do mkdir -p "$root$folder"; mount --bind "$folder" "$root$folder"; done
mke2fs -q -t ext4 -O ^has_journal -d "$root" "$disk" 24G"""


class OuterMachine:
    def __init__(self, parts, folder):
        """`parts` is what ./dev installed. Needs root."""
        self._folder, self._disk, self._exchange = folder, folder / "root.img", folder / "exchange.img"
        (self._kernel,) = parts.glob("kernel/boot/vmlinuz-*")
        root = parts / "root"
        (root / "modules").mkdir(exist_ok=True)
        for name in _MODULES:
            (root / f"modules/{name}.ko").write_bytes(next(parts.glob(f"kernel/lib/**/{name}.ko")).read_bytes())
        (root / "init").write_text(_INIT.format(modules=" ".join(_MODULES), checkout=shlex.quote(str(CHECKOUT))))
        (root / "init").chmod(0o755)
        lent = [each for each in (sys.base_prefix, sys.prefix) if each != "/usr"]
        subprocess.run(["unshare", "--mount", "sh", "-ec", _BUILD, "sh", root, self._disk, *lent], check=True)

    def run(self, script, seconds):
        """Runs it in the checkout, as an ordinary user. Returns its status, and the folder that was /exchange."""
        subprocess.run(self._command(script, "none"), stdin=subprocess.DEVNULL, check=True, timeout=seconds)
        answers = self._folder / "answers"
        with tarfile.open(self._exchange) as archive:
            archive.extractall(answers, filter="data")
        return int((answers / "status").read_text()), answers

    @contextlib.contextmanager
    def serving(self, script, port):
        """Runs it meanwhile. This port of the loopback leads to the same port there, and nothing leads out."""
        card = f"user,model=virtio-net-pci,restrict=on,hostfwd=tcp:127.0.0.1:{port}-:{port}"
        with subprocess.Popen(self._command(script, card), stdin=subprocess.DEVNULL) as machine:
            try:
                yield
            finally:
                machine.kill()

    def _command(self, script, card):
        exchange, job = self._exchange, self._folder / "job"
        job.write_text(script)
        with tarfile.open(exchange, "w") as archive:
            archive.add(job, "job")
            for name in ("pyproject.toml", "providers", "server", "tests"):
                archive.add(CHECKOUT / name)
        os.truncate(exchange, 1 << 28)
        # The kernel is Debian's: under Alpine's 6.18 the inner guest stops with KVM_EXIT_INTERNAL_ERROR.
        return [
            *("nice", "-n", "15", "qemu-system-x86_64", "-nodefaults", "-machine", "q35", "-accel", "tcg"),
            *("-cpu", "max,la57=off", "-m", "8G", "-display", "none", "-serial", "stdio", "-nic", card, "-no-reboot"),
            *("-drive", f"file={self._disk},format=raw,if=none,id=root,snapshot=on,cache=unsafe"),
            *("-drive", f"file={exchange},format=raw,if=none,id=exchange,cache=unsafe"),
            *("-device", "nvme,serial=disks", "-device", "nvme-ns,drive=root", "-device", "nvme-ns,drive=exchange"),
            *("-kernel", self._kernel, "-append"),
            "root=/dev/nvme0n1 rootwait rw console=ttyS0 quiet no_timer_check panic=-1 mitigations=off init=/init",
        ]
