"""A file's hunks by LSP's own means: diagnostics, hovers, lenses and code actions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from operator import ne

from lsprotocol import types

from fanlane.lsp.client import SOURCE, Abilities, span
from fanlane.lsp.hunk_changes import MOST_HUNKS
from fanlane.lsp.status_page import as_command
from fanlane.model.run import Run
from fanlane.model.text import counted
from fanlane.protocol import wire
from fanlane.review.lines import split
from fanlane.service.confirming import stage
from fanlane.views import display, markdown, words
from fanlane.views.actions import action
from fanlane.views.hunks import ShownHunk

_HOVER_LINES, _HOVERED_HUNKS = 200, 50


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

    def rows(self, hunk: wire.Hunk | ShownHunk) -> range:
        """The lines that stand for a hunk. Added lines go by the line that will follow them, or else by the last."""
        first = max(0, min(hunk.start, self.lines - 1))
        return range(first, max(first + 1, min(hunk.end, self.lines)))

    def at(self, first: int, last: int) -> list[wire.Hunk]:
        """A hunk about the whole file is on every line, after those that are on the line itself."""
        near = [
            each.view()
            for each in self.shown
            if each.look.kind == "lines" and (rows := self.rows(each)).start <= last and first < rows.stop
        ]
        return near + [each.view() for each in self.shown if each.look.kind == "file"]


def diagnostics(file: FileUnderReview | None, can: Abilities) -> list[types.Diagnostic]:
    if file is None:
        return []
    found = [_diagnostic(file, hunk, can) for hunk in file.hunks[:MOST_HUNKS]]
    for hunk in file.hunks[MOST_HUNKS : MOST_HUNKS + 1]:
        severity = types.DiagnosticSeverity.Hint if can.plugin else types.DiagnosticSeverity.Information
        place = span(file.rows(hunk).start)
        found.append(types.Diagnostic(range=place, severity=severity, source=SOURCE, message=file.unmarked()))
    return found


def _diagnostic(file: FileUnderReview, hunk: wire.Hunk, can: Abilities) -> types.Diagnostic:
    rows, what, last = file.rows(hunk), [], ""
    if hunk.kind == "lines":
        size = f"+{display.line_count(hunk.new_text)} -{display.line_count(hunk.old_text)}"
        what = [f"{size} {display.sample('', hunk.new_text).removeprefix('+ ')}".rstrip(), *display.remarks(hunk)]
        last = hunk.old_text.removesuffix("\n").removesuffix("\r").rpartition("\n")[2].removeprefix("\ufeff")
    severity = types.DiagnosticSeverity.Hint if can.plugin else types.DiagnosticSeverity.Information
    return types.Diagnostic(
        range=span(rows.start, rows.stop - 1, can.width(last) if hunk.end > hunk.start else 0),
        severity=types.DiagnosticSeverity.Warning if hunk.state == "conflict" and not can.plugin else severity,
        source=SOURCE,
        code=hunk.id,
        message=words.joined(f"Hunk from {hunk.label}", *what),
    )


def hover(file: FileUnderReview | None, line: int) -> str:
    hunks = [each for each in file.at(line, line) if each.kind == "lines" or line == 0] if file else []
    parts = [part for hunk in hunks[:_HOVERED_HUNKS] for part in _hover(hunk)]
    if more := len(hunks[_HOVERED_HUNKS:]):
        parts.append(f"… and {counted(more, 'more hunk')} on this line.")
    return "\n\n".join(parts)


def _hover(hunk: wire.Hunk) -> Iterator[str]:
    yield f"**Hunk from {markdown.escaped(hunk.label)}**"
    lines, is_cut = [], False
    for sign, shown in zip("-+", display.sides(hunk, _HOVER_LINES), strict=True):
        lines += [sign + line for line in shown.lines] + [f"\\ {shown.mark}"] * bool(shown.more)
        is_cut = is_cut or bool(shown.more)
    if lines:
        yield markdown.fenced("\n".join(lines), "diff")
    yield from (f"{markdown.escaped(remark)}." for remark in display.remarks(hunk))
    if is_cut:
        yield "The code action Show hunk has all of it."


def lenses(file: FileUnderReview | None) -> list[types.CodeLens]:
    if file is None:
        return []
    found = [
        types.CodeLens(range=span(file.rows(hunk).start), command=command)
        for hunk in file.hunks[:MOST_HUNKS]
        for command in _decisions(file, hunk)
    ]
    for hunk in file.hunks[MOST_HUNKS : MOST_HUNKS + 1]:
        words_only = types.Command(title=file.unmarked(), command="")
        found.append(types.CodeLens(range=span(file.rows(hunk).start), command=words_only))
    return found


def commands(file: FileUnderReview | None, place: types.Range, runs: Mapping[str, Run]) -> list[types.Command]:
    last = place.end.line - (place.end.character == 0 and place.end.line > place.start.line)
    hunks = file.at(place.start.line, last)[:MOST_HUNKS] if file else []
    if not (file and hunks and (run := runs.get(file.run))):
        return []
    further = [
        action("diff", f"Show hunk from {words.lanes_named(each.lanes)}", "diff", run=file.run, hunk=each.id)
        for each in hunks
    ]
    lanes = [file.lane] if file.lane else {lane for hunk in hunks for lane in hunk.lanes}
    for lane in (each.id for each in run.lanes if each.id in lanes):
        further += [
            action(
                verb,
                f"{verb.title()} all of lane {lane} in this file",
                verb,
                run=file.run,
                lane=lane,
                files=[file.name],
                offered_for=stage(run, lane, with_work=True),
            )
            for verb in ("accept", "reject")
        ]
    return [*(command for hunk in hunks for command in _decisions(file, hunk)), *map(as_command, further)]


def _decisions(file: FileUnderReview, hunk: wire.Hunk) -> list[types.Command]:
    """They hold ids and no edit, so the hunk is placed anew when one is run."""
    ids, title = {"run": file.run, "hunks": [hunk.id]}, f"Accept hunk from {hunk.label}"
    consents = {"theirs": hunk.state == "conflict", "allow_secrets": "secret" in hunk.flags}
    given = {name: True for name, needed in consents.items() if needed}
    accept = wire.Action(id="accept", title=title, command="fanlane.accept", arguments=ids | given, confirm=bool(given))
    reject = wire.Action(
        id="reject", title=f"Reject hunk from {words.lanes_named(hunk.lanes)}", command="fanlane.reject", arguments=ids
    )
    return [as_command(accept), as_command(reject)]
