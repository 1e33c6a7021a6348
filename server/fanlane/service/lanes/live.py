"""A working lane's changes as they are now. They are read as at its end, but stored apart and cut into no hunks."""

import tempfile
import weakref
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType

from fanlane.fs.remove import remove_tree
from fanlane.model.errors import FanlaneError
from fanlane.model.files import Change
from fanlane.model.lane import Lane
from fanlane.model.run import Run
from fanlane.service.context import Context
from fanlane.store.objects import Objects
from fanlane.store.space import SPARE

_TRIES = 3


class Scratch(Objects):
    """Contents that go when this does. Those of the run can be read through it."""

    def __init__(self, context: Context, run: Run) -> None:
        stored = context.home.objects(run.id)
        folder = Path(tempfile.mkdtemp(prefix="scratch-", dir=context.home.run(run.id)))
        weakref.finalize(self, remove_tree, folder)
        super().__init__(folder / "objects", spare=SPARE, restore=lambda own, oid: own.copy_from(stored, oid))


type Live = tuple[Mapping[str, tuple[Change, ...]], Objects]

# An editor asks for each file of a diff in turn.
_last: list[tuple[object, Live]] = []


def is_live(context: Context, run: Run, lane: Lane) -> bool:
    return lane.is_at_work and not is_away(context, run, lane) and not run.facts.settings.plan


def is_away(context: Context, run: Run, lane: Lane) -> bool:
    from fanlane.runner.collection import remote_sandbox

    return remote_sandbox(context.home.lane(run.id, lane.id)) is not None


def live_changes(context: Context, run: Run, lanes: list[Lane]) -> Live:
    """Those of each lane, and where their contents are."""
    from fanlane.workspace.diff.changes import fingerprint

    folders = [context.home.lane(run.id, lane.id).workspace for lane in lanes]
    basis = folders, run.facts.snapshot.id, [fingerprint(folder) for folder in folders]
    if found := next((live for known, live in _last[:] if known == basis), None):
        return found
    blobs = Scratch(context, run)
    live = MappingProxyType({lane.id: _read(context, run, lane, blobs) for lane in lanes}), blobs
    _last[:] = [(basis, live)]
    return live


def _read(context: Context, run: Run, lane: Lane, blobs: Objects) -> tuple[Change, ...]:
    from fanlane.runner.own_work import lane_snapshot
    from fanlane.runner.results import own_cut, result_of
    from fanlane.workspace.diff.changes import collect

    def read() -> tuple[Change, ...]:
        store, folder = context.store, context.home.lane(run.id, lane.id).workspace
        own = own_cut(store, run, lane.id, collect(lane_snapshot(store, run, lane.id), folder, blobs).changes, blobs)
        return result_of(store, run, lane.id, own, blobs).offered.changes

    for _ in range(_TRIES - 1):
        with suppress(FanlaneError):  # The lane may have removed a file as it was read.
            return read()
    return read()
