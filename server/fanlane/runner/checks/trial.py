"""Checks the project as it would be after changes that are not written yet."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from fanlane.compare.execution import Work
from fanlane.model.check import Check
from fanlane.model.files import Blobs, Change
from fanlane.model.run import Lease, Run
from fanlane.runner.checks.jobs import Checks
from fanlane.runner.checks.present import present_changes
from fanlane.runner.launch import Secrets
from fanlane.runner.sandboxes import Sandboxes
from fanlane.runner.shielding import in_thread
from fanlane.store.store import Store
from fanlane.workspace.snapshot.store import read_file


async def check_planned(
    store: Store,
    run: Run,
    lease: Lease,
    secrets: Secrets,
    buffers: Mapping[str, bytes],
    planned: Sequence[Change],
    contents: Blobs,
    is_doubted: Callable[[Check], bool],
) -> tuple[Check, Check | None]:
    """The check with the `planned` changes and, if that is doubted, without them. Results are remembered."""
    async with Sandboxes(store, run, lease, secrets) as sandboxes, sandboxes.temporary_folder() as scratch:
        now, blobs = await present_changes(store, run, sandboxes, scratch, buffers)
        then = await in_thread(_laid_over, sandboxes, now, planned, contents, blobs)
        judge = Checks(sandboxes, blobs).judge(run.lanes[0].spec)
        after = await judge.check(Work(then))
        return after, await judge.check(Work(now)) if is_doubted(after) else None


def _laid_over(
    sandboxes: Sandboxes, now: Sequence[Change], planned: Sequence[Change], contents: Blobs, blobs: Blobs
) -> tuple[Change, ...]:
    """As changes to the snapshot. A file that holds a guarded key stays as it is there."""
    changes = {change.path: change for change in now}
    for change in planned:
        if change.new:
            content = contents.read(change.new.oid)
            if sandboxes.keys.found_in(content):
                continue
            blobs.put(content)
        found = read_file(sandboxes.snapshot, change.path)
        old = replace(found[0], oid=blobs.put(found[1])) if found else None
        changes[change.path] = Change(change.path, old, change.new)
    return tuple(change for change in changes.values() if change.old != change.new)
