"""The hunks under review in a window, as a frozen value. A thread makes each from the last, and the loop swaps them."""

import contextlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from operator import attrgetter
from pathlib import Path

from fanlane.lsp.documents import OpenDocument, stamp, unsaved
from fanlane.lsp.hunk_groups import Group, placed_again, regrouped
from fanlane.lsp.lacks import Lacks, next_lacks
from fanlane.lsp.reviewed_file import FileUnderReview
from fanlane.lsp.uris import uri_through
from fanlane.model.errors import FanlaneError
from fanlane.model.hunk import Offer
from fanlane.model.run import Run, Tally
from fanlane.protocol import wire
from fanlane.review.draft import Draft
from fanlane.review.place import Placed
from fanlane.service.context import Context
from fanlane.service.review.accepting import Known
from fanlane.service.review.intents import finish_writes
from fanlane.service.review.links import links
from fanlane.service.review.needs import lane_taken
from fanlane.service.review.opening import introduction
from fanlane.service.review.seen import new_hunks
from fanlane.service.review.working_copy import WorkingCopy
from fanlane.views.hunks import shown_hunks, tallies
from fanlane.views.introduction import about, headline
from fanlane.views.unneeded import by_hunk
from fanlane.views.viewpoint import Viewpoint


@dataclass(frozen=True)
class WindowView:
    """What a window wants to review, and what its editor has open."""

    run: Run | None
    lane: str | None
    alternatives: bool
    documents: Mapping[Path, OpenDocument]
    folder_uris: Sequence[str]

    def uri(self, path: Path) -> str:
        return self.documents[path].uri if path in self.documents else uri_through(self.folder_uris, path)


@dataclass(frozen=True)
class Heading:
    """What is shown of the lane under review."""

    basis: object = None
    headline: str = ""
    about: list[wire.Row] = field(default_factory=list)


@dataclass(frozen=True)
class ReviewState:
    run: Run | None = None
    viewpoint: Viewpoint = field(default_factory=Viewpoint)
    offers: Sequence[Offer] = ()
    groups: Mapping[str, Group] = field(default_factory=dict)
    keys: Mapping[Path, Sequence[str]] = field(default_factory=dict)
    """For each file, those of its `groups`."""
    paths: frozenset[Path] = frozenset()
    """All the files that the hunks' places depend on."""
    being_saved: frozenset[Path] = frozenset()
    """Editors empty a file, or move it away, before they write it. Its hunks keep their places for a moment."""
    files: Mapping[Path, FileUnderReview] = field(default_factory=dict)
    """Those with open hunks, in order."""
    tallies: Mapping[str, Tally] = field(default_factory=dict)
    lacks: Lacks = field(default_factory=Lacks)
    heading: Heading = field(default_factory=Heading)

    @property
    def lane(self) -> str | None:
        return self.viewpoint.lane

    @property
    def placed(self) -> Iterator[Placed]:
        """Every lane's hunks, whether open or decided."""
        return (each for group in self.groups.values() for each in group.placed)

    def placed_in(self, path: Path) -> list[Placed]:
        return [each for key in self.keys.get(path, ()) for each in self.groups[key].placed]

    @cached_property
    def accepted(self) -> frozenset[str]:
        return frozenset(each.id for each in self.placed if each.state == "accepted")

    def is_of(self, run: Run) -> bool:
        return self.run is not None and self.run.id == run.id

    def is_about(self, folder: Path) -> bool:
        return self.run is not None and (folder.is_relative_to(self.run.root) or self.run.root.is_relative_to(folder))

    def concerns(self, path: Path) -> bool:
        return path in self.paths

    def file(self, path: Path | None) -> FileUnderReview | None:
        return self.files.get(path) if path else None

    def tallies_of(self, run: Run) -> Mapping[str, Tally]:
        return self.tallies if self.is_of(run) else run.tallies

    def has_offers_of(self, run: Run) -> bool:
        return self.run is not None and (self.run.id, self.run.review_revision) == (run.id, run.review_revision)

    def known(self, run: Run) -> Known | None:
        parsed = {key: group.parsed for key, group in self.groups.items() if group.parsed}
        return Known(self.offers, parsed) if self.has_offers_of(run) else None


def next_state(
    context: Context, before: ReviewState, view: WindowView, paths: Collection[Path] | None
) -> tuple[ReviewState, set[Path]]:
    """Blocks. Looks at `paths`, or at all files, and at those with new decisions. Also returns those placed again."""
    run = view.run
    if run is None:
        return ReviewState(), set(before.files)
    finish_writes(context, run.root)
    was = before.run and (before.run.id, len(before.run.lanes), before.lane, before.viewpoint.alternatives)
    is_same = was == (run.id, len(run.lanes), view.lane, view.alternatives)
    findings = before.viewpoint.findings if is_same and run is before.run else by_hunk(run, view.lane)
    is_same = is_same and findings == before.viewpoint.findings
    state = before if is_same else ReviewState(viewpoint=Viewpoint(view.lane, view.alternatives, findings=findings))
    if run is not state.run:
        state = replace(state, run=run, heading=_heading(context, run, view.lane, state.heading))
    keys, stale = {key for path in paths or () for key in state.keys.get(path, ())}, set[Path]()
    if is_regrouped := not (is_same and before.has_offers_of(run)):
        state, redrawn = _with_offers(context, state, run, context.store.hunks.offers(run.id, known=state.offers))
        keys = {key for key, group in state.groups.items() if key in keys or key in redrawn or group.basis is None}
        gone = (group for key, group in before.groups.items() if key in redrawn or state.groups.get(key) is not group)
        stale = {path for group in gone for path in group.paths}
    looked_at = state.groups if paths is None else {key: state.groups[key] for key in keys}
    read = stale.union(*(group.paths for group in looked_at.values()))
    needed = {path: document for path, document in view.documents.items() if path in read}
    draft = WorkingCopy(run.root, unsaved(needed)).draft(context.home.objects(run.id))
    changed = {key: now for key, group in looked_at.items() if (now := placed_again(group, needed, draft)) is not group}
    if not (changed or is_regrouped):
        return state, stale
    stale.update(path for group in changed.values() if not group.emptied_at for path in group.paths)
    is_decided = is_regrouped or any(group.taken() != state.groups[key].taken() for key, group in changed.items())
    state = _with_groups(state, {**state.groups, **changed}, is_decided=is_decided)
    if is_decided or not stale.isdisjoint(state.lacks.paths):
        state = replace(state, lacks=_lacks(context, state, run, stale, view))
    placed = {path: _file(context, state, run, path, draft, view) for path in stale}
    is_renumbered = state.viewpoint.numbers is not before.viewpoint.numbers
    return replace(state, files=_merged(before.files, placed, is_renumbered=is_renumbered)), stale


def _heading(context: Context, run: Run, lane: str | None, before: Heading) -> Heading:
    lanes = [(it.id, it.turn, it.state, it.check, it.is_held, it.uncollected, it.added) for it in run.lanes]
    basis = run.facts.evidence, run.is_running, lanes, [(it.rewound_to, it.conflicts) for it in run.lanes]
    if lane is None or basis == before.basis:
        return before
    try:
        found = introduction(context, run, lane)
    except FanlaneError:  # A damaged content, which its hunk names.
        return Heading(basis)
    return Heading(basis, headline(run, lane, found.ranking), about(run, lane, found))


def _with_offers(
    context: Context, state: ReviewState, run: Run, offers: Sequence[Offer]
) -> tuple[ReviewState, Collection[str]]:
    """Also returns the groups that look different now, though their own offers may be as they were."""
    groups, keys = regrouped(state.groups, run.root, offers), defaultdict(list)
    for key, group in groups.items():
        for path in group.paths:
            keys[path].append(key)
    was, viewpoint, files = (
        state.viewpoint,
        replace(state.viewpoint, taken=lane_taken(offers, run.referees)),
        state.files,
    )
    redrawn: Collection[str] = ()
    viewpoint = replace(viewpoint, new=new_hunks(context, run, offers, None if viewpoint.shows_all else viewpoint.lane))
    if _proposals(offers) != _proposals(state.offers) or viewpoint.new != was.new:
        hunks = {each.hunk.id: each.hunk for each in offers}
        viewpoint = replace(viewpoint, links=links(context, run, offers), hunks=hunks, numbers={}, total=0)
        files, redrawn = {}, groups.keys()
    elif viewpoint.shows_all and viewpoint.taken != was.taken:
        redrawn = {key for key, group in groups.items() if group.has_rivals()}
    state = replace(state, viewpoint=viewpoint, offers=offers, groups=groups, files=files)
    return replace(state, keys=dict(keys), paths=frozenset(keys)), redrawn


def _proposals(offers: Sequence[Offer]) -> list[tuple[str, tuple[str, ...]]]:
    return [(each.hunk.id, each.lanes) for each in offers]


def _with_groups(state: ReviewState, groups: Mapping[str, Group], *, is_decided: bool) -> ReviewState:
    viewpoint, counts = state.viewpoint, state.tallies
    if is_decided:
        counts = tallies(each for group in groups.values() for each in group.placed)
        if not viewpoint.numbers:
            numbers = viewpoint.numbered(group.placed for group in groups.values())
            viewpoint = replace(viewpoint, numbers=numbers, total=max(numbers.values(), default=0))
    being_saved = frozenset(path for group in groups.values() if group.emptied_at for path in group.paths)
    return replace(state, groups=groups, viewpoint=viewpoint, tallies=counts, being_saved=being_saved)


def _lacks(context: Context, state: ReviewState, run: Run, stale: set[Path], view: WindowView) -> Lacks:
    @cache
    def draft() -> Draft:
        documents = {path: each for path, each in view.documents.items() if path in state.paths}
        return WorkingCopy(run.root, unsaved(documents)).draft(context.home.objects(run.id))

    return next_lacks(state.lacks, run, state.viewpoint.links, list(state.placed), stale, draft, view.uri)


def _file(
    context: Context, state: ReviewState, run: Run, path: Path, draft: Draft, view: WindowView
) -> FileUnderReview | None:
    if path not in state.paths:
        return None
    name, document, viewpoint = str(path.relative_to(run.root)), view.documents.get(path), state.viewpoint
    in_file = [each for each in state.placed_in(path) if each.path == name]
    if not (placed := list(filter(viewpoint.shows, in_file))):
        return None
    placed.sort(key=attrgetter("start", "end"))
    content, before = b"", state.file(path)
    if any(each.offer.hunk.kind == "lines" for each in placed):
        with contextlib.suppress(FanlaneError):  # Its hunks say why.
            content = draft.text(name) or b""
    is_current = document and (document.is_unsaved or document.saved.stamp == stamp(path))
    others = [each for each in in_file if each.rivals and not viewpoint.shows(each)]
    return FileUnderReview(
        run=run.id,
        lane=view.lane,
        name=str(path),
        uri=view.uri(path),
        shown=shown_hunks(run, placed, context.home.objects(run.id), before.shown if before else (), viewpoint, others),
        exists=stamp(path) is not None or bool(document and document.is_unsaved),
        version=document.version if document and is_current else None,
        content=content,
    )


def _merged(
    before: Mapping[Path, FileUnderReview], placed: Mapping[Path, FileUnderReview | None], *, is_renumbered: bool
) -> dict[Path, FileUnderReview]:
    files = dict(before)
    for path, file in placed.items():
        if file:
            files[path] = file
        else:
            files.pop(path, None)
    is_in_order = not is_renumbered and all(path in before for path, file in placed.items() if file)
    return files if is_in_order else dict(sorted(files.items(), key=lambda item: item[1].shown[0].number))
