"""Starts programs for the host, and carries their streams and connections. A subclass supplies the walls."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import fcntl
import os
import termios
import time

from . import kernel, wire
from .loop import Loop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn

# The shell finds the program, and gives the usual words and status if it cannot.
_SHELL = (b"sh", b"-c", b'exec "$@"', b"sh")


class Agent:
    """Each request is a method that takes its number and its words. What it returns is the answer, if there is one."""

    _wire: wire.Wire
    _root: str
    """The sandbox's root as the agent sees it. Like `_ids`, it is set by `_build`."""
    _ids: tuple[int, int]
    """The user and group of the programs."""
    _poll_seconds = 0.2
    _idle_seconds = 3.0
    """Between polls while no program runs. Waking a VM is dear, and its kernel holds daemons to the limits."""

    def __init__(self) -> None:
        self._loop = Loop()
        self._programs: dict[int, int] = {}
        self._terminals: dict[int, int] = {}
        self._listeners: dict[int, _socket.socket] = {}
        self._last_connection = wire.FIRST_OF_GUEST
        self._is_watching = False
        self._requests: dict[int, Callable[..., bytes | None]] = {
            wire.SET_UP: self._set_up,
            wire.RUN: self._run,
            wire.SIGNAL: self._signal,
            wire.RESIZE: self._resize,
            wire.CONNECT: self._connect,
            wire.MEASURE: lambda _: b"%d %d" % self._measure(),
            wire.END: lambda _: self._end(),
        }
        self._woken, self._wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        _signal.signal(_signal.SIGCHLD, lambda *_: None)
        _signal.set_wakeup_fd(self._wake, warn_on_full_buffer=False)
        self._loop.add_reader(self._woken, self._on_wake)

    def _build(self, seccomp: bytes, memory: int, processes: int, *details: bytes) -> bytes:
        """Makes the sandbox, and returns the answer to SET_UP. A limit of 0 is none."""
        raise NotImplementedError

    def _fork(self) -> int:
        return os.fork()

    def _confine(self) -> None:
        """Moves this process, which is about to become a program, into the sandbox, with no privileges."""
        raise NotImplementedError

    def _measure(self) -> tuple[int, int]:
        """Microseconds of processor time, and bytes of memory."""
        raise NotImplementedError

    def _passed_limit(self) -> str | None:
        """Either "memory" or "processes"."""
        raise NotImplementedError

    def _kill_all(self) -> bool:
        """Returns whether any process was left to kill."""
        raise NotImplementedError

    def serve(self, reading: int, writing: int, window: int = wire.WINDOW, patience: int = 0) -> None:
        """Until the wire closes or, with `patience`, the host is silent for that many seconds.

        The programs that the host started end then, and their daemons do not.
        """
        self._wire = wire.Wire(self._loop, reading, writing, self._hear, lambda: None, window)
        self._wire.send(wire.HELLO, 0)
        last_poll = last_beat = time.monotonic()
        while not self._wire.closed:
            self._watch_listeners()
            self._loop.turn(int(1000 * (self._poll_seconds if self._programs else self._idle_seconds)))
            if time.monotonic() - last_poll >= self._poll_seconds:
                self._enforce_limits()
                last_poll = time.monotonic()
            if patience and time.monotonic() - last_beat >= 1:
                self._wire.beat(patience)
                last_beat = time.monotonic()
        self._is_watching = False
        self._close_listeners()
        for stream in self._wire.streams():
            self._wire.drop(stream)
        while self._programs:
            os.kill(self._programs.popitem()[1], _signal.SIGKILL)
        while self._terminals:
            os.close(self._terminals.popitem()[1])

    def _hear(self, kind: int, number: int, body: bytes) -> None:
        try:
            if (answer := self._requests[kind](number, *wire.decode(body))) is not None:
                self._wire.send(wire.ANSWER, number, answer)
        except OSError as error:
            self._fail(number, error)

    def _fail(self, number: int, error: OSError) -> None:
        self._wire.send(wire.FAILURE, number, os.fsencode(kernel.describe(error)))

    def _set_up(self, _: int, ports: bytes, seccomp: bytes, memory: bytes, processes: bytes, *details: bytes) -> bytes:
        answer = self._build(bytes.fromhex(seccomp.decode()), int(memory), int(processes), *details)
        self._is_watching = True
        for port in map(int, ports.split()):
            listener = self._listeners[port] = _tcp()
            listener.setsockopt(_socket.SOL_SOCKET, _socket.SO_REUSEADDR, 1)
            listener.bind(("127.0.0.1", port))
            listener.listen(1024)
            listener.setblocking(False)
        return answer

    def _run(self, number: int, rows: bytes, columns: bytes, workdir: bytes, count: bytes, *words: bytes) -> bytes:
        """With a size, the program gets a terminal. `words` are `count` arguments, then names and values by turns."""
        argv, variables = words[: int(count)], words[int(count) :]
        streams = self._open_terminal(number, int(rows), int(columns)) if rows else self._open_pipes(number)
        try:
            for descriptor in streams:
                # So that the program can open it again by name, as `> /dev/stderr` does.
                os.fchown(descriptor, *self._ids)
            if not (pid := self._fork()):
                self._become(argv, dict(zip(variables[::2], variables[1::2], strict=True)), workdir, streams)
        finally:
            for descriptor in set(streams):
                os.close(descriptor)
        self._programs[number] = pid
        return b"%d" % pid

    def _open_terminal(self, number: int, rows: int, columns: int) -> list[int]:
        master, peer = kernel.open_terminal(self._root)
        termios.tcsetwinsize(master, (rows, columns))
        self._terminals[number] = os.dup(master)
        self._wire.join(number, master)
        return [peer] * 3

    def _open_pipes(self, number: int) -> list[int]:
        stdin, stdout, stderr = os.pipe(), os.pipe(), os.pipe()
        self._wire.deliver_to(number, stdin[1])
        self._wire.send_from(number, stdout[0])
        self._wire.send_from(number + 1, stderr[0])
        return [stdin[0], stdout[1], stderr[1]]

    def _become(self, argv: tuple[bytes, ...], env: dict[bytes, bytes], workdir: bytes, streams: list[int]) -> NoReturn:
        try:
            for number, descriptor in enumerate(streams):
                os.dup2(descriptor, number)
            os.setsid()
            if os.isatty(0):
                fcntl.ioctl(0, termios.TIOCSCTTY, 0)
            for number in _signal.valid_signals() - {_signal.SIGKILL, _signal.SIGSTOP}:
                _signal.signal(number, _signal.SIG_DFL)
            _signal.pthread_sigmask(_signal.SIG_SETMASK, ())
            os.umask(0o022)
            self._confine()
            os.chdir(workdir)
            os.execve("/bin/sh", (*_SHELL, *argv), env)
        except OSError as error:
            os.write(2, os.fsencode(f"{kernel.describe(error)}\n"))
        finally:
            os._exit(126)

    def _signal(self, _: int, program: bytes, signal: bytes) -> None:
        if pid := self._programs.get(int(program)):
            os.kill(pid, int(signal))

    def _resize(self, _: int, program: bytes, rows: bytes, columns: bytes) -> None:
        if terminal := self._terminals.get(int(program)):
            termios.tcsetwinsize(terminal, (int(rows), int(columns)))

    def _end(self) -> bytes:
        self._is_watching = False
        self._close_listeners()
        while self._kill_all():
            time.sleep(0.002)
            self._reap()
        self._reap()
        return b""

    def _on_wake(self) -> None:
        os.read(self._woken, 1 << 12)
        # The kernel may have killed a program for a limit, and the host must hear why before it hears of the exit.
        self._enforce_limits()
        self._reap()

    def _reap(self) -> None:
        numbers = {pid: number for number, pid in self._programs.items()}
        while ended := reap_one():
            if number := numbers.get(ended[0]):
                del self._programs[number]
                if number in self._terminals:
                    os.close(self._terminals.pop(number))
                self._wire.send(wire.EXITED, number, b"%d" % kernel.shell_status(ended[1]))

    def _enforce_limits(self) -> None:
        if self._is_watching and (limit := self._passed_limit()):
            self._wire.send(wire.BREACH, 0, limit.encode())
            self._end()

    def _watch_listeners(self) -> None:
        has_room = len(self._wire.connections()) < wire.MOST_CONNECTIONS
        for port, listener in self._listeners.items():
            if has_room:
                self._loop.add_reader(listener.fileno(), self._accept, port)
            else:
                self._loop.remove_reader(listener.fileno())

    def _close_listeners(self) -> None:
        while self._listeners:
            listener = self._listeners.popitem()[1]
            self._loop.remove_reader(listener.fileno())
            listener.close()

    def _accept(self, port: int) -> None:
        try:
            connection = self._listeners[port]._accept()[0]  # type: ignore[attr-defined]
        except OSError:
            return
        self._last_connection += 1
        self._wire.send(wire.ACCEPTED, self._last_connection, b"%d" % port)
        self._wire.join(self._last_connection, connection)

    def _connect(self, number: int, port: bytes) -> bytes:
        connection = _tcp()
        connection.settimeout(1)
        try:
            connection.connect(("127.0.0.1", int(port)))
            self._wire.join(number, connection.detach())
        finally:
            connection.close()
        return b""


def reap_one() -> tuple[int, int] | None:
    """The pid and the wait status of a child that has ended."""
    try:
        ended = os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return None
    return ended if ended[0] else None


def _tcp() -> _socket.socket:
    made = _socket.socket()
    made.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
    return made
