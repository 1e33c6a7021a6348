"""Starts a runner before its work is known, so that it loads its modules while the caller takes the snapshot."""

import os
import socket
import subprocess
import sys

# The rest of the environment, which may hold keys, comes with the work.
_TO_START = ("HOME", "LD_LIBRARY_PATH", "PYTHONUSERBASE")


def python_command(module: str) -> list[str]:
    # -E and -P: nothing in the environment or in a folder can put other code in fanlane's place.
    return [sys.executable, "-E", "-P", "-X", "utf8", "-m", module]


def starting_environment() -> dict[str, str]:
    return {name: os.environ[name] for name in _TO_START if name in os.environ}


class SpawnedRunner:
    def __init__(self) -> None:
        self._channel, theirs = socket.socketpair()
        with theirs:
            self._starter = subprocess.Popen(
                python_command("fanlane.runner"),
                cwd="/",
                env=starting_environment(),
                stdin=theirs.fileno(),
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )

    def hand_over(self, work: bytes, lock: int, log: int) -> int | None:
        """Returns the runner's process id, or `None` if it did not start. Without work, it ends by itself."""
        with self._channel:
            printed, _ = self._starter.communicate()
            if self._starter.returncode:
                return None
            # A descriptor in transit keeps its lock, so the lease never looks abandoned.
            socket.send_fds(self._channel, [b"\n"], [lock, log])
            self._channel.sendall(work)
        return int(printed.split()[-1])
