"""All that a plugin needs to draw one hunk. It is worked out on demand, and kept while the hunk only moves."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from fanlane.model.hunk import FileHunk, Hunk
from fanlane.protocol import wire
from fanlane.review import marks
from fanlane.views import display
from fanlane.views.samples import sample


class Rival(NamedTuple):
    id: str
    lanes: tuple[str, ...]


class Standing(NamedTuple):
    """How a hunk stands among the others."""

    number: int = 0
    hidden_alternatives: int = 0
    fits_with: tuple[Rival, ...] = ()
    """The rivals that it can be kept together with, of those that the user sees or has accepted."""


@dataclass(frozen=True)
class Drawing:
    look: wire.Hunk
    """Its position may be an earlier one."""
    hunk: Hunk
    standing: Standing
    links: list[wire.Link]

    @cached_property
    def sample(self) -> str:
        return sample(*self._texts, self._changes) if self.look.kind == "lines" else ""

    @cached_property
    def inline(self) -> wire.InlineHunk:
        look, hunk = self.look, self.hunk
        drawn: dict[str, Any]
        if isinstance(hunk, FileHunk):
            shown_as = display.shown_as("" if hunk.is_batch else hunk.path, hunk.is_text)
            drawn = {"added": [], "remarks": [], "file_action": hunk.action, "shown_as": shown_as}
        else:
            drawn = {**self._lines(), "shown_as": display.shown_as(hunk.path, True)}
        return wire.InlineHunk(
            **{name: getattr(look, name) for name in wire.HunkHeading.model_fields},
            **drawn,
            sample=self.sample,
            number=self.standing.number,
            links=self.links,
            hidden_alternatives=self.standing.hidden_alternatives,
            can_keep_both=bool(self.standing.fits_with),
        )

    @cached_property
    def _texts(self) -> tuple[str, str]:
        return display.plain(self.look.old_text, self.look.new_text or "", crlf=self.look.crlf)

    @cached_property
    def _changes(self) -> list[marks.WordChange]:
        return marks.word_changes(*self._texts)

    def _lines(self) -> dict[str, Any]:
        look, (old, new) = self.look, self._texts
        added, remarks = display.whole_lines(new), list(display.remarks(look))
        if not self._changes:
            return {"added": added, "remarks": remarks}
        removed_marks, added_marks = marks.marks(old, new, self._changes)
        shown = "\n".join(display.whole_lines(old)), "\n".join(added)
        is_verbatim = shown == (old.removesuffix("\n"), new.removesuffix("\n"))
        if not is_verbatim:
            added_marks = marks.marks(*shown, marks.word_changes(*shown))[1]
        # In some conflicts the old text is the snapshot's, and an editor counts no column for a byte order mark.
        are_users_lines = not look.left_out and look.end - look.start == display.line_count(old) and old[0] != "\ufeff"
        edits = marks.line_edits(old, new) if are_users_lines and is_verbatim and not remarks else []
        return {
            "added": added,
            "remarks": remarks,
            "removed_marks": _marks(removed_marks if are_users_lines else ()),
            "added_marks": _marks(added_marks),
            "in_line": [wire.WordEdit(**span._asdict(), text=text) for span, text in edits],
        }


def _marks(spans: Iterable[marks.Span]) -> list[wire.Mark]:
    return [wire.Mark(**span._asdict()) for span in spans]
