"""Closes the ways out that namespaces leave open: the caller's kernel keyring, and vsock to a hypervisor."""

import errno
import struct
from typing import Any

_AF_VSOCK = 40
# io_uring can make a socket unseen by any filter.
_REFUSED = ("add_key", "request_key", "keyctl", "io_uring_setup")
_IO_URING_SETUP = 425
# By audit architecture, the numbers of add_key, which request_key and keyctl follow, and of socket.
_X86_64, _I386, _AARCH64, _ARM, _RISCV64 = 0xC000003E, 0x40000003, 0xC00000B7, 0x40000028, 0xC00000F3
_NUMBERS = {_X86_64: (248, 41), _I386: (286, 359), _AARCH64: (217, 198), _ARM: (309, 281), _RISCV64: (217, 198)}
_I386_SOCKETCALL, _X32 = 102, 0x40000000

_LOAD, _AND, _IF_EQUAL, _RETURN = 0x20, 0x54, 0x15, 0x06
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16
_ALLOW, _ERRNO = 0x7FFF0000, 0x50000

type _Step = tuple[int, int, int, int]


def bpf_program() -> bytes:
    """The filter as the kernel takes it."""
    steps: list[_Step] = [(_LOAD, 0, 0, _ARCHITECTURE)]
    for architecture, (add_key, socket) in _NUMBERS.items():
        rules: list[_Step] = [(_LOAD, 0, 0, _NUMBER), (_AND, 0, 0, 0xFFFFFFFF ^ _X32)]
        for number in (add_key, add_key + 1, add_key + 2, _IO_URING_SETUP):
            rules += [(_IF_EQUAL, 0, 1, number), (_RETURN, 0, 0, _ERRNO | errno.ENOSYS)]
        rules += _refuse_call(socket, _AF_VSOCK)
        if architecture == _I386:
            # Its call 1 makes a socket, of a family that a filter cannot see.
            rules += _refuse_call(_I386_SOCKETCALL, 1)
        rules.append((_RETURN, 0, 0, _ALLOW))
        steps += [(_IF_EQUAL, 0, len(rules), architecture), *rules]
    steps.append((_RETURN, 0, 0, _ALLOW))
    return b"".join(struct.pack("HBBI", *step) for step in steps)


def _refuse_call(number: int, first_argument: int) -> list[_Step]:
    return [
        (_IF_EQUAL, 0, 4, number),
        (_LOAD, 0, 0, _FIRST_ARGUMENT),
        (_IF_EQUAL, 0, 1, first_argument),
        (_RETURN, 0, 0, _ERRNO | errno.ENOSYS),
        (_RETURN, 0, 0, _ALLOW),
    ]


def narrowed(profile: dict[str, Any]) -> dict[str, Any]:
    """A container engine's list of allowed calls, less the same ones, and with chroot."""
    rules = [
        {**rule, "names": names}
        for rule in profile["syscalls"]
        if (names := [name for name in rule["names"] if name not in (*_REFUSED, "socket", "socketcall", "chroot")])
    ]
    # The kernel reads only the low half of the argument, so "not vsock" would let a vsock with high bits through.
    families = [{"index": 0, "value": _AF_VSOCK, "op": "SCMP_CMP_LT"}]
    rules.append({"names": ["socket"], "action": "SCMP_ACT_ALLOW", "args": families})
    # Chromium's sandbox needs it. The kernel still allows it only in a user namespace, where pivot_root works already.
    rules.append({"names": ["chroot"], "action": "SCMP_ACT_ALLOW"})
    return {**profile, "syscalls": rules}
