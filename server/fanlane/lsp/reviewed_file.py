"""One file's open hunks, as they lie in one version of its text."""

from dataclasses import dataclass, field
from functools import cached_property
from operator import ne

from fanlane.lsp.hunk_changes import MOST_HUNKS
from fanlane.model.text import counted
from fanlane.protocol import wire
from fanlane.review.lines import split
from fanlane.views.hunks import ShownHunk


@dataclass(frozen=True)
class FileUnderReview:
    run: str
    lane: str | None
    name: str
    uri: str
    shown: list[ShownHunk]
    exists: bool
    version: int | None
    content: bytes = field(compare=False)

    @cached_property
    def hunks(self) -> list[wire.Hunk]:
        return [each.view() for each in self.shown]

    @cached_property
    def lines(self) -> int:
        return self.content.count(b"\n") + (not self.content.endswith(b"\n"))

    def is_retyped(self, before: "FileUnderReview") -> bool:
        """Whether it differs within one line and no more, so that an editor's marks are still where they were put."""
        if (self.lines, self.exists) != (before.lines, before.exists):
            return False
        return bool(sum(map(ne, split(self.content), split(before.content))) == 1)

    def unmarked(self) -> str:
        """What to say on the line where diagnostics and lenses stop."""
        more = counted(len(self.shown) - MOST_HUNKS, "more hunk")
        return f"From here on, {more} will be marked as those above are decided. Hover and code actions reach them now."

    def rows(self, hunk: ShownHunk) -> range:
        """The lines that stand for a hunk. Added lines go by the line that will follow them, or else by the last."""
        first = max(0, min(hunk.start, self.lines - 1))
        return range(first, max(first + 1, min(hunk.end, self.lines)))

    def at(self, first: int, last: int) -> list[ShownHunk]:
        """A hunk about the whole file is on every line, after those that are on the line itself."""
        near = [
            each
            for each in self.shown
            if each.look.kind == "lines" and (rows := self.rows(each)).start <= last and first < rows.stop
        ]
        return near + [each for each in self.shown if each.look.kind == "file"]
