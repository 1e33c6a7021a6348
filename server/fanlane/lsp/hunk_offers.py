"""A file's hunks by LSP's own means: diagnostics, hovers, lenses and code actions."""

from collections.abc import Iterator
from dataclasses import dataclass

from lsprotocol import types

from fanlane.lsp.client import SOURCE, Abilities, span
from fanlane.lsp.status_page import as_command
from fanlane.model.text import counted, one_line, printable
from fanlane.protocol import markdown, wire, words
from fanlane.protocol.actions import action

_HOVER_LINES = 200


@dataclass(frozen=True)
class FileUnderReview:
    run: str
    lane: str | None
    name: str
    hunks: list[wire.Hunk]
    lines: int
    exists: bool
    version: int | None

    def rows(self, hunk: wire.Hunk) -> range:
        """The lines that stand for a hunk. Added lines go by the line that will follow them, or else by the last."""
        first = max(0, min(hunk.start, self.lines - 1))
        return range(first, max(first + 1, min(hunk.end, self.lines)))

    def at(self, first: int, last: int) -> list[wire.Hunk]:
        """A hunk about the whole file is on every line, after those that are on the line itself."""
        near = [
            each
            for each in self.hunks
            if each.kind == "lines" and (rows := self.rows(each)).start <= last and first < rows.stop
        ]
        return near + [each for each in self.hunks if each.kind == "file"]


def _lines(text: str | None) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def diagnostics(file: FileUnderReview | None, can: Abilities) -> list[types.Diagnostic]:
    return [_diagnostic(file, hunk, can) for hunk in file.hunks] if file else []


def _diagnostic(file: FileUnderReview, hunk: wire.Hunk, can: Abilities) -> types.Diagnostic:
    old, new, rows = _lines(hunk.old_text), _lines(hunk.new_text if hunk.kind == "lines" else ""), file.rows(hunk)
    what = f"+{len(new)} -{len(old)} {one_line(' '.join(new[:5]), 80)}".rstrip() if hunk.kind == "lines" else ""
    severity = types.DiagnosticSeverity.Hint if can.plugin else types.DiagnosticSeverity.Information
    return types.Diagnostic(
        range=span(
            rows.start, rows.stop - 1, can.width(old[-1].removeprefix("\ufeff")) if old and hunk.end > hunk.start else 0
        ),
        severity=types.DiagnosticSeverity.Warning if hunk.state == "conflict" and not can.plugin else severity,
        source=SOURCE,
        code=hunk.id,
        message=words.joined(f"Hunk from {hunk.label}", what),
    )


def hover(file: FileUnderReview | None, line: int) -> str:
    hunks = [each for each in file.at(line, line) if each.kind == "lines" or line == 0] if file else []
    return "\n\n".join(part for hunk in hunks for part in _hover(hunk))


def _hover(hunk: wire.Hunk) -> Iterator[str]:
    yield f"**Hunk from {markdown.escaped(hunk.label)}**"
    lines = [sign + line for sign, text in (("-", hunk.old_text), ("+", hunk.new_text)) for line in _lines(text)]
    if lines:
        yield markdown.fenced(printable("\n".join(line[:2000] for line in lines[:_HOVER_LINES])), "diff")
    if len(lines) > _HOVER_LINES:
        yield f"And {counted(len(lines) - _HOVER_LINES, 'more line')}. The code action Show hunk has them all."


def lenses(file: FileUnderReview | None) -> list[types.CodeLens]:
    if file is None:
        return []
    return [
        types.CodeLens(range=span(file.rows(hunk).start), command=command)
        for hunk in file.hunks
        for command in _decisions(file, hunk)
    ]


def commands(file: FileUnderReview | None, place: types.Range) -> list[types.Command]:
    last = place.end.line - (place.end.character == 0 and place.end.line > place.start.line)
    hunks = file.at(place.start.line, last) if file else []
    if not (file and hunks):
        return []
    further = [
        action("diff", f"Show hunk from {words.lanes_named(each.lanes)}", "diff", run=file.run, hunk=each.id)
        for each in hunks
    ]
    for lane in [file.lane] if file.lane else dict.fromkeys(lane for hunk in hunks for lane in hunk.lanes):
        further += [
            action(
                verb,
                f"{verb.title()} all of lane {lane} in this file",
                verb,
                run=file.run,
                lane=lane,
                files=[file.name],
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
