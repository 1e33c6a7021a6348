"""A run's Markdown page, with a row for each lane.

The text holds only what does not change, so that no editor has to reload it. The rest is diagnostics.
"""

import time
from collections.abc import Iterable, Mapping
from pathlib import Path

from lsprotocol import types

from fanlane.lsp.client import SOURCE, Abilities, span
from fanlane.model.lane import Lane, LaneState
from fanlane.model.run import DIRECT_LABEL, Run, Tally
from fanlane.model.text import printable
from fanlane.protocol import wire
from fanlane.views import markdown, words
from fanlane.views.actions import lane_actions, run_actions
from fanlane.views.cards import authority_card

_FIRST_ROW = 4
_LENSES = ("review", "log", "cancel")
_SEVERITIES: dict[LaneState, types.DiagnosticSeverity] = {
    "blocked": types.DiagnosticSeverity.Warning,
    "failed": types.DiagnosticSeverity.Error,
    "timed_out": types.DiagnosticSeverity.Error,
    "interrupted": types.DiagnosticSeverity.Error,
}


def _table(run: Run) -> list[str]:
    def source(lane: Lane) -> str:
        return DIRECT_LABEL if run.facts.settings.direct else f"fork of {lane.parent}" if lane.parent else "snapshot"

    rows = ((lane.id, words.agent(lane), words.place(lane), source(lane)) for lane in run.lanes)
    return markdown.table(("Lane", "Agent", "Provider", "Workspace"), rows)


def text(run: Run) -> str:
    notes = (*run.facts.notes, *words.inclusions(run.facts.snapshot))
    return markdown.page(
        words.title(run),
        _table(run),
        [
            "Each lane's state is the diagnostic on its row. Hover over a row for its authority card.",
            "Code actions on a row review, keep or stop that lane, and those on any other line the whole run.",
        ],
        ["## Task", "", markdown.fenced(printable(run.facts.task), "text")],
        [f"- {markdown.escaped(note)}" for note in (f"Snapshot: {words.snapshot(run.facts.snapshot)}.", *notes)],
    ).text


def write(path: Path, run: Run) -> None:
    if not path.exists() or path.read_text() != text(run):
        path.write_text(text(run))


def diagnostics(run: Run, can: Abilities) -> list[types.Diagnostic]:
    rows, now = _table(run)[2:], time.time()
    return [
        types.Diagnostic(
            range=span(_FIRST_ROW + index, width=can.width(rows[index])),
            severity=_SEVERITIES.get(lane.state, types.DiagnosticSeverity.Information),
            source=SOURCE,
            code=lane.state,
            message=f"Lane {lane.id} ({words.agent(lane)}): {words.headline(run, lane, now)}",
        )
        for index, lane in enumerate(run.lanes)
    ]


def _lane_at(run: Run, line: int) -> Lane | None:
    return run.lanes[line - _FIRST_ROW] if 0 <= line - _FIRST_ROW < len(run.lanes) else None


def hover(run: Run, line: int) -> str:
    if (lane := _lane_at(run, line)) is None:
        return ""
    card = ([f"**{section.title}**", "", *markdown.bullets(section.rows)] for section in authority_card(lane))
    return "\n\n".join([markdown.escaped(words.headline(run, lane, time.time())), *map("\n".join, card)])


def commands(run: Run, tallies: Mapping[str, Tally], line: int, under_review: bool) -> list[types.Command]:
    if lane := _lane_at(run, line):
        return _as_commands(lane_actions(run, lane, tallies.get(lane.id, Tally())))
    return _as_commands(run_actions(run, under_review=under_review))


def lenses(run: Run, tallies: Mapping[str, Tally]) -> list[types.CodeLens]:
    rows = {0: run_actions(run, under_review=False)}
    for index, lane in enumerate(run.lanes):
        rows[_FIRST_ROW + index] = lane_actions(run, lane, tallies.get(lane.id, Tally()))
    return [
        types.CodeLens(range=span(line), command=command)
        for line, actions in rows.items()
        for command in _as_commands(action for action in actions if action.id in _LENSES)
    ]


def _as_commands(actions: Iterable[wire.Action]) -> list[types.Command]:
    """LSP cannot ask for text, so an action that needs some is offered once for each of its options."""
    found = []
    for action in actions:
        if action.input is None:
            found.append(as_command(action))
        else:
            for option in action.input.options:
                filled = {
                    "title": f"{action.title}: {option}",
                    "arguments": {**action.arguments, action.input.argument: option},
                }
                found.append(as_command(action.model_copy(update={**filled, "input": None})))
    return found


def as_command(action: wire.Action) -> types.Command:
    if action.confirm:
        return types.Command(title=action.title, command="fanlane.confirm", arguments=[{"action": action.model_dump()}])
    return types.Command(title=action.title, command=action.command, arguments=[action.arguments])
