"""Makes the Python that imports it look like a Mac's: it lacks what a Mac lacks, and has stand-ins for a Mac's calls.

It cannot show that a real Mac takes those calls, only that nothing else is needed.
"""

import ctypes
import errno
import fcntl
import os
import resource
import select
import selectors
import socket
import sys
import sysconfig
import time
import types

import psutil

_ONLY_ON_LINUX = {
    os: "O_PATH O_TMPFILE O_NOATIME O_DIRECT getxattr setxattr listxattr removexattr pidfd_open P_PIDFD memfd_create "
    "eventfd pipe2 splice copy_file_range fdatasync posix_fadvise posix_fallocate sched_getaffinity sched_setaffinity "
    "setresuid setresgid getresuid getresgid unshare setns getrandom waitid",
    socket: "SO_PEERCRED SO_PASSCRED SCM_CREDENTIALS SOCK_CLOEXEC SOCK_NONBLOCK AF_VSOCK AF_NETLINK TCP_KEEPIDLE "
    "TCP_QUICKACK TCP_USER_TIMEOUT MSG_CMSG_CLOEXEC",
    fcntl: "F_SETPIPE_SZ F_GETPIPE_SZ F_OFD_SETLK F_OFD_SETLKW FICLONE ioctl",
    select: "epoll",
    selectors: "EpollSelector",
    resource: "prlimit",
    time: "CLOCK_BOOTTIME",
}
_NOT_IN_LIBC = ("syscall", "syncfs", "renameat2", "prctl", "timer_create", "mount", "unshare", "setns")
_F_FULLFSYNC, _LONGEST_ADDRESS = 51, 103
_libc, _fcntl = ctypes.CDLL(None, use_errno=True), fcntl.fcntl


def _note(call):
    with open(os.path.join(sys.prefix, "calls"), "a") as file:
        print(call, file=file)


class _Libc:
    def __getattr__(self, name):
        if name in _NOT_IN_LIBC:
            raise AttributeError(name)
        return getattr(_libc, name)

    def renameatx_np(self, folder, name, to_folder, to_name, flag):
        return _libc.renameat2(folder, name, to_folder, to_name, {2: 2, 4: 1}[flag])

    def fclonefileat(self, source, folder, target, flags):
        assert (folder, flags) == (-2, 2)
        found = os.fstat(source)
        with open(target, "xb") as file:
            file.write(os.pread(source, found.st_size, 0))
        os.chmod(target, found.st_mode & 0o777)
        return 0


def _full_sync(descriptor, command, *more):
    if command != _F_FULLFSYNC:
        return _fcntl(descriptor, command, *more)
    _note("F_FULLFSYNC")
    return 0


def _no_devices(*_, **__):
    raise PermissionError(errno.EPERM, os.strerror(errno.EPERM))


def _check_address(event, arguments):
    if event in ("socket.bind", "socket.connect") and arguments[0].family == socket.AF_UNIX:
        address = os.fsencode(arguments[1])
        if len(address) > _LONGEST_ADDRESS or address.startswith(b"\0"):
            raise OSError("AF_UNIX path too long")


# These choose their code by the platform, and must have chosen Linux's. Only psutil is told where /proc went.
sysconfig.get_config_vars()
psutil.PROCFS_PATH = os.path.join(sys.prefix, "proc")
sys.modules["_scproxy"] = types.SimpleNamespace(_get_proxy_settings=dict, _get_proxies=dict)

sys.platform = "darwin"
for module, names in _ONLY_ON_LINUX.items():
    for name in names.split():
        vars(module).pop(name, None)
selectors.DefaultSelector = selectors.PollSelector
fcntl.F_FULLFSYNC, fcntl.fcntl, os.mknod = _F_FULLFSYNC, _full_sync, _no_devices
_load = ctypes.CDLL.__new__
ctypes.CDLL.__new__ = staticmethod(lambda kind, name, *_, **__: _Libc() if name is None else _load(kind))
sys.addaudithook(_check_address)
