"""Listens on a sandbox's loopback, and sends the listening sockets back over descriptor 3.

It first reads from descriptor 3 the sandbox's network namespace, so it can start while the sandbox does.
With no port, it sends a new socket of that namespace for each byte that it reads.

usage: listen.py [PORT...]
"""

import _socket
import ctypes
import os
import sys

NS_GET_USERNS = 0xB701

libc = ctypes.CDLL(None, use_errno=True)


def join(namespace: int) -> None:
    if libc.setns(namespace, 0) < 0:
        sys.exit(f"cannot enter the sandbox's network: {os.strerror(ctypes.get_errno())}")


def send(caller: _socket.socket, made: _socket.socket) -> None:
    caller.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, made.fileno().to_bytes(4, sys.byteorder))])
    made.close()


def main(*ports: str) -> None:
    caller = _socket.socket(fileno=3)
    _, rights, _, _ = caller.recvmsg(1, _socket.CMSG_SPACE(4))
    if not rights:
        return
    network = int.from_bytes(rights[0][2], sys.byteorder)
    if os.geteuid() != 0:
        join(libc.ioctl(network, NS_GET_USERNS))
    join(network)
    for port in ports:
        listener = _socket.socket()
        listener.bind(("127.0.0.1", int(port)))
        listener.listen(1024)
        send(caller, listener)
    while not ports and caller.recv(1):
        send(caller, _socket.socket())
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
