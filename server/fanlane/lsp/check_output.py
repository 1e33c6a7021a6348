"""What a check printed, as a plain document whose paths lead to the user's files."""

from collections.abc import Callable
from pathlib import Path

from fanlane.model.check import Check
from fanlane.model.run import Run
from fanlane.protocol import wire
from fanlane.service.lanes.mentions import mentions
from fanlane.views.cards import check_rows


def check_document(title: str, run: Run, check: Check | None, uri: Callable[[Path], str]) -> wire.Document:
    lines = [f"{row.label.capitalize()}: {row.value}" for row in check_rows(check)]
    if check and check.output:
        lines += ["", *check.output.split("\n")]
    failing = [each.file for each in check.failures if each.file] if check else []
    links = [
        wire.TextLink(row=each.row, start=each.start, end=each.end, uri=uri(each.file), line=each.line)
        for each in mentions(run.facts.snapshot.project, lines, failing)
    ]
    return wire.Document(title=title, language="text", text="\n".join(lines) + "\n", run=run.id, links=links)
