"""What the user has taken of a run, judged by the files: an editor's own undo tells the store nothing."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from fanlane.model.check import Check
from fanlane.model.files import Entry
from fanlane.model.hunk import FileHunk, Offer
from fanlane.model.run import MixCheck, Run
from fanlane.review.place import Placed, Placement, by_origin, origin
from fanlane.service.context import Context
from fanlane.service.review.working_copy import NO_BUFFERS, Buffers, WorkingCopy

type Kind = Literal["tested", "unfinished", "mixed"]
"""Nothing, or one lane as it was tested; part of a lane whose other hunks are still open; or anything else."""


@dataclass(frozen=True)
class TakenFile:
    """What has been accepted in one file of the snapshot."""

    contents: Mapping[str, Entry | None]
    hunks: Mapping[str, str]
    """Those that are in it. For one that went in as another text, that text."""
    partly: frozenset[str]
    """Those of `hunks` whose other lines are not in it."""
    undone: frozenset[str]
    """Those that were accepted and are not in it."""
    unsaved: tuple[str, ...]
    """Its path, if one of `hunks` is in its buffer and not on disk."""


@dataclass(frozen=True)
class Mix:
    kind: Kind
    hunks: str
    """A digest of what is taken."""
    files: str
    """A digest of the files that hold it, with the user's own edits."""

    def result(self, check: Check, decisions: int) -> MixCheck:
        return MixCheck(check, decisions, time.time(), self.hunks, self.files)

    def is_tested_by(self, result: MixCheck | None, run: Run) -> bool:
        """Even so, the user may have edited the files since."""
        return result is not None and (result.decisions, result.hunks) == (run.facts.decisions, self.hunks)


def _was_taken(offer: Offer) -> bool:
    return offer.accepted is not None


def taken_groups(offers: Iterable[Offer]) -> dict[str, list[Offer]]:
    """Every lane's hunks about each file in which one has been accepted."""
    return {key: group for key, group in by_origin(offers).items() if any(map(_was_taken, group))}


def paths_of(group: Sequence[Offer]) -> list[str]:
    hunks = (each.hunk for each in group if not (isinstance(each.hunk, FileHunk) and each.hunk.action == "bulk"))
    return sorted({path for hunk in hunks for path in (hunk.path, origin(hunk))})


def taken_file(context: Context, run: Run, group: Sequence[Offer], buffers: Buffers) -> TakenFile:
    blobs, paths = context.home.objects(run.id), paths_of(group)
    taken = {each.hunk.id for each in group if _was_taken(each) and each.lanes}

    def held(seen: WorkingCopy) -> list[Placed]:
        placed = Placement(group, seen.draft(blobs)).place(only=taken)
        return [each for each in placed if each.state == "accepted" or each.adjustment]

    def forms(placed: Iterable[Placed]) -> dict[str, str]:
        return {each.id: f"as {each.adjustment.text}" if each.adjustment else "" for each in placed}

    seen = WorkingCopy(run.root, buffers)
    now, in_buffers = held(seen), tuple(path for path in paths if path in seen.buffers)
    is_unsaved = in_buffers and forms(now).items() - forms(held(WorkingCopy(run.root, NO_BUFFERS))).items()
    # A hunk that no lane offers any more is not placed, so the store's word stands.
    withdrawn = {each.hunk.id: "" for each in group if _was_taken(each) and not each.lanes}
    return TakenFile(
        {path: seen.entry(path) for path in paths},
        forms(now) | withdrawn,
        frozenset(each.id for each in now if each.state != "accepted"),
        frozenset(taken - forms(now).keys()),
        in_buffers if is_unsaved else (),
    )


def mix_of(offers: Sequence[Offer], files: Sequence[TakenFile], unneeded: Mapping[str, set[str]]) -> Mix:
    hunks = {name: form for each in files for name, form in each.hunks.items()}
    contents = {path: entry and entry.oid for each in files if each.hunks for path, entry in each.contents.items()}
    decided = hunks.keys() - {name for each in files for name in each.partly}
    own, left = defaultdict(set), defaultdict(set)
    for offer in offers:
        for lane in () if "reverts-yours" in offer.hunk.flags else offer.lanes:
            own[lane].add(offer.hunk.id)
            if offer.hunk.id not in decided and not offer.is_rejected(lane):
                left[lane].add(offer.hunk.id)
    sources = [lane for lane in own if hunks.keys() <= own[lane]]
    kind: Kind = "mixed"
    is_one_lane = any(own[lane] - hunks.keys() in (set(), unneeded.get(lane)) for lane in sources)
    if not hunks or (is_one_lane and not any(hunks.values())):
        kind = "tested"
    elif sources and all(left[lane] for lane in sources):
        kind = "unfinished"
    return Mix(kind, _digest(hunks), _digest(contents))


def current_mix(context: Context, run: Run, buffers: Buffers) -> Mix:
    offers = context.store.hunks.offers(run.id)
    files = [taken_file(context, run, group, buffers) for group in taken_groups(offers).values()]
    return mix_of(offers, files, run.unneeded)


def _digest(values: Mapping[str, object]) -> str:
    return hashlib.sha256(ascii(sorted(values.items())).encode()).hexdigest()[:16]
