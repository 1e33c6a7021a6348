"""The part of the guest in which programs run: its root, its network, its cgroup and its user."""

import _signal  # type: ignore[import-not-found]
import _socket
import ctypes
import fcntl
import os
import resource
import struct
import termios
import warnings  # noqa: F401  # os.execvpe imports it, by when Python is out of sight.

ROOT, _CGROUPS, _CGROUP = "/lane", "/sys", "/sys/lane"
_CLONE_NEWNET, _MS_NOSUID, _SIOCSIFFLAGS, _IFF_UP = 0x40000000, 2, 0x8914, 1
_MS_BIND_REC = 0x5000
_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _SECCOMP_MODE_FILTER = 22, 38, 2
_TIOCSPTLCK, _TIOCGPTPEER = 0x40045431, 0x5441
_DEVICES = {"null": (1, 3), "zero": (1, 5), "full": (1, 7), "random": (1, 8), "urandom": (1, 9), "tty": (5, 0)}
_LINKS = {"ptmx": "pts/ptmx", "fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2"}

_libc = ctypes.CDLL(None, use_errno=True)


class _Filter(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("steps", ctypes.c_char_p))


class Lane:
    def __init__(
        self,
        user: int,
        group: int,
        hostname: str,
        seccomp: bytes,
        limits: dict[str, int],
        tmp: int | None,
        in_tmp: list[bytes],
    ) -> None:
        """`limits` are by the name of a cgroup's file. `tmp` is the descriptor of a better view of /tmp."""
        self._user, self._group, self._seccomp = user, group, seccomp
        os.umask(0)
        _mount_kernel_folders()
        if tmp is not None:
            _replace_tmp(tmp, in_tmp)
        _mount("cgroup2", _CGROUPS, "")
        _write(f"{_CGROUPS}/cgroup.subtree_control", "+memory +pids")
        os.mkdir(_CGROUP, 0o755)
        for name, value in limits.items():
            _write(f"{_CGROUP}/{name}", value)
        _write(f"{ROOT}/proc/self/oom_score_adj", -1000)
        _socket.sethostname(hostname)
        _check(_libc.unshare(_CLONE_NEWNET), "make a network namespace")
        control = _socket.socket()
        fcntl.ioctl(control.fileno(), _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
        control.close()
        _write(f"{ROOT}/proc/sys/net/ipv4/ip_unprivileged_port_start", 0)
        resource.setrlimit(resource.RLIMIT_NOFILE, (1 << 16, 1 << 16))

    def pipe(self) -> tuple[int, int]:
        ends = os.pipe()
        # So that a program can open it again by name, as `> /dev/stderr` does.
        os.fchown(ends[0], self._user, self._group)
        return ends

    def terminal(self) -> tuple[int, int]:
        master = os.open(f"{ROOT}/dev/pts/ptmx", os.O_RDWR | os.O_NOCTTY)
        fcntl.ioctl(master, _TIOCSPTLCK, bytes(4))
        peer = fcntl.ioctl(master, _TIOCGPTPEER, os.O_RDWR | os.O_NOCTTY | os.O_CLOEXEC)
        os.fchown(peer, self._user, self._group)
        return master, peer

    def start(self, argv: list[bytes], env: dict[bytes, bytes], workdir: bytes, streams: list[int]) -> int:
        """As in a shell, a program that cannot be started says why and has the status 126 or 127."""
        if pid := os.fork():
            return pid
        try:
            for number, descriptor in enumerate(streams):
                os.dup2(descriptor, number)
            self._enter(workdir)
            os.execvpe(argv[0], argv, env)
        except OSError as error:
            os.write(2, b"%s: %s\n" % (os.fsencode(error.filename or argv[0]), str(error.strerror).encode()))
            os._exit(127 if isinstance(error, FileNotFoundError) else 126)
        finally:
            os._exit(126)

    def _enter(self, workdir: bytes) -> None:
        _write(f"{_CGROUP}/cgroup.procs", 0)
        _write(f"{ROOT}/proc/self/oom_score_adj", 500)
        os.setsid()
        if os.isatty(0):
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        for number in _signal.valid_signals() - {_signal.SIGKILL, _signal.SIGSTOP}:
            _signal.signal(number, _signal.SIG_DFL)
        _signal.pthread_sigmask(_signal.SIG_SETMASK, ())
        os.umask(0o022)
        os.chroot(ROOT)
        os.setgroups([])
        os.setgid(self._group)
        os.setuid(self._user)
        os.chdir(workdir)
        program = _Filter(len(self._seccomp) // 8, self._seccomp)
        _prctl(_PR_SET_NO_NEW_PRIVS, 1, 0)
        _prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.addressof(program))

    def breach(self) -> bytes | None:
        if _figure("memory.events", b"oom_kill"):
            return b"memory"
        return b"processes" if _figure("pids.events", b"max") else None

    def measure(self) -> tuple[int, int]:
        """Microseconds of processor time, and bytes of memory."""
        return _figure("cpu.stat", b"usage_usec"), _figure("memory.stat", b"anon") + _figure("memory.stat", b"shmem")

    def freeze(self, frozen: bool) -> None:
        _write(f"{_CGROUP}/cgroup.freeze", int(frozen))
        if frozen:
            while not _figure("cgroup.events", b"frozen"):
                os.sched_yield()
            os.sync()
            # A restored VM has other files behind the same names, and should remember as few as it can.
            _write(f"{ROOT}/proc/sys/vm/drop_caches", 2)

    def end(self) -> None:
        """Returns when every program has ended, and what they wrote has reached the host."""
        while _figure("cgroup.events", b"populated"):
            _write(f"{_CGROUP}/cgroup.kill", 1)
            os.sched_yield()
        os.sync()


def _mount_kernel_folders() -> None:
    _mount("proc", f"{ROOT}/proc", "hidepid=2")
    _mount("tmpfs", f"{ROOT}/dev", "mode=755")
    for name, numbers in _DEVICES.items():
        os.mknod(f"{ROOT}/dev/{name}", 0o20666, os.makedev(*numbers))
    for name, target in _LINKS.items():
        os.symlink(target, f"{ROOT}/dev/{name}")
    for name, kind, options in (("pts", "devpts", "newinstance,ptmxmode=666"), ("shm", "tmpfs", "mode=1777")):
        os.mkdir(f"{ROOT}/dev/{name}")
        _mount(kind, f"{ROOT}/dev/{name}", options)


def _replace_tmp(descriptor: int, kept: list[bytes]) -> None:
    """The mounts within it stay as they were."""
    old, new = f"{ROOT}/tmp/".encode(), f"{ROOT}/proc/self/fd/{descriptor}/".encode()
    for source, target in [] if b"." in kept else [*((old + path, new + path) for path in kept), (new, old)]:
        _check(_libc.mount(source, target, None, ctypes.c_ulong(_MS_BIND_REC), None), "mount /tmp")
    os.close(descriptor)


def _mount(kind: str, target: str, options: str) -> None:
    result = _libc.mount(kind.encode(), target.encode(), kind.encode(), ctypes.c_ulong(_MS_NOSUID), options.encode())
    _check(result, f"mount {kind}")


def _prctl(option: int, value: int, address: int) -> None:
    _check(_libc.prctl(option, *map(ctypes.c_ulong, (value, address, 0, 0))), "give up privileges")


def _check(result: int, action: str) -> None:
    if result < 0:
        raise OSError(ctypes.get_errno(), f"cannot {action}: {os.strerror(ctypes.get_errno())}")


def _write(path: str, value: object) -> None:
    with open(path, "wb", buffering=0) as file:
        file.write(str(value).encode())


def _figure(name: str, key: bytes) -> int:
    with open(f"{_CGROUP}/{name}", "rb", buffering=0) as file:
        words = file.read().split()
    return int(words[words.index(key) + 1])
