"""Listens on a sandbox's loopback, and sends the listening sockets back over descriptor 3.

It first reads from descriptor 3 the sandbox's network namespace, so it can start while the sandbox does.
With no port, it sends a new socket of that namespace for each byte that it reads.

usage: listen [PORT...]
"""

import _socket
import fcntl
import os
import sys

from fanlane_providers.guest import kernel

NS_GET_USERNS = 0xB701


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
        kernel.enter(fcntl.ioctl(network, NS_GET_USERNS), kernel.NEW_USERS)
    kernel.enter(network, kernel.NEW_NETWORK)
    for port in ports:
        listener = _socket.socket()
        listener.bind(("127.0.0.1", int(port)))
        listener.listen(1024)
        send(caller, listener)
    while not ports and caller.recv(1):
        send(caller, _socket.socket())
    os._exit(0)
