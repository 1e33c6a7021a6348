"""The hunks under review in a window, as a frozen value. A thread makes each from the last, and the loop swaps them."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from pathlib import Path

from fanlane.lsp.documents import OpenDocument, is_emptied, stamp, unsaved
from fanlane.lsp.hunk_offers import FileUnderReview
from fanlane.lsp.uris import uri_through
from fanlane.model.errors import FanlaneError
from fanlane.model.hunk import Offer
from fanlane.model.run import Run, Tally
from fanlane.review.draft import Draft
from fanlane.review.file_conflicts import Crossings, crossings
from fanlane.review.place import ParsedFile, Placed, by_origin, origin, place_file
from fanlane.service.context import Context
from fanlane.service.review.accepting import Known
from fanlane.service.review.intents import finish_writes
from fanlane.service.review.working_copy import WorkingCopy
from fanlane.views.hunks import shown_hunks, tallies

_SAVE_SECONDS = 1


@dataclass(frozen=True)
class WindowView:
    """What a window wants to review, and what its editor has open."""

    run: Run | None
    lane: str | None
    documents: Mapping[Path, OpenDocument]
    folder_uris: Sequence[str]


@dataclass(frozen=True)
class _Group:
    """Every lane's hunks about one file of the snapshot."""

    offers: Sequence[Offer]
    crossed: Crossings
    paths: tuple[Path, ...]
    basis: object = None
    """The state of its files when it was placed."""
    placed: Sequence[Placed] = ()
    parsed: ParsedFile | None = None
    """Kept only while the file is open, since the next keystroke needs it."""
    emptied_at: float | None = None


@dataclass(frozen=True)
class ReviewState:
    run: Run | None = None
    lane: str | None = None
    offers: Sequence[Offer] = ()
    groups: Mapping[str, _Group] = field(default_factory=dict)
    keys: Mapping[Path, Sequence[str]] = field(default_factory=dict)
    """For each file, those of its `groups`."""
    paths: frozenset[Path] = frozenset()
    """All the files that the hunks' places depend on."""
    being_saved: frozenset[Path] = frozenset()
    """Editors empty a file, or move it away, before they write it. Its hunks keep their places for a moment."""
    files: Mapping[Path, FileUnderReview] = field(default_factory=dict)
    """Those with open hunks, in order."""
    tallies: Mapping[str, Tally] = field(default_factory=dict)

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
    is_same = before.run and (run.id, view.lane, len(run.lanes)) == (before.run.id, before.lane, len(before.run.lanes))
    state, stale = replace(before if is_same else ReviewState(), run=run, lane=view.lane), set[Path]()
    keys = {key for path in paths or () for key in state.keys.get(path, ())}
    if is_regrouped := not (is_same and before.has_offers_of(run)):
        state = _regrouped(state, run, context.store.hunks.offers(run.id, known=state.offers))
        keys = {key for key, group in state.groups.items() if key in keys or group.basis is None}
        stale = {
            path for key, group in before.groups.items() if state.groups.get(key) is not group for path in group.paths
        }
    looked_at = state.groups if paths is None else {key: state.groups[key] for key in keys}
    read = stale.union(*(group.paths for group in looked_at.values()))
    needed = {path: document for path, document in view.documents.items() if path in read}
    draft = WorkingCopy(run.root, unsaved(needed)).draft(context.home.objects(run.id))
    changed = {key: now for key, group in looked_at.items() if (now := _looked_at(group, needed, draft)) is not group}
    if not (changed or is_regrouped):
        return state, stale
    groups = {**state.groups, **changed}
    stale.update(path for group in changed.values() if not group.emptied_at for path in group.paths)
    if is_regrouped or any(_accepted(group) != _accepted(state.groups[key]) for key, group in changed.items()):
        state = replace(state, tallies=tallies(each for group in groups.values() for each in group.placed))
    state = replace(
        state,
        groups=groups,
        being_saved=frozenset(path for group in groups.values() if group.emptied_at for path in group.paths),
    )
    placed = {path: _file(context, state, run, path, draft, view) for path in stale}
    return replace(state, files=_merged(before.files, placed)), stale


def _regrouped(state: ReviewState, run: Run, offers: Sequence[Offer]) -> ReviewState:
    """Keeps the places of the files whose offers are as they were."""
    groups, keys, all_crossed = {}, defaultdict(list), crossings(offers)
    for key, own in by_origin(offers).items():
        crossed = {each.hunk.id: all_crossed[each.hunk.id] for each in own if each.hunk.id in all_crossed}
        group = state.groups.get(key)
        if group is None or (group.offers, group.crossed) != (own, crossed):
            names = sorted({origin(own[0].hunk), *(offer.hunk.path for offer in own)})
            group = _Group(
                own, crossed, tuple(run.root / name for name in names), parsed=group.parsed if group else None
            )
        groups[key] = group
        for path in group.paths:
            keys[path].append(key)
    return replace(state, offers=offers, groups=groups, keys=dict(keys), paths=frozenset(keys))


def _looked_at(group: _Group, documents: Mapping[Path, OpenDocument], draft: Draft) -> _Group:
    """The same group if its files are as they were."""
    basis = [(stamp(path), documents.get(path)) for path in group.paths]
    if basis == group.basis:
        return replace(group, emptied_at=None) if group.emptied_at else group
    if group.basis is not None and any(is_emptied(path, documents.get(path)) for path in group.paths):
        if group.emptied_at is None:
            return replace(group, emptied_at=time.monotonic())
        if time.monotonic() - group.emptied_at < _SAVE_SECONDS:
            return group
    placed, parsed = place_file(group.offers, draft, group.crossed, group.parsed)
    is_open = any(path in documents for path in group.paths)
    return replace(group, basis=basis, placed=placed, parsed=parsed if is_open else None, emptied_at=None)


def _accepted(group: _Group) -> list[bool]:
    return [each.state == "accepted" for each in group.placed]


def _file(
    context: Context, state: ReviewState, run: Run, path: Path, draft: Draft, view: WindowView
) -> FileUnderReview | None:
    if path not in state.paths:
        return None
    name, document = str(path.relative_to(run.root)), view.documents.get(path)
    placed = [each for key in state.keys[path] for each in state.groups[key].placed]
    placed = [each for each in placed if each.path == name and _is_shown(each, view.lane)]
    if not placed:
        return None
    placed.sort(key=attrgetter("start", "end"))
    content, before = b"", state.file(path)
    if any(each.offer.hunk.kind == "lines" for each in placed):
        with contextlib.suppress(FanlaneError):  # Its hunks say why.
            content = draft.text(name) or b""
    is_current = document and (document.is_unsaved or document.saved.stamp == stamp(path))
    return FileUnderReview(
        run=run.id,
        lane=view.lane,
        name=str(path),
        uri=document.uri if document else uri_through(view.folder_uris, path),
        shown=shown_hunks(run, placed, context.home.objects(run.id), before.shown if before else ()),
        exists=stamp(path) is not None or bool(document and document.is_unsaved),
        version=document.version if document and is_current else None,
        content=content,
    )


def _is_shown(placed: Placed, lane: str | None) -> bool:
    return placed.is_open and (lane is None or (lane in placed.offer.lanes and not placed.offer.is_rejected(lane)))


def _merged(
    before: Mapping[Path, FileUnderReview], placed: Mapping[Path, FileUnderReview | None]
) -> dict[Path, FileUnderReview]:
    files = dict(before)
    for path, file in placed.items():
        if file:
            files[path] = file
        else:
            files.pop(path, None)
    is_in_order = all(path in before for path, file in placed.items() if file)
    return files if is_in_order else dict(sorted(files.items(), key=lambda item: item[1].shown[0].look.path))
