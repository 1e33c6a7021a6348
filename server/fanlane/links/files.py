"""One version of a file, with its outline and the places of its hunks."""

import re
from bisect import bisect_left, bisect_right
from functools import cached_property

from fanlane.links.language import Language
from fanlane.links.outline import Outline, Scope
from fanlane.links.sources import Version

type Span = tuple[int, int]


class File:
    twin: "File"
    """The other version of it."""

    def __init__(self, version: Version, mover: str | None, language: Language | None, outline: Outline | None) -> None:
        self.path, self.mover, self.language = version.path or "", mover, language
        self.text = version.text or "" if outline else ""
        self.outline = outline or Outline()
        pieces = version.pieces if outline else ()
        lines = [0, *(found.end() for found in re.finditer("\n", self.text)), len(self.text)] if pieces else []
        self.hunks = [piece.hunk for piece in pieces]
        self.starts = [lines[min(piece.start, len(lines) - 1)] for piece in pieces]
        self.ends = [lines[min(piece.end, len(lines) - 1)] for piece in pieces]

    def hunk_at(self, place: int) -> str | None:
        index = bisect_right(self.starts, place) - 1
        return self.hunks[index] if index >= 0 and place < self.ends[index] else None

    def hunks_in(self, start: int, end: int) -> list[str]:
        """Also those that have no lines in this version."""
        return self.hunks[bisect_right(self.ends, start) : bisect_left(self.starts, end)]

    def across(self, place: int) -> Span:
        """Where a place is in the twin. Inside a hunk, that is all of the hunk's lines there."""
        index = bisect_right(self.starts, place) - 1
        if index >= 0 and place < self.ends[index]:
            return self.twin.starts[index], self.twin.ends[index]
        moved = place + (self.twin.ends[index] - self.ends[index] if index >= 0 else 0)
        return moved, moved + 1

    @cached_property
    def used(self) -> dict[str, list[int]]:
        """Where each name is used, in any way, in order."""
        places: dict[str, list[int]] = {}
        for use in self.outline.uses:
            places.setdefault(use.name, []).append(use.start)
        return {name: sorted(found) for name, found in places.items()}

    def mentions(self, name: str, scope: Scope) -> bool:
        places = self.used.get(name, ())
        return bisect_left(places, scope.start) < bisect_left(places, scope.end)

    def title(self, index: int) -> str:
        """That of the innermost function or class that holds a hunk, or else of the one in which it starts."""
        text = self.text[self.starts[index] : self.ends[index]]
        first = self.starts[index] + len(text) - len(text.lstrip())
        last = max(first, self.starts[index] + len(text.rstrip()) - 1)
        scopes = self.outline.scopes
        at = bisect_right(scopes, first, key=lambda scope: scope.start) - 1
        scope, holding = scopes[at] if at >= 0 else None, list[Scope]()
        while scope and scope.parent:
            if scope.name and first < scope.close:
                holding.append(scope)
            scope = scope.parent
        return next((each.title for each in holding if last < each.close), holding[-1].title if holding else "")

    @cached_property
    def emptied(self) -> "File":
        """A stand-in for the twin of a file that is on one side only."""
        return File(Version(self.path), None, self.language, Outline(self.outline.package))
