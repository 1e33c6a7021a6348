"""The hunks that are never left out of a lane: its tests, its words, and its lists of dependencies."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from fanlane.compare import inline
from fanlane.compare.lines import is_code, text_of
from fanlane.compare.parts import Parts
from fanlane.compare.roles import role
from fanlane.ecosystems.table import ECOSYSTEMS
from fanlane.model.files import Blobs
from fanlane.model.hunk import FileHunk, Hunk, LinesHunk
from fanlane.model.unneeded import Finding

TEST = Finding("kept", "it is part of the tests")
WORDS = Finding("kept", "it is documentation, comments or blank lines")
DEPENDENCIES = Finding("kept", "it lists dependencies, which a trial does not install again")
GOES_BACK = Finding("kept", "it takes back or revises what you accepted")

_PROSE = re.compile(
    r"\.(?:md|rst|adoc)$|(?:^|/)(?:README|CHANGE(?:S|LOG)|HISTORY|NEWS|AUTHORS|LICEN[CS]E|NOTICE)(?:\.txt)?$"
)


def kept_hunks(hunks: Sequence[Hunk], parts: Parts, blobs: Blobs) -> dict[str, Finding]:
    """`hunks` are all those of the lane that `parts` divides."""
    of_tests, kept = {change.path for change in (*parts.tests, *parts.config)}, {}
    with_tests, in_files = set(parts.inline), defaultdict(list)
    for hunk in hunks:
        paths = [change.path for change in hunk.changes] if isinstance(hunk, FileHunk) else [hunk.path]
        if any(path in of_tests or role(path) != "code" for path in paths):
            kept[hunk.id] = TEST
        elif any(each.lists_dependencies(path.rpartition("/")[2]) for path in paths for each in ECOSYSTEMS):
            kept[hunk.id] = DEPENDENCIES
        elif all(map(_PROSE.search, paths)):
            kept[hunk.id] = WORDS
        elif isinstance(hunk, LinesHunk):
            in_files[hunk.path].append(hunk)
        elif not with_tests.isdisjoint(paths):
            kept[hunk.id] = TEST
    for edits in in_files.values():
        kept.update(_within_code(sorted(edits, key=lambda hunk: (hunk.start, hunk.end)), blobs))
    return kept


class _Line(NamedTuple):
    is_test: bool
    is_code: bool


def _within_code(hunks: Sequence[LinesHunk], blobs: Blobs) -> Iterator[tuple[str, Finding]]:
    """Of one source file's hunks, those that touch a test inside it, or that touch no code."""
    if not (text := text_of(hunks[0].base, blobs)) and hunks[0].base.size:
        return
    old, new, spans, position = _split(text), list[str](), [], 0
    for hunk in hunks:
        new += old[position : hunk.start]
        start, position = len(new), hunk.end
        new += _split(hunk.text)
        spans.append(slice(start, len(new)))
    before, after = (list(_classified(hunks[0].path, lines)) for lines in (old, new + old[position:]))
    for hunk, span in zip(hunks, spans, strict=True):
        touched = before[hunk.start : hunk.end] + after[span]
        if any(line.is_test for line in touched):
            yield hunk.id, TEST
        elif not any(line.is_code for line in touched):
            yield hunk.id, WORDS


def _split(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _classified(path: str, lines: Sequence[str]) -> Iterable[_Line]:
    text, found = "".join(lines), [_Line(False, is_code(line)) for line in lines]
    for region in inline.regions(path, text).values():
        first, last = (text.count("\n", 0, offset) for offset in (region.start, region.end - 1))
        found[first : last + 1] = [_Line(bool(region.tested), False)] * (last + 1 - first)
    return found
