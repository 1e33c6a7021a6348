"""Keeps a whole lane outside the project's files: as a branch, a folder, a worktree or a patch."""

import os
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Literal

from fanlane.keep.branch import described, make_branch, plan_branch
from fanlane.keep.export import export, plan_export, plan_worktree
from fanlane.keep.patch import patch
from fanlane.keep.work import LaneWork
from fanlane.model.errors import FanlaneError, UsageError
from fanlane.model.files import Change
from fanlane.model.lane import Lane
from fanlane.model.run import Run
from fanlane.model.snapshot import Snapshot
from fanlane.model.text import counted, first_paths, one_line, shown_path
from fanlane.review.renames import find_renames
from fanlane.service.confirming import NOT_ASKED, GoAhead, fingerprint
from fanlane.service.context import Context, check_present
from fanlane.service.lanes.settling import ways_to_settle
from fanlane.service.review.listing import check_ended
from fanlane.workspace.snapshot.notes import listed
from fanlane.workspace.snapshot.store import layer_of, private_paths, record_of, snapshot_tree

type Form = Literal["folder", "worktree", "patch"]


@dataclass(frozen=True)
class Keeping:
    """A way of keeping a lane that has been worked out and not yet written."""

    what: str
    lines: tuple[str, ...]
    warnings: tuple[str, ...]
    write: Callable[[], object]

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.what, self.lines)


def as_branch(context: Context, run: Run, lane_name: str, name: str) -> Keeping:
    context.check_own(run)
    lane, changes, cautions = _result(context, run, lane_name)
    work = _work(context, run, changes)
    plan = plan_branch(run.root, name, work, _message(run, lane))
    return Keeping(
        f"the branch {shown_path(name)}",
        (*plan.lines, *cautions),
        (*plan.warnings, *cautions),
        lambda: make_branch(plan, work.blobs),
    )


def export_form(*, worktree: bool, patch: bool) -> Form:
    if worktree and patch:
        raise UsageError("An export is a worktree or a patch. Ask for one of them.")
    return "worktree" if worktree else "patch" if patch else "folder"


def as_export(context: Context, run: Run, lane_name: str, form: Form, to: Path | None = None) -> Keeping:
    lane, changes, cautions = _result(context, run, lane_name)
    snapshot, blobs, to = run.facts.snapshot, context.home.objects(run.id), to and context.cwd / to
    if form == "patch":
        path, mode = _free_patch(run, to), _patch_mode(snapshot, changes)
        lines = (f"Create {shown_path(str(path))}, a patch of {counted(len(changes), 'file')}:", *described(changes))
        return Keeping(
            shown_path(str(path)), (*lines, *cautions), cautions, lambda: _write(path, mode, patch(changes, blobs))
        )
    if form == "folder":
        plan = plan_export(run.root, _work(context, run, changes), to)
    else:
        check_present(run)
        plan = plan_worktree(run.root, _work(context, run, changes), _message(run, lane), to)
    withheld = record_of(snapshot).withheld
    notes = (*([listed("Lanes did not get these, so the folder lacks them", withheld)] if withheld else ()), *cautions)
    warnings = (*(plan.branch.warnings if plan.branch else ()), *notes)
    return Keeping(shown_path(str(plan.destination)), (*plan.lines, *notes), warnings, lambda: export(plan))


def _work(context: Context, run: Run, changes: Sequence[Change]) -> LaneWork:
    snapshot, blobs = run.facts.snapshot, context.home.objects(run.id)
    record = record_of(snapshot)
    absent = set(record.left_out) - set(record.generated) if snapshot.revision is None else record.withheld
    sources = {new.path: gone for gone, new in find_renames(changes, blobs)}
    return LaneWork(snapshot.head, snapshot_tree(snapshot), changes, blobs, private_paths(snapshot), absent, sources)


def _patch_mode(snapshot: Snapshot, changes: Sequence[Change]) -> int:
    """A patch quotes files, so it is as private as they are. In doubt it is private, as it needs no snapshot."""
    with suppress(FanlaneError, OSError):
        layer = layer_of(snapshot)
        if all(os.lstat(layer.locate(change.path)).st_mode & stat.S_IROTH for change in changes if change.old):
            return 0o666
    return 0o600


def keep(context: Context, run: Run, lane: str, keeping: Keeping, go: GoAhead = NOT_ASKED) -> None:
    go.check(keeping.fingerprint)
    keeping.write()
    context.store.runs.change_lane(run.id, run.lane(lane).id, lambda now: replace(now, kept=(*now.kept, keeping.what)))


def _result(context: Context, run: Run, name: str) -> tuple[Lane, tuple[Change, ...], tuple[str, ...]]:
    lane = run.lane(name)
    check_ended(run, lane.id)
    hunks = (offer.hunk for offer in context.store.hunks.offers(run.id) if lane.id in offer.lanes)
    secrets = dict.fromkeys(hunk.path for hunk in hunks if "secret" in hunk.flags)
    warnings = tuple(f"{shown_path(path)} holds something like a secret. Look before you share it." for path in secrets)
    if lane.elsewhere:
        warnings += (f"This lacks the work that is not in the lane's diff, in {', '.join(lane.elsewhere)}.",)
    if lane.conflicts:
        raise FanlaneError(
            f"Lane {lane.id} is in conflict with your newer work in {first_paths(lane.conflicts)}, and would undo it.",
            *ways_to_settle(run, lane),
        )
    if lane.reverts:
        warnings += (f"This lacks the lane's {counted(lane.reverts, 'hunk')} that would revert your uncommitted work.",)
    return lane, context.store.hunks.result(run.id, lane.id), warnings


def _message(run: Run, lane: Lane) -> str:
    task = run.facts.task.strip()
    subject = one_line(task.partition("\n")[0], 72)
    body = [] if subject == task else [task]
    return "\n\n".join([subject, *body, f"Made by {lane.spec.label} in a fanlane lane."])


def _free_patch(run: Run, chosen: Path | None) -> Path:
    names = (run.root.parent / f"{run.root.name}-box{number}.patch" for number in count(1))
    path = chosen or next(name for name in names if not os.path.lexists(name))
    if os.path.lexists(path):
        raise FanlaneError(
            f"{shown_path(str(path))} already exists, and an export replaces nothing. Choose a new name."
        )
    return path


def _write(path: Path, mode: int, content: Iterator[bytes]) -> None:
    try:
        with open(path, "xb", opener=partial(os.open, mode=mode)) as file:
            try:
                file.writelines(content)
                file.flush()
            except BaseException:
                path.unlink()
                raise
    except OSError as error:
        raise FanlaneError(
            f"{shown_path(str(path))} cannot be made ({error.strerror}). Choose another place."
        ) from None
