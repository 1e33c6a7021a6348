"""The project as it is now, in the form that a check takes."""

from collections.abc import Mapping
from pathlib import Path

from fanlane.model.files import Change
from fanlane.model.run import Run
from fanlane.runner.sandboxes import Sandboxes
from fanlane.runner.shielding import in_thread
from fanlane.store.objects import Objects
from fanlane.store.store import Store
from fanlane.workspace.diff.project_diff import changes_since


async def present_changes(
    store: Store, run: Run, sandboxes: Sandboxes, scratch: Path, buffers: Mapping[str, bytes]
) -> tuple[tuple[Change, ...], Objects]:
    """How it differs from the snapshot, and the contents that a check of that needs. They are kept in `scratch`."""
    blobs = Objects(scratch / "objects")
    changes = await in_thread(changes_since, sandboxes.snapshot, scratch / "present", buffers, blobs, sandboxes.keys)
    for change in run.facts.surroundings.files if run.facts.surroundings else ():
        assert change.new
        blobs.copy_from(store.home.objects(run.id), change.new.oid)
    return tuple(changes), blobs
