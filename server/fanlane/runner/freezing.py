"""Stops an agent's processes with SIGSTOP, and leaves its servers running for the user who takes over."""

import asyncio
import os
import signal
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from fanlane.browser.parts import MODULES

_SHELLS = {"sh", "bash", "dash", "zsh"}
_BROWSER_TOOLS = f"{MODULES}/@playwright/mcp/cli.js"
"""Chromium holds each new tab until this server has attached to it. It does nothing unless the agent asks."""
_LISTENING = "0A"
_MOST_PASSES = 10


class Frozen:
    """Only the agent's first process is stopped where the host does not see the sandbox's, as in a VM."""

    def __init__(self, agent: asyncio.subprocess.Process) -> None:
        self._agent = agent
        self._others: set[psutil.Process] = set()
        agent.send_signal(signal.SIGSTOP)
        # A process may start another just before it stops.
        for _ in range(_MOST_PASSES if agent.pid and agent.returncode is None else 0):
            found = set(_started_by(agent.pid)) - self._others
            if not found:
                break
            self._others |= found
            for process in found:
                with suppress(psutil.Error):
                    process.suspend()

    def thaw(self) -> None:
        for process in self._others:
            with suppress(psutil.Error):
                process.resume()
        self._agent.send_signal(signal.SIGCONT)


def _started_by(agent: int) -> Iterator[psutil.Process]:
    """Its descendants, less the servers that its commands have started and what those have.

    An agent may listen too, for the proxy of its own sandbox. Its own processes are those in its group with no shell
    above them.
    """
    children, ports = defaultdict(list), _listening_sockets(agent)
    with suppress(psutil.Error):
        root = psutil.Process(agent)
        for process in root.children(recursive=True):
            with suppress(psutil.Error):
                children[process.ppid()].append(process)
        waiting = [(root, True)]
        while waiting:
            process, is_own = waiting.pop()
            with suppress(psutil.Error, OSError):
                is_own = is_own and os.getpgid(process.pid) == os.getpgid(agent)
                is_server = not is_own and not ports.isdisjoint(_open_files(process.pid))
                if not is_server and _BROWSER_TOOLS not in process.cmdline():
                    yield process
                    waiting += [(child, is_own and process.name() not in _SHELLS) for child in children[process.pid]]


def _listening_sockets(pid: int) -> set[str]:
    """Those of its network. psutil would read the host's."""
    rows: list[list[str]] = []
    for table in ("tcp", "tcp6"):
        with suppress(OSError):
            rows += map(str.split, Path(f"/proc/{pid}/net/{table}").read_text().splitlines()[1:])
    return {f"socket:[{row[9]}]" for row in rows if row[3] == _LISTENING}


def _open_files(pid: int) -> Iterator[str]:
    with suppress(OSError):
        for link in Path(f"/proc/{pid}/fd").iterdir():
            with suppress(OSError):
                yield os.readlink(link)
