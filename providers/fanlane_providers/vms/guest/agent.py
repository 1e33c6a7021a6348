"""Does what the host asks over the wire."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import marshal
import os
import termios
import time

from . import wire
from .lane import Lane
from .loop import Loop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_TURN_MILLISECONDS, _IDLE_MILLISECONDS, _RETRY_SECONDS = 200, 3000, 0.2
_VSOCK_BUFFER = 1 << 28


class Agent:
    _wire: wire.Wire

    def __init__(self, tmp: int | None) -> None:
        self._loop, self._tmp = Loop(), tmp
        self._lane: Lane | None = None
        self._programs: dict[int, int] = {}
        self._terminals: dict[int, int] = {}
        self._listeners: list[_socket.socket] = []
        self._accepted: dict[int, int] = {}
        self._connections = wire.FIRST_OF_GUEST
        self._breached = False
        self._requests: dict[int, Callable[..., str | None]] = {
            wire.SET_UP: self._set_up,
            wire.RUN: self._run,
            wire.SIGNAL: self._signal,
            wire.RESIZE: self._resize,
            wire.CONNECT: self._connect,
            wire.MEASURE: lambda _: "{} {}".format(*self.lane.measure()),
            wire.FREEZE: lambda _: self.lane.freeze(True),
            wire.END: lambda _: self.lane.end(),
        }
        self._woken, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        _signal.signal(_signal.SIGCHLD, lambda *_: None)
        _signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        self._loop.add_reader(self._woken, self._reap)

    @property
    def lane(self) -> Lane:
        assert self._lane
        return self._lane

    def serve(self, descriptor: int) -> None:
        """Until the wire closes. The programs that the host was attending end with it, and their daemons do not."""
        self._wire = wire.Wire(self._loop, descriptor, self._hear, lambda: None)
        self._wire.send(wire.HELLO, 0)
        looked = time.monotonic()
        while not self._wire.closed:
            # Waking a VM is dear, and the kernel holds daemons to the limits meanwhile.
            self._loop.turn(_TURN_MILLISECONDS if self._programs else _IDLE_MILLISECONDS)
            if time.monotonic() - looked > _TURN_MILLISECONDS / 1000:
                self._look_for_breach()
                looked = time.monotonic()
        for stream in self._wire.streams():
            self._wire.drop(stream)
        while self._programs:
            os.kill(self._programs.popitem()[1], _signal.SIGKILL)
        for descriptors in (self._terminals, self._accepted):
            while descriptors:
                os.close(descriptors.popitem()[1])

    def _hear(self, kind: int, number: int, body: bytes) -> None:
        if kind == wire.JOINED:
            self._wire.join(number, self._accepted.pop(number))
        elif kind == wire.REFUSED:
            os.close(self._accepted.pop(number))
        else:
            try:
                self._wire.send(
                    wire.ANSWER, number, (self._requests[kind](number, *marshal.loads(body)) or "").encode()
                )
            except OSError as error:
                self._wire.send(wire.FAILURE, number, os.fsencode(str(error)))

    def _set_up(self, _: int, lane: dict[str, Any], ports: list[int], now: float) -> None:
        # The clock of a restored VM stands where the snapshot left it, and certificates would seem not yet valid.
        time.clock_settime(time.CLOCK_REALTIME, now)
        if self._lane:
            self._lane.freeze(False)
        else:
            self._lane = Lane(**lane, tmp=self._tmp)
        while self._listeners:
            self._loop.remove_reader(self._listeners[-1].fileno())
            self._listeners.pop().close()
        for port in ports:
            listener = _socket.socket()
            listener.setsockopt(_socket.SOL_SOCKET, _socket.SO_REUSEADDR, 1)
            listener.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
            listener.bind(("127.0.0.1", port))
            listener.listen(1024)
            self._listeners.append(listener)
            self._loop.add_reader(listener.fileno(), self._accept, listener, port)

    def _run(
        self, number: int, argv: list[bytes], env: dict[bytes, bytes], workdir: bytes, size: tuple[int, int] | None
    ) -> str:
        if size:
            master, peer = self.lane.terminal()
            termios.tcsetwinsize(master, size)
            self._terminals[number] = os.dup(master)
            self._wire.join(number, master)
            theirs = [peer] * 3
        else:
            stdin, stdout, stderr = self.lane.pipe(), self.lane.pipe(), self.lane.pipe()
            self._wire.deliver_to(number, stdin[1])
            self._wire.send_from(number, stdout[0])
            self._wire.send_from(number + 1, stderr[0])
            theirs = [stdin[0], stdout[1], stderr[1]]
        try:
            self._programs[number] = self.lane.start(argv, env, workdir, theirs)
        finally:
            for descriptor in set(theirs):
                os.close(descriptor)
        return str(self._programs[number])

    def _signal(self, _: int, program: int, signal: int) -> None:
        if program in self._programs:
            os.kill(self._programs[program], signal)

    def _resize(self, _: int, program: int, size: tuple[int, int]) -> None:
        if program in self._terminals:
            termios.tcsetwinsize(self._terminals[program], size)

    def _reap(self) -> None:
        os.read(self._woken, 1 << 12)
        # The kernel may have killed a program for the limit, and the host must hear why before it hears that.
        self._look_for_breach()
        numbers = {pid: number for number, pid in self._programs.items()}
        while True:
            try:
                pid, status = os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                return
            if not pid:
                return
            if number := numbers.get(pid):
                del self._programs[number]
                if number in self._terminals:
                    os.close(self._terminals.pop(number))
                code = os.waitstatus_to_exitcode(status)
                self._wire.send(wire.EXITED, number, b"%d" % (code if code >= 0 else 128 - code))

    def _look_for_breach(self) -> None:
        if self._lane and not self._breached and (limit := self._lane.breach()):
            self._breached = True
            self._wire.send(wire.BREACH, 0, limit)
            self._lane.end()

    def _accept(self, listener: _socket.socket, port: int) -> None:
        self._connections += 1
        self._accepted[self._connections] = listener._accept()[0]  # type: ignore[attr-defined]
        self._wire.send(wire.ACCEPTED, self._connections, b"%d" % port)

    def _connect(self, number: int, port: int) -> None:
        connection = _socket.socket()
        connection.settimeout(1)
        try:
            connection.connect(("127.0.0.1", port))
            self._wire.join(number, connection.detach())
        finally:
            connection.close()


def main(vsock_port: str = "", tmp: str = "") -> None:
    """Without a port, the wire is standard input. `tmp` is a descriptor for `Lane`."""
    agent = Agent(int(tmp) if tmp else None)
    if not vsock_port:
        return agent.serve(os.dup(0))
    # The host hangs up for a snapshot, and then it, or the host of a restored copy, listens again.
    while True:
        connection = _socket.socket(_socket.AF_VSOCK)
        # Linux resets a connection whose packets' overhead outgrows its buffer, and libkrun sends many small ones.
        for option in (_socket.SO_VM_SOCKETS_BUFFER_MAX_SIZE, _socket.SO_VM_SOCKETS_BUFFER_SIZE):
            connection.setsockopt(_socket.AF_VSOCK, option, _VSOCK_BUFFER)
        if connection.connect_ex((_socket.VMADDR_CID_HOST, int(vsock_port))) == 0:
            agent.serve(connection.detach())
        connection.close()
        time.sleep(_RETRY_SECONDS)
