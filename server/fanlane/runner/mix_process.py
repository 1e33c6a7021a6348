"""Checks the project in a process of its own, so that reading a large one cannot slow the editor's server.

It gets its work as one line on stdin. It stops when stdin closes, and so ends with its parent, however that ends.
"""

import asyncio
import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass

from fanlane.model.check import Check
from fanlane.model.lane import Cancel
from fanlane.model.run import Lease, MixCheck, Run
from fanlane.model.text import one_line
from fanlane.runner.launch import Handover, Secrets
from fanlane.runner.liveness.lease import end_lease
from fanlane.runner.restoring import RestoringPaths
from fanlane.runner.spawn import python_command, starting_environment
from fanlane.store.codec import decode, encode
from fanlane.store.store import Store

_ORDER_SECONDS = 0.2


@dataclass(frozen=True)
class MixJob:
    """What is tested, as `MixCheck` has it, and the unsaved files by path."""

    decisions: int
    hunks: str
    files: str
    buffers: Mapping[str, str]


class MixProcess:
    def __init__(self, store: Store, lease: Lease, lock: int, secrets: Secrets, job: MixJob) -> None:
        """The process holds the lease from now on. If it dies, that is recovered like any other."""
        with store.home.runner_log(lease.run).open("ab") as log:
            self._process = subprocess.Popen(
                python_command(__name__),
                cwd="/",
                env=starting_environment(),
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                pass_fds=[lock],
                start_new_session=True,
            )
        store.runs.set_pid(lease, self._process.pid)
        assert self._process.stdin
        self._channel = self._process.stdin
        with contextlib.suppress(BrokenPipeError):
            work = encode(tuple[Handover, MixJob], (Handover(store.home, lease, secrets), job))
            self._channel.write(work.encode() + b"\n")
            self._channel.flush()

    def stop(self) -> None:
        """Does not wait."""
        with contextlib.suppress(BrokenPipeError):
            self._channel.close()

    def wait(self) -> None:
        self._process.wait()


async def _check(store: Store, run: Run, handover: Handover, job: MixJob, channel: int) -> Check | None:
    """`None` if it was stopped."""
    from fanlane.runner.failures import explain
    from fanlane.runner.foreground import check_project

    loop, lease, closed = asyncio.get_running_loop(), handover.lease, asyncio.Event()

    def on_close() -> None:
        loop.remove_reader(channel)
        closed.set()

    loop.add_reader(channel, on_close)
    buffers = {path: text.encode() for path, text in job.buffers.items()}
    command = run.facts.settings.check or ""
    task = asyncio.create_task(check_project(store, run, lease, run.lanes[0].spec, command, buffers, handover.secrets))
    while not (await asyncio.wait([task], timeout=_ORDER_SECONDS))[0]:
        orders = store.runs.take_orders(lease.token)
        if not task.cancelling() and (closed.is_set() or any(isinstance(order, Cancel) for _, order in orders)):
            task.cancel()
    if task.cancelling():
        return None
    if error := task.exception():
        return Check("error", one_line(explain(error, store.home.runner_log(run.id)), 500))
    return task.result()


def main() -> None:
    line, channel = sys.stdin.buffer.readline(), os.dup(0)
    if not line.endswith(b"\n"):
        return
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    handover, job = decode(tuple[Handover, MixJob], line.decode())
    os.environ.update(handover.secrets.keyless_environ())
    store = Store(RestoringPaths(handover.home.state, handover.home.cache), durable=False)
    if (run := store.runs.get(handover.lease.run)) and (
        check := asyncio.run(_check(store, run, handover, job, channel))
    ):
        store.runs.update(run.id, mix=MixCheck(check, job.decisions, time.time(), job.hunks, job.files))
    end_lease(store, handover.lease)


if __name__ == "__main__":
    main()
