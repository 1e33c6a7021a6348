"""Keeps a lane as it was at the end of each earlier turn, and swaps its files for others so that a kill loses neither.

    LANE/turns/N/            the lane's `workspace`, `home`, `caches` and `given` as they were then
    LANE/turns/N/end.json    how that turn ended

A turn is saved only when something is about to change the lane, so a lane that has one turn costs nothing.
"""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fanlane.fs.copy import Copier
from fanlane.fs.errors import explained
from fanlane.fs.remove import remove_tree
from fanlane.fs.syscalls import sync_volume
from fanlane.model.lane import Lane, Swap, TurnEnd
from fanlane.store.codec import decode, encode
from fanlane.store.paths import LaneHome
from fanlane.store.store import Store
from fanlane.workspace.lane.layout import find_lane
from fanlane.workspace.lane.prepare import fork_lane
from fanlane.workspace.outside.caches import caches_of, lay_caches

INCOMING, DROPPED = "incoming", "dropped"
_END, _DRAFT = "end.json", "draft"
_PARTS = ("workspace", "home", "caches", "given")


def saved_end(home: LaneHome, turn: int) -> TurnEnd | None:
    with suppress(FileNotFoundError):
        end: TurnEnd = decode(TurnEnd, (home.turns / str(turn) / _END).read_text())
        return end
    return None


def free_number(home: LaneHome, lane: Lane) -> int:
    """The one under which to save the lane as it is now. A refresh may have used that of its turn already."""
    return lane.turn + 1 if saved_end(home, lane.at_turn) else lane.at_turn


def begin_saving(home: LaneHome, end: TurnEnd) -> LaneHome:
    """Returns the draft of a saved turn, which holds only how it ended."""
    remove_tree(home.turns / _DRAFT)
    (home.turns / _DRAFT).mkdir(parents=True)
    (home.turns / _DRAFT / _END).write_text(encode(TurnEnd, end))
    return replace(home, folder=home.turns / _DRAFT)


def copy_home(home: LaneHome, draft: LaneHome) -> None:
    """That is where an agent keeps its conversation. The files that this names go with it."""
    Copier().copy_folder(home.home, draft.home, ours=True)
    Copier().copy_folder(home.given, draft.given, ours=True)
    lay_caches(caches_of(home.home), caches_of(draft.home))


def save_turn(store: Store, run: str, lane: Lane) -> None:
    """For a lane whose next turn is about to start."""
    home, end = store.home.lane(run, lane.id), lane.previous
    if end is None or find_lane(home.workspace) is None:
        return
    if not saved_end(home, end.turn):
        with explained(f"Turn {end.turn} cannot be saved"):
            try:
                draft = begin_saving(home, end)
                fork_lane(home.workspace, draft.workspace)
                copy_home(home, draft)
                draft.folder.rename(home.turns / str(end.turn))
            finally:
                remove_tree(home.turns / _DRAFT)
    store.runs.update_lane(run, lane.id, saved_turns=_saved(home), previous=None)


def swap(store: Store, run: str, lane: str, wanted: Swap) -> None:
    """The caller holds the lane, and has made the draft. From the record on, any process can finish it."""
    home = store.home.lane(run, lane)
    with explained("The lane's files cannot be swapped"):
        remove_tree(home.turns / DROPPED)
        sync_volume(home.folder)
    store.runs.update_lane(run, lane, swap=wanted)
    finish_swap(store, run, lane, wanted)


def finish_swap(store: Store, run: str, lane: str, wanted: Swap) -> None:
    """Each step can be repeated. The lane must then be collected."""
    home = store.home.lane(run, lane)
    draft, incoming = home.turns / _DRAFT, home.turns / wanted.incoming
    with explained("The lane's files cannot be swapped"):
        if draft.exists():
            _move(home.folder, draft, _PARTS if wanted.end else ("workspace",))
            draft.rename(home.turns / wanted.outgoing)
        _move(incoming, home.folder, _PARTS)
        remove_tree(incoming)
        remove_tree(home.turns / DROPPED)
    with store.database.transaction():
        store.runs.change_lane(run, lane, lambda now: _swapped(now, wanted, _saved(home)))
        store.runs.update(run, evidence=None)
        if wanted.end:
            store.lane_records.put_told(run, lane, {})  # Its agent may have heard of them only in a later turn.


def _swapped(lane: Lane, done: Swap, saved: tuple[int, ...]) -> Lane:
    if done.end:
        lane = replace(lane.back_at(done.end), turn=max((lane.turn, *saved)))
    elif done.outgoing != DROPPED and int(done.outgoing) > lane.turn:
        lane = replace(lane, turn=int(done.outgoing), rewound_to=lane.at_turn)
    to_tell = lane.to_tell if done.to_tell is None else done.to_tell
    left = (*(each for each in lane.left_in_turns if each[0] in saved), *done.left)
    return replace(lane, left_in_turns=left, swap=None, check=None, saved_turns=saved, to_tell=to_tell)


def _move(source: Path, target: Path, names: tuple[str, ...]) -> None:
    for name in names:
        with suppress(FileNotFoundError):
            (source / name).rename(target / name)


def _saved(home: LaneHome) -> tuple[int, ...]:
    return tuple(sorted(int(each.name) for each in home.turns.iterdir() if each.name.isdecimal()))
