"""The files that one lane's hunks are about."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from fanlane.links.languages import language_of
from fanlane.model.files import Entry, Mode
from fanlane.model.hunk import FileHunk, Hunk, LinesHunk

LARGEST_FILE = 1 << 20
LARGEST_LANE = 6 << 20
"""Of a lane that changes more source than this, the smallest files are read."""
_LARGEST_BATCH = 50
"""Of a hunk with more files, such as a vendored library, only the paths count."""


class Piece(NamedTuple):
    """One hunk's lines in one version of a file. They count from 0, and `end` is excluded."""

    hunk: str
    start: int
    end: int


@dataclass(frozen=True)
class Version:
    path: str | None
    """`None` if the file is not there."""
    text: str | None = None
    """`None` if it is not to be parsed."""
    pieces: tuple[Piece, ...] = ()
    """In order. Both versions of a file have the same hunks."""


@dataclass(frozen=True)
class Source:
    old: Version
    new: Version
    mover: str | None = None
    """The hunk that creates, deletes or renames it."""


type Read = Callable[[Entry], bytes | None]


def sources(hunks: Iterable[Hunk], read: Read, withdrawn: Iterable[LinesHunk] = ()) -> list[Source]:
    """`withdrawn` are hunks that the user accepted from the lane's earlier turns, and that it no longer proposes."""
    lines, renames, whole = defaultdict[str, list[LinesHunk]](list), dict[str, FileHunk](), list[FileHunk]()
    for hunk in hunks:
        if "reverts-yours" in hunk.flags:
            continue
        if isinstance(hunk, LinesHunk):
            lines[hunk.path].append(hunk)
        elif hunk.action == "rename":
            renames[hunk.changes[0].path] = hunk
        elif hunk.action not in ("mode", "convert"):
            whole.append(hunk)
    changes = [(hunk, change) for hunk in whole for change in hunk.changes if change.path not in lines]
    bases = {path: hunk.changes[0].old for path, hunk in renames.items()}
    bases |= {path: group[0].base for path, group in lines.items()}
    entries = [(path, entry) for path, entry in bases.items()]
    entries += [(each.path, each.new or each.old) for hunk, each in changes if len(hunk.changes) <= _LARGEST_BATCH]
    chosen = _within_limits(entries)

    def text(path: str, entry: Entry | None) -> str | None:
        if path not in chosen or entry is None:
            return "" if path in chosen else None
        content = read(entry) if entry.size <= LARGEST_FILE else None
        return None if content is None or b"\0" in content else content.decode(errors="replace")

    found = dict[str, Source]()
    taken = {(hunk.path, hunk.start, hunk.end): hunk.text for hunk in withdrawn}
    for hunk, change in changes:
        old, new = (_whole(hunk.id, change.path, each, text(change.path, each)) for each in (change.old, change.new))
        found[change.path] = Source(old, new, None if change.old and change.new else hunk.id)
    for path, base in bases.items():
        source = found.get(path) or _edited(path, text(path, base), lines.get(path, ()), taken)
        if rename := renames.get(path):
            source = Source(source.old, replace(source.new, path=rename.path), rename.id)
        found[path] = source
    return list(found.values())


def _within_limits(entries: Iterable[tuple[str, Entry | None]]) -> set[str]:
    sizes = [(each.size, path) for path, each in entries if each and each.mode != Mode.SYMLINK and language_of(path)]
    chosen, total = set(), 0
    for size, path in sorted(sizes):
        if size > LARGEST_FILE or (total := total + size) > LARGEST_LANE:
            break
        chosen.add(path)
    return chosen


def _whole(hunk: str, path: str, entry: Entry | None, text: str | None) -> Version:
    return Version(path if entry else None, text, (Piece(hunk, 0, len(_split(text or ""))),))


def _split(text: str) -> list[str]:
    *whole, rest = text.split("\n")
    return [line + "\n" for line in whole] + ([rest] if rest else [])


def _edited(path: str, base: str | None, hunks: Sequence[LinesHunk], taken: dict[tuple[str, int, int], str]) -> Source:
    if base is None or len(base) + sum(len(hunk.text) for hunk in hunks) > 2 * LARGEST_FILE:
        return Source(Version(path), Version(path))
    lines, done = _split(base), 0
    texts, pieces = (list[str](), list[str]()), (list[Piece](), list[Piece]())
    for hunk in sorted(hunks, key=lambda each: (each.start, each.end)):
        old, new = lines[hunk.start : hunk.end], _split(hunk.text)
        if old == new:  # It takes back an accepted hunk, and so starts from that one's lines.
            old = _split(taken.get((path, hunk.start, hunk.end), hunk.text))
        for text, placed, own in zip(texts, pieces, (old, new), strict=True):
            text += lines[done : hunk.start]
            placed.append(Piece(hunk.id, len(text), len(text) + len(own)))
            text += own
        done = max(done, hunk.end)
    before, after = (
        Version(path, "".join([*text, *lines[done:]]), tuple(placed))
        for text, placed in zip(texts, pieces, strict=True)
    )
    return Source(before, after)
