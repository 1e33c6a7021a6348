"""The refusal of an accept that has something in its way: both sides, and the ways forward."""

import os
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from fanlane.model.errors import FanlaneError, NextStep, again, instead
from fanlane.model.hunk import FileHunk
from fanlane.model.text import counted, printable_code, shown_path
from fanlane.review.place import Placed, Placement, origin
from fanlane.review.rivals import can_keep_both
from fanlane.service.review.choosing import Accepting, where
from fanlane.service.review.selecting import Selected

_LISTED, _WITH_SIDES, _WIDTH = 10, 3, 80


def refusal(asked: Accepting, selected: Selected, blocked: Sequence[Placed], others: Selected | None) -> FanlaneError:
    """`others` is what would go in without the conflicts."""
    count = "1 hunk cannot go in as it is" if len(blocked) == 1 else f"{len(blocked):,} hunks cannot go in as they are"
    rows = [f"Nothing was written: {count}."]
    for index, each in enumerate(blocked[:_LISTED]):
        rows.append(f"  {each.id}  {where(each)}: {each.reason}")
        rows += _sides(each, selected) if index < _WITH_SIDES else ()
    rows += [f"  and {len(blocked) - _LISTED:,} more"] * (len(blocked) > _LISTED)
    return FanlaneError("\n".join(rows), *_ways(asked, selected, blocked, others))


def _ways(
    asked: Accepting, selected: Selected, blocked: Sequence[Placed], others: Selected | None
) -> Iterator[NextStep]:
    yield again("Take the lane's side", theirs=True, shown=selected.fingerprint)
    open_ids = [each.id for each in blocked if each.state != "accepted"]
    if others and (others.wanted or others.taken_out.hunks):
        yield again("Keep mine", ours=True, shown=others.fingerprint)
        yield again("Take the other hunks", skip_conflicts=True, shown=others.fingerprint)
    elif open_ids:
        yield instead("Keep mine", "reject", run=selected.run, hunks=open_ids)
    if not asked.instead:
        yield from _take_files(asked, selected, blocked)
    if len(blocked) == 1 and blocked[0].has_lost:
        yield from keep_both(selected.run, blocked[0], _accepted_rivals(blocked[0], selected.placement))


def keep_both(run: str, placed: Placed, rivals: Sequence[Placed]) -> Iterator[NextStep]:
    if len(rivals) == 1 and can_keep_both(placed.offer, rivals[0].offer):
        yield instead("Keep both", "adjust", run=run, hunk=placed.id, both=True, rival=rivals[0].id)


def _accepted_rivals(placed: Placed, placement: Placement) -> list[Placed]:
    return [each for each in placement.place(only=placed.rivals) if each.state == "accepted"]


def _take_files(asked: Accepting, selected: Selected, blocked: Sequence[Placed]) -> Iterator[NextStep]:
    lost = [each for each in blocked if each.has_lost]
    lanes = {selected.lane} if selected.lane else {lane for each in lost for lane in each.offer.lanes}
    if not lost or len(lanes) != 1:
        return
    rivals = {name for each in lost for name in each.rivals}
    winners = (each.hunk for each in selected.placement.offers if each.hunk.id in rivals and each.accepted is not None)
    if any(isinstance(hunk, FileHunk) and hunk.is_batch for hunk in winners):
        return  # One file of it cannot be taken out.
    selection, (lane,), paths = asked.selection, lanes, list(dict.fromkeys(each.path for each in lost))
    what = shown_path(paths[0]) if len(paths) == 1 else counted(len(paths), "file")
    if selected.lane and not (selection.hunks or selection.agreed):
        is_one_file = len({each.path for each in selected.wanted}) == 1 and len(selection.files) == 1
        what = what if is_one_file else "these files" if selection.files else "every file"
        yield again(f"Take {what} from lane {lane} instead", instead=True)
    else:
        title = f"Take {what} from lane {lane} instead"
        yield instead(title, "accept", run=selected.run, lane=lane, files=paths, instead=True)


def _sides(placed: Placed, selected: Selected) -> list[str]:
    """Each side from the line in which they first differ. A file that is gone, or too much changed, has no lines."""
    if placed.offer.hunk.kind != "lines" or placed.left_out or not (placed.old_text or placed.new_text):
        return []
    if placed.state != "accepted" and selected.placement.review(origin(placed.offer.hunk)).document is None:
        return []
    yours, theirs = (text.removesuffix("\n").split("\n") if text else [] for text in (placed.old_text, placed.new_text))
    same = next((at for at, (one, other) in enumerate(zip_longest(yours, theirs)) if one != other), 0)
    yours, theirs = yours[same:], theirs[same:]
    shared = os.path.commonprefix([*yours[:1], *theirs[:1]])  # noqa: RUF071 (these are lines, not paths)
    # Far into a long line, the two would look alike.
    start = len(shared) - _WIDTH // 4 if yours and theirs and len(shared.lstrip()) > _WIDTH // 2 else 0
    start = start or len(shared) - len(shared.lstrip())
    other = "before:" if placed.state == "accepted" else "lane's:"
    return [f"    yours:  {_first(yours, start)}", f"    {other} {_first(theirs, start)}"]


def _first(lines: Sequence[str], start: int) -> str:
    if not lines:
        return "(no lines)"
    text = lines[0].removesuffix("\r")
    line = "…" * bool(text[:start].strip()) + printable_code(text[start : start + _WIDTH + 1]) or "(an empty line)"
    line = line if len(line) <= _WIDTH else line[: _WIDTH - 1] + "…"
    return line + f"  (and {counted(len(lines) - 1, 'more line')})" * (len(lines) > 1)
