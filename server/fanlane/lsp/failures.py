"""Failing tests as diagnostics, on the user's own test files."""

from collections import defaultdict
from pathlib import Path

from lsprotocol import types

from fanlane.lsp.client import SOURCE, span
from fanlane.model.run import Run
from fanlane.views import words


def failure_diagnostics(run: Run, lane: str | None) -> dict[Path, list[types.Diagnostic]]:
    """Those of the lanes under review are warnings. Those of the user's own mix are errors."""
    checks = [(f"Lane {each.id}", each.check, types.DiagnosticSeverity.Warning) for each in run.chosen(lane)]
    if run.facts.mix and run.facts.mix.decisions == run.facts.decisions:
        checks.append(("The accepted mix", run.facts.mix.check, types.DiagnosticSeverity.Error))
    found = defaultdict(list)
    for whose, check, severity in checks:
        for failure in check.failures if check else ():
            if failure.file:
                place, message = span(max(0, (failure.line or 1) - 1)), f"{whose} fails {failure.name}"
                found[run.root / failure.file].append(
                    types.Diagnostic(
                        range=place,
                        severity=severity,
                        source=SOURCE,
                        code="test",
                        message=words.joined(message, failure.message),
                    )
                )
    return found
