"""What stands between this machine and a far one in the tests."""

import contextlib
import socket
import threading


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def accepts(host, port):
    with contextlib.suppress(OSError), socket.create_connection((host, port), timeout=5):
        return True
    return False


class Cable:
    """A port of the loopback that leads to a test's server. It counts the bytes each way, and can be pulled."""

    def __init__(self, host, port):
        self._server, self._target = socket.create_server(("127.0.0.1", 0), backlog=128), (host, port)
        self.port = self._server.getsockname()[1]
        self.counted = {"out": 0, "back": 0}
        self.takes_connections = True
        self._open, self._lock = [], threading.Lock()
        threading.Thread(target=self._accept, daemon=True).start()

    def take_count(self):
        with self._lock:
            counted, self.counted = self.counted, {"out": 0, "back": 0}
        return counted

    def pull(self):
        """Breaks the connections that there are. New ones work."""
        with self._lock:
            ends, self._open = self._open, []
        for end in ends:
            with contextlib.suppress(OSError), end:
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._open.append(self._server)
        self.pull()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near = self._server.accept()[0]
                if not self.takes_connections:
                    near.close()
                    continue
                far = socket.create_connection(self._target)
                with self._lock:
                    self._open += [near, far]
                for way in ((near, far, "out"), (far, near, "back")):
                    way[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._carry, args=way, daemon=True).start()

    def _carry(self, source, sink, direction):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                with self._lock:
                    self.counted[direction] += len(data)
                sink.sendall(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_WR)
