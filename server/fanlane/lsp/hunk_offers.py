"""A file's hunks by LSP's own means: diagnostics, hovers, lenses and code actions."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from lsprotocol import types

from fanlane.lsp.client import SOURCE, Abilities, span
from fanlane.lsp.hunk_changes import MOST_HUNKS
from fanlane.lsp.review_state import ReviewState
from fanlane.lsp.reviewed_file import FileUnderReview
from fanlane.lsp.status_page import as_command
from fanlane.model.run import Run
from fanlane.model.text import counted, one_line
from fanlane.protocol import wire
from fanlane.service.confirming import stage
from fanlane.views import display, hunk_actions, markdown, words
from fanlane.views.actions import action
from fanlane.views.hunks import ShownHunk, link_text

_HOVER_LINES, _HOVERED_HUNKS = 5000, 50


def diagnostics(file: FileUnderReview | None, can: Abilities) -> list[types.Diagnostic]:
    if file is None:
        return []
    found = [_diagnostic(file, hunk, can) for hunk in file.shown[:MOST_HUNKS]]
    for hunk in file.shown[MOST_HUNKS : MOST_HUNKS + 1]:
        severity = types.DiagnosticSeverity.Hint if can.plugin else types.DiagnosticSeverity.Information
        place = span(file.rows(hunk).start)
        found.append(types.Diagnostic(range=place, severity=severity, source=SOURCE, message=file.unmarked()))
    return found


def _diagnostic(file: FileUnderReview, shown: ShownHunk, can: Abilities) -> types.Diagnostic:
    hunk, rows, what, last = shown.look, file.rows(shown), [], ""
    if hunk.kind == "lines":
        size = f"+{display.line_count(hunk.new_text)} -{display.line_count(hunk.old_text)}"
        what = [f"{size} {shown.drawing.sample.removeprefix('+ ')}".rstrip(), *display.remarks(hunk)]
        last = hunk.old_text.removesuffix("\n").removesuffix("\r").rpartition("\n")[2].removeprefix("\ufeff")
    severity = types.DiagnosticSeverity.Hint if can.plugin else types.DiagnosticSeverity.Information
    return types.Diagnostic(
        range=span(rows.start, rows.stop - 1, can.width(last) if shown.end > shown.start else 0),
        severity=types.DiagnosticSeverity.Warning if hunk.state == "conflict" and not can.plugin else severity,
        source=SOURCE,
        code=hunk.id,
        message=words.joined(f"Hunk from {hunk.label}", *what),
    )


def hover(state: ReviewState, path: Path | None, line: int) -> str:
    file = state.file(path)
    hunks = [each for each in file.at(line, line) if each.look.kind == "lines" or line == 0] if file else []
    most = _HOVER_LINES // max(len(hunks[:_HOVERED_HUNKS]), 1)
    parts = [part for hunk in hunks[:_HOVERED_HUNKS] for part in _hover(state, hunk, most)]
    if more := len(hunks[_HOVERED_HUNKS:]):
        parts.append(f"… and {counted(more, 'more hunk')} on this line.")
    return "\n\n".join(parts)


def _hover(state: ReviewState, shown: ShownHunk, most: int) -> Iterator[str]:
    hunk, hidden = shown.look, shown.drawing.standing.hidden_alternatives
    where = words.joined(f"{shown.number:,} of {state.viewpoint.total:,}", hunk.scope and f"in {hunk.scope}")
    yield f"**Hunk from {markdown.escaped(hunk.label)}** · {markdown.escaped(where)}"
    lines, is_cut = [], False
    for sign, side in zip("-+", display.sides(hunk, most), strict=True):
        lines += [sign + line for line in side.lines] + [f"\\ {side.mark}"] * bool(side.more)
        is_cut = is_cut or bool(side.more)
    if lines:
        yield markdown.fenced("\n".join(lines), "diff")
    yield from (f"{markdown.escaped(remark)}." for remark in display.remarks(hunk))
    if is_cut:
        yield "The code action Show hunk has all of it."
    if links := shown.drawing.links:
        needs = [f"{link_text(each, hunk.path)} ({_whereabouts(state, each.hunk)})" for each in links]
        yield markdown.escaped(f"Needs {words.listed(needs)}.")
    if hidden:
        yield f"Other lanes have {counted(hidden, 'alternative')} here."


def _whereabouts(state: ReviewState, hunk: str) -> str:
    return "accepted" if hunk in state.accepted else f"#{state.viewpoint.numbers.get(hunk, hunk)}"


def lenses(state: ReviewState, path: Path | None) -> list[types.CodeLens]:
    if (file := state.file(path)) is None:
        return []
    found = [
        types.CodeLens(range=span(file.rows(hunk).start), command=as_command(each))
        for hunk in file.shown[:MOST_HUNKS]
        for each in _decisions(state, file, hunk)
    ]
    for hunk in file.shown[MOST_HUNKS : MOST_HUNKS + 1]:
        words_only = types.Command(title=file.unmarked(), command="")
        found.append(types.CodeLens(range=span(file.rows(hunk).start), command=words_only))
    return found


def code_actions(
    state: ReviewState, path: Path | None, place: types.Range, runs: Mapping[str, Run], can: Abilities
) -> list[types.CodeAction]:
    def quick_fix(offered: wire.Action, fixed: types.Diagnostic | None = None) -> types.CodeAction:
        return types.CodeAction(
            title=offered.title,
            kind=types.CodeActionKind.QuickFix,
            command=as_command(offered),
            diagnostics=[fixed] if fixed else None,
            is_preferred=True if fixed else None,
        )

    first = place.start.line
    last = place.end.line - (place.end.character == 0 and place.end.line > first)
    lacks = [each for each in state.lacks.found if each.path == path and first <= each.use.row <= last]
    found = [quick_fix(each.message.action, each.diagnostic(can)) for each in lacks]
    if (file := state.file(path)) and (run := runs.get(file.run)):
        found += map(quick_fix, _actions(state, run, file, file.at(first, last)[:MOST_HUNKS]))
    return found


def _actions(state: ReviewState, run: Run, file: FileUnderReview, hunks: list[ShownHunk]) -> Iterator[wire.Action]:
    if not hunks:
        return
    for each in hunks:
        yield from _decisions(state, file, each)
    for each in hunks:
        title = f"Show hunk from {words.lanes_named(each.look.lanes)}"
        title += ", and your side" * (each.look.state == "conflict")
        yield hunk_actions.show(run.id, each.look, words.joined(title, _tag(each)))
    in_view = {lane for each in hunks for lane in each.look.lanes} if state.viewpoint.shows_all else {file.lane}
    for lane in (each.id for each in run.lanes if each.id in in_view):
        named = {"lane": lane, "files": [file.name], "offered_for": stage(run, lane, with_work=True)}
        for verb in ("accept", "reject"):
            title = f"{verb.title()} all of lane {lane} in this file"
            yield action(verb, title, verb, None, confirm=False, run=run.id, **named)
    changing = {lane for each in state.placed_in(Path(file.name)) for lane in each.offer.lanes}
    for lane in (each.id for each in run.lanes if each.id in changing and len(changing) > 1):
        yield hunk_actions.take_file(run, hunks[0].look.path, lane, f"Take this file from lane {lane}")
    if file.lane and any(each.drawing.standing.hidden_alternatives for each in hunks):
        title = "Show the other lanes' alternatives"
        yield action("alternatives", title, "review", run=run.id, lane=file.lane, alternatives=True)


def _decisions(state: ReviewState, file: FileUnderReview, shown: ShownHunk) -> Iterator[wire.Action]:
    """They hold ids and no edit, so the hunk is placed anew when one is run."""
    hunk, run, tag, whose = shown.look, file.run, _tag(shown), words.lanes_named(shown.look.lanes)
    yield hunk_actions.accept(run, hunk, f"Accept hunk from {hunk.label} · {tag}")
    if lacking := [link_text(each, hunk.path) for each in shown.drawing.links if each.hunk not in state.accepted]:
        title = f"Accept with what it needs · #{shown.number} from {whose}, with {words.listed(lacking, 2)}"
        yield hunk_actions.accept_with_needs(run, hunk, file.lane, title)
    for rival in shown.drawing.standing.fits_with:
        title = f"Keep both · #{shown.number} from {whose}, with that from {words.lanes_named(rival.lanes)}"
        yield hunk_actions.keep_both(run, hunk, rival, title)
    yield hunk_actions.reject(run, hunk, f"Reject hunk from {whose} · {tag}")


def _tag(shown: ShownHunk) -> str:
    """Lenses can sit a row apart, so each says which hunk it is for."""
    return f"#{shown.number} {one_line(shown.drawing.sample, 30)}".rstrip()
