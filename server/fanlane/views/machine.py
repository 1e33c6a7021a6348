"""What `doctor` found."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from fanlane.model.text import one_line
from fanlane.protocol import wire

if TYPE_CHECKING:
    from fanlane.service.admin.browser import BrowserState
    from fanlane.service.admin.machine import Examined


def provider_view(found: "Examined") -> wire.Provider:
    return wire.Provider(
        name=found.name,
        usable=found.probe.usable,
        reason=found.probe.reason,
        warnings=list(found.probe.warnings),
        capabilities=list(found.probe.capabilities),
        checks=[wire.ProviderCheck(name=each.name, state=each.outcome, detail=each.detail) for each in found.results],
    )


def providers_table(examined: Sequence["Examined"]) -> wire.Table:
    def row(found: "Examined") -> wire.TableRow:
        counts = Counter(result.outcome for result in found.results)
        checks = ", ".join(f"{count} {outcome}" for outcome, count in sorted(counts.items()))
        cells = [found.name, "yes" if found.probe.usable else "no", checks, one_line(found.probe.reason, 600)]
        return wire.TableRow(
            lane=None, cells=cells, tones=["plain", "good" if found.probe.usable else "bad", "plain", "plain"]
        )

    return wire.Table(columns=["Provider", "Usable", "Checks", "Detail"], rows=list(map(row, examined)))


def browser_line(found: "BrowserState") -> str:
    state = "ready" if found.usable else "not set up, and no other run needs them"
    return one_line(f"Browser lanes and previews: {state}. {found.detail}", 1000)
