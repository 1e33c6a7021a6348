"""Gives a lane that has stayed behind new files: its run's snapshot, with its own work merged in."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from fanlane.agents.transcript import Transcript
from fanlane.fs.errors import explained
from fanlane.fs.remove import remove_tree
from fanlane.model.agent import Notice
from fanlane.model.hunk import Offer
from fanlane.model.lane import Lane, Swap
from fanlane.model.run import Run
from fanlane.model.snapshot import Setup
from fanlane.model.text import shown_path
from fanlane.review.carried import changes_of
from fanlane.review.merge import Merged
from fanlane.review.merge_lines import END, MIDDLE, OLD, START
from fanlane.runner.own_work import lane_snapshot, merged_onto, with_taken
from fanlane.runner.rebasing import own_work
from fanlane.runner.results import collect_lane
from fanlane.runner.saved_turns import DROPPED, INCOMING, begin_saving, copy_home, free_number, swap
from fanlane.store.store import Store
from fanlane.workspace.diff.git_work import NOT_OFFERED
from fanlane.workspace.diff.project_diff import differing
from fanlane.workspace.lane.moving import move_lane
from fanlane.workspace.snapshot.store import SnapshotFiles

_MOVED = "The user has changed the project since your last turn, and your files have been moved onto it as it is now."
_MOST_NAMED = 40


@dataclass(frozen=True)
class Moved:
    saved_as: int | None
    """The turn to which a rewind brings back its earlier files."""
    left: tuple[str, ...]
    """Where it has work that only those files hold."""


def has_to_move(store: Store, run: Run, lane: Lane) -> bool:
    is_behind = lane_snapshot(store, run, lane.id).id != run.facts.snapshot.id
    return is_behind or bool(lane.footprint and lane.conflicts and _rejected_conflicts(store, run, lane))


def _rejected_conflicts(store: Store, run: Run, lane: Lane) -> list[Offer]:
    """The user has settled these, so the lane gets their side."""
    own = (each for each in store.hunks.offers(run.id) if lane.id in each.lanes and each.hunk.is_unmerged)
    return [each for each in own if each.is_rejected(lane.id)]


def move_files(store: Store, run: Run, lane: Lane, setup: Setup | None) -> Moved:
    """The caller holds the lane."""
    home, blobs, snapshot = store.home.lane(run.id, lane.id), store.home.objects(run.id), run.facts.snapshot
    before = lane_snapshot(store, run, lane.id)
    if lane.id not in store.hunks.lanes_with_results(run.id):
        collect_lane(store, run, lane.id)
    rejected = changes_of(_rejected_conflicts(store, run, lane), SnapshotFiles(snapshot), blobs)
    merged = merged_onto(
        snapshot, run, with_taken(run, own_work(store, run, lane.id), rejected, snapshot, blobs), blobs
    )
    number, left = free_number(home, lane), [each for each in lane.elsewhere or () if not each.startswith(NOT_OFFERED)]
    # A second refresh of one turn has no new files to keep, unless some of its work cannot come along.
    is_saved = number == lane.at_turn or bool(left)
    with explained("The lane's files cannot be moved"):
        remove_tree(home.turns / INCOMING)
        draft, folder = begin_saving(home, replace(lane.turn_end, turn=number)), home.turns / INCOMING / "workspace"
        if is_saved:
            copy_home(home, draft)

        move_lane(
            before,
            home.workspace,
            snapshot,
            folder,
            merged.files,
            blobs,
            setup,
            unsettled=merged.whole,
            is_marked=bool(merged.marked),
        )
    news = "\n\n".join(_news(merged, differing(before, snapshot)))
    to_tell = (*(each for each in lane.to_tell if not each.startswith(_MOVED)), news)
    with store.database.transaction():  # The project may be back at a snapshot on which the lane lay once before.
        work = own_work(store, run, lane.id)
        taken = {name: files for name, files in work.taken.items() if name != snapshot.id}
        store.own_work.put(run.id, lane.id, replace(work, taken=taken))
    outgoing = str(number) if is_saved else DROPPED
    swap(store, run.id, lane.id, Swap(INCOMING, outgoing, to_tell=to_tell, left=tuple((number, it) for it in left)))
    offered = {each.path for each in collect_lane(store, run, lane.id)}
    with suppress(OSError), Transcript(home.transcript) as transcript:
        transcript.tell(Notice("You refreshed it onto the project as it was then."))
    left += (shown_path(each.path) for each in merged.changes if each.path not in offered)
    return Moved(number if is_saved else None, tuple(left))


def _news(merged: Merged, changed: list[str]) -> Iterator[str]:
    yield (
        f"{_MOVED} Your work is in the working tree, uncommitted, and what they accepted of it is part of the project. "
        "Read a file again before you edit it." + (f" These have changed:\n{_lines(changed)}" if changed else "")
    )
    if merged.marked:
        start, old, middle, end = (each.decode() for each in (START, OLD, MIDDLE, END))
        yield (
            f"These files have conflicts. Each has your lines after `{start}`, the earlier ones after `{old}`, and the "
            f"user's from `{middle}` to `{end}`. Resolve them first, keeping what both sides meant, and remove the "
            f"markers:\n{_lines(list(merged.marked))}"
        )
    if merged.whole:
        named = [f"{path}: {why}" for path, why in merged.whole.items()]
        yield f"These could not be merged, and are as you had them. Decide what each should be:\n{_lines(named)}"


def _lines(names: list[str]) -> str:
    more = [f"and {len(names) - _MOST_NAMED:,} more"] if names[_MOST_NAMED:] else []
    return "\n".join(f"- {shown_path(name)}" for name in (*names[:_MOST_NAMED], *more))
