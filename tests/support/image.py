"""A small OCI image made of this machine's own programs, so that no test pulls one."""

import io
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

PROGRAMS = (
    "sh env cat cp mv rm ln ls mkdir rmdir mkfifo touch chmod chown stat readlink realpath dirname basename head tail "
    "wc sort cut tr tee dd seq yes sleep timeout true false test echo printf id uname date tty stty sync mktemp df du "
    "sha256sum base64 nproc chroot sed grep awk find xargs tar setsid setpriv mount umount git curl socat"
)
FOLDERS = ("usr/bin", "usr/sbin", "usr/lib", "usr/lib64", "etc", "dev", "proc", "sys", "run", "root", "home", "var")
FILES = {
    "etc/passwd": "root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n",
    "etc/group": "root:x:0:\nnogroup:x:65534:\n",
    "etc/hosts": "127.0.0.1 localhost\n",
    "etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
}


def build(name="localhost/fanlane-test", env=None, more=()):
    """Imports it into the Podman store of `env`, such as `user.env`, or else of this process. Returns its name."""
    subprocess.run(["podman", "import", "-", name], input=archive(more), env=env, capture_output=True, check=True)
    return name


def archive(more=()):
    """Its root as a tar file, the same bytes each time. `more` names further programs."""
    found = {name: shutil.which(name, path="/usr/bin:/bin:/usr/sbin:/sbin") for name in (*PROGRAMS.split(), *more)}
    assert all(found.values()), found
    needed = subprocess.run(["ldd", *found.values()], capture_output=True, text=True).stdout
    libraries = {"usr/" + path.removeprefix("/usr")[1:]: path for path in re.findall(r"(/\S+) \(0x", needed)}
    copies = {f"usr/bin/{name}": path for name, path in found.items()} | libraries
    folders = {str(parent) for path in copies for parent in Path(path).parents[:-1]}
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as tar:

        def add(path, content=b"", **fields):
            member = tarfile.TarInfo(path)
            for field, value in {"size": len(content), "mode": 0o755, **fields}.items():
                setattr(member, field, value)
            tar.addfile(member, io.BytesIO(content))

        for folder in sorted({*FOLDERS, *folders}):
            add(folder, type=tarfile.DIRTYPE)
        for folder in ("tmp", "var/tmp"):
            add(folder, type=tarfile.DIRTYPE, mode=0o1777)
        for link in ("bin", "sbin", "lib", "lib64"):
            add(link, type=tarfile.SYMTYPE, linkname=f"usr/{link}")
        for path, source in sorted(copies.items()):
            add(path, Path(source).read_bytes())
        for path, text in FILES.items():
            add(path, text.encode(), mode=0o644)
    return data.getvalue()
