"""Checks the base before there is a run, while the user writes the task. The run then finds the result remembered."""

import asyncio
import fcntl
from contextlib import suppress
from secrets import token_hex

from fanlane.fs.remove import remove_tree
from fanlane.model.lane import Lane, LaneSpec
from fanlane.model.run import BaseFailure, Lease, Run, RunFacts
from fanlane.runner.checks.jobs import Checks
from fanlane.runner.launch import Secrets
from fanlane.runner.liveness.recovery import destroy_sandboxes
from fanlane.runner.sandboxes import Sandboxes
from fanlane.runner.shielding import in_thread
from fanlane.store.codec import decode, encode
from fanlane.store.store import Store

EARLY = "early-"
"""The prefix of an early check's folder, which is beside those of runs. The database never has such a run."""


async def check_early(store: Store, facts: RunFacts, spec: LaneSpec, secrets: Secrets) -> BaseFailure | None:
    await in_thread(clear_abandoned, store)
    token = token_hex(6)
    lease = Lease(token, EARLY + token, None, drives=False)
    run, folder = Run(lease.run, facts, (Lane("A", spec, ""),), (lease,), {}, 0, 0), store.home.run(lease.run)
    store.home.lease(run.id, token).mkdir(parents=True)
    with (folder / "run.new").open("w") as record:
        fcntl.flock(record, fcntl.LOCK_EX)
        print(encode(Run, run), file=record, flush=True)
        (folder / "run.new").rename(folder / "run.json")
        try:
            async with Sandboxes(store, run, lease, secrets) as sandboxes:
                checks = Checks(sandboxes, store.home.objects(run.id))
                try:
                    return await checks.base_failure(spec)
                finally:
                    await checks.setups.close()
        finally:
            await in_thread(remove_tree, folder)


def clear_abandoned(store: Store) -> None:
    """Removes the sandboxes and files of early checks whose process has died."""
    for file in store.home.runs.glob(f"{EARLY}*/run.json"):
        with suppress(BlockingIOError, FileNotFoundError), file.open() as record:
            fcntl.flock(record, fcntl.LOCK_EX | fcntl.LOCK_NB)
            run: Run = decode(Run, record.read())
            asyncio.run(destroy_sandboxes(store, run, run.leases[0]))
            remove_tree(file.parent)
