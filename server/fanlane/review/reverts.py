"""Parts a lane's changes into its own, and those that return the user's uncommitted work to what git has.

The user has edited `a.py` and not committed it. A lane runs `git checkout a.py`, and edits `b.py`. Only the second
change is its own. `reverted_lines` parts the two within one file.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from fanlane.model.files import Blobs, Change, Entry, Mode
from fanlane.model.hunk import Committed
from fanlane.review.lines import TEXT_LIMIT, Edit, apply, is_text, line_ending, split, with_ending
from fanlane.review.renames import find_renames
from fanlane.review.reverted_lines import Parting, Reset, part_lines, size

_ENCRYPTED = (b"\0GITCRYPT\0", b"U2FsdGVk")
"""How the files of git-crypt and of transcrypt begin, whichever commit they were checked out of."""


@dataclass(frozen=True, slots=True)
class RevertedLines:
    path: str
    base: Entry
    edit: Edit
    is_mixed: bool


@dataclass
class Parted:
    """Everything in it starts from the snapshot."""

    own: list[Change] = field(default_factory=list)
    own_edits: dict[str, Sequence[Edit]] = field(default_factory=dict)
    """For the files that are in `lines` too, edits that leave room for those."""
    reverts: list[Change] = field(default_factory=list)
    renames: list[tuple[Change, Change]] = field(default_factory=list)
    """Of files that the user had renamed. What else the lane did to them is under the user's name."""
    lines: list[RevertedLines] = field(default_factory=list)
    mixed: list[Change] = field(default_factory=list)
    """Whole files in which a revert and the lane's own work cannot be parted."""
    stored: list[str] = field(default_factory=list)
    """Files that the lane only checked out again, without the filter that makes them readable."""


def separate(changes: Sequence[Change], committed: Mapping[str, Committed], blobs: Blobs) -> Parted:
    parted, edited = Parted(), list[tuple[Change, Committed]]()
    for change in changes:
        known = committed.get(change.path)
        if known is None:
            parted.own.append(change)
        elif change.old and change.new and Mode.SYMLINK not in (change.old.mode, change.new.mode):
            edited.append((change, known))
        else:
            (parted.reverts if change.new in known.versions else parted.own).append(change)
    resets = sum(known.was_reset or change.new in known.versions for change, known in edited)
    edited += _follow_renames(parted, committed, blobs, resets)
    is_likely = any(change.new and change.new in known.versions for change, known in edited)
    for change, known in edited:
        _part_file(parted, change, known, "known" if known.was_reset else "likely" if is_likely else None, blobs)
    _hold_obstructed(parted)
    return parted


def _follow_renames(
    parted: Parted, committed: Mapping[str, Committed], blobs: Blobs, resets: int
) -> Iterator[tuple[Change, Committed]]:
    """Half of a rename is no revert: the lane may have moved an untracked file. Yields what is left to part.

    `resets` counts the edited files that it returned to what git has.
    """
    if not parted.reverts:
        return
    held, own = ({each for each in group if not (each.old and each.new)} for group in (parted.reverts, parted.own))
    back = {each for each in own if each.new and each.path in committed}
    taken = set[Change]()
    for gone, new in find_renames(_in_order(held | back), blobs):
        assert gone.old and new.new
        taken |= {gone, new}
        parted.renames.append((gone, Change(new.path, None, gone.old)))
        if gone.old != new.new:
            yield Change(gone.path, gone.old, new.new), replace(committed[new.path], was_reset=True)
    pairs = find_renames(_in_order((held | own) - taken), blobs) if own else []
    moved = {each for pair in pairs if not own.isdisjoint(pair) for each in pair} & held
    # A lane that mostly reverted has wiped these too, and then written look-alikes, such as an empty `__init__.py`.
    if len(held - taken - moved) + len(parted.renames) + resets >= len(moved):
        moved = set()
    parted.own = [each for each in (*parted.own, *_in_order(moved)) if each not in taken]
    parted.reverts = [each for each in parted.reverts if each not in taken and each not in moved]


def _in_order(changes: set[Change]) -> list[Change]:
    return sorted(changes, key=lambda each: each.path)


def _part_file(parted: Parted, change: Change, known: Committed, reset: Reset, blobs: Blobs) -> None:
    path, old, new = change.path, change.old, change.new
    assert old and new
    versions = [each for each in known.versions if each and each.mode != Mode.SYMLINK]
    if new.mode != old.mode and any(each.mode == new.mode for each in versions):
        parted.reverts.append(Change(path, old, replace(old, mode=new.mode)))
        new = replace(new, mode=old.mode)
    content, untouched = Change(path, old, replace(new, mode=old.mode)), replace(old, mode=new.mode)
    versions = [each for each in versions if each.oid != old.oid and new.oid != old.oid]
    is_restored = any(each.oid == new.oid for each in versions)
    if known.is_filtered and (is_restored or (_is_encrypted(new, blobs) and not _is_encrypted(old, blobs))):
        parted.stored.append(path)
        new = untouched
    elif versions and (found := _by_lines(old, new, versions, known, reset, blobs)):
        text, parting = found
        if parting.reverts or parting.mixed:
            parted.lines += (RevertedLines(path, old, edit, is_mixed=False) for edit in parting.reverts)
            parted.lines += (RevertedLines(path, old, edit, is_mixed=True) for edit in parting.mixed)
            parted.own_edits[path] = parting.own
            merged = b"".join(apply(split(text), parting.own))
            new = Entry(new.mode, blobs.put(merged), len(merged))
    elif is_restored or (versions and known.was_reset):
        (parted.reverts if is_restored else parted.mixed).append(content)
        new = untouched
    if new != old:
        parted.own.append(Change(path, old, new))


def _is_encrypted(entry: Entry, blobs: Blobs) -> bool:
    return next(blobs.chunks(entry.oid), b"").startswith(_ENCRYPTED)


def _by_lines(
    old: Entry, new: Entry, versions: Sequence[Entry], known: Committed, reset: Reset, blobs: Blobs
) -> tuple[bytes, Parting] | None:
    """The snapshot's text, and the parting that leaves least to the lane. `None` if the file is one decision."""
    if max(each.size for each in (old, new, *versions)) > TEXT_LIMIT:
        return None
    yours, theirs, earlier = blobs.read(old.oid), blobs.read(new.oid), [known.contents[each.oid] for each in versions]
    if not all(map(is_text, (yours, theirs, *earlier))) or {line_ending(yours), line_ending(theirs)} == {"lf", "crlf"}:
        return None
    if line_ending(yours) == "crlf":
        earlier = [each if each == theirs else with_ending(each, "crlf") for each in earlier]
    partings = (part_lines(split(each), split(yours), split(theirs), reset) for each in earlier)
    return yours, min(partings, key=lambda each: (size(each.own) + size(each.mixed), len(each.mixed)))


def _hold_obstructed(parted: Parted) -> None:
    """A new file cannot go in where a file of the user's stays as its folder, or inside it."""
    staying = {each.path for each in (*parted.reverts, *(gone for gone, _ in parted.renames)) if each.new is None}
    if not staying:
        return
    folders = {folder for path in staying for folder in _folders(path)}
    blocked = {each for each in parted.own if each.path in folders or not staying.isdisjoint(_folders(each.path))}
    parted.mixed += _in_order(blocked)
    parted.own = [each for each in parted.own if each not in blocked]


def _folders(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path
