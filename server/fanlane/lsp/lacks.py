"""What accepted hunks still need: for every client a warning at the use of the name, with its quick fix."""

from collections.abc import Callable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from lsprotocol import types

from fanlane.lsp.client import SOURCE, Abilities
from fanlane.model.links import Links
from fanlane.model.run import Run
from fanlane.model.text import one_line, shown_path
from fanlane.protocol import wire
from fanlane.review.draft import Draft
from fanlane.review.place import Placed
from fanlane.service.review.lacking import Use, Uses
from fanlane.service.review.needs import Unmet, unmet
from fanlane.views import words
from fanlane.views.actions import action


@dataclass(frozen=True)
class Lack:
    path: Path
    """That of the accepted hunk."""
    use: Use
    message: wire.Lack

    def diagnostic(self, can: Abilities) -> types.Diagnostic:
        start = types.Position(line=self.use.row, character=can.width(self.use.before))
        end = types.Position(line=self.use.row, character=start.character + can.width(self.use.name))
        return types.Diagnostic(
            range=types.Range(start=start, end=end),
            severity=types.DiagnosticSeverity.Warning,
            source=SOURCE,
            code="needs",
            message=self.message.message,
        )


@dataclass(frozen=True)
class Lacks:
    judged: Mapping[Unmet, Lack | None] = field(default_factory=dict)
    """`None` for a need that the user has met by hand."""
    paths: frozenset[Path] = frozenset()
    """The files that those depend on."""

    @cached_property
    def found(self) -> Sequence[Lack]:
        return [each for each in self.judged.values() if each]

    @cached_property
    def messages(self) -> list[wire.Lack]:
        """One for each hunk that is needed."""
        return list({each.message.hunk: each.message for each in reversed(self.found)}.values())[::-1]


def next_lacks(
    before: Lacks,
    run: Run,
    links: Links,
    placed: Sequence[Placed],
    changed: AbstractSet[Path],
    draft: Callable[[], Draft],
    uri: Callable[[Path], str],
) -> Lacks:
    """Blocks. Only the needs in `changed` files are judged again."""
    judged, paths = dict[Unmet, Lack | None](), set[Path]()
    uses: Uses | None = None
    in_project = cache(run.root.joinpath)
    for each in unmet(links, placed):
        here, there = in_project(each.needing.path), in_project(each.needed.path)
        paths |= {here, there}
        if each in before.judged and changed.isdisjoint((here, there)):
            judged[each] = before.judged[each]
        else:
            uses = uses or Uses(draft(), placed)
            use = uses.lacking(each)
            judged[each] = use and Lack(here, use, _message(run, each, use, uri(there)))
    return Lacks(judged, frozenset(paths)) if judged or before.judged else before


def _message(run: Run, need: Unmet, use: Use, uri: str) -> wire.Lack:
    needed, names = need.needed, words.listed((one_line(name, 80) for name in use.names), 3)
    source = f"a hunk of lane {need.lane}" + f" in {shown_path(needed.path)}" * (needed.path != need.needing.path)
    fate = {"rejected": "you have rejected", "conflict": "is in conflict"}.get(needed.state, "is not accepted")
    what = f"{names} from {source}" if use.name else source + f" ({names})" * bool(names)
    consents = {"theirs": needed.state == "conflict", "allow_secrets": "secret" in needed.offer.hunk.flags}
    given = {name: True for name, is_needed in consents.items() if is_needed}
    named = {"run": run.id, "lane": need.lane, "hunks": [needed.id], "with_needs": True, **given}
    return wire.Lack(
        hunk=needed.id,
        uri=uri,
        message=f"{shown_path(need.needing.path)} needs {what}, which {fate}.",
        action=action("needs", f"Accept what it needs: {what}", "accept", None, confirm=bool(given), **named),
    )
