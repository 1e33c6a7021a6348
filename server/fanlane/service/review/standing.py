"""A run's accepts that are still in the saved files, with those that a refresh has made part of its base."""

from dataclasses import dataclass

from fanlane.model.errors import FanlaneError, instead
from fanlane.model.files import Entry
from fanlane.model.run import Run
from fanlane.model.text import first_paths
from fanlane.review.draft import Draft
from fanlane.review.place import FileReview, Placement
from fanlane.review.take_out import take_out
from fanlane.runner.absorbed import earlier_accepts
from fanlane.service.context import Context
from fanlane.service.review.intents import finish_writes
from fanlane.service.review.mix import taken_file, taken_groups
from fanlane.service.review.working_copy import NO_BUFFERS, Buffers, WorkingCopy


@dataclass(frozen=True)
class Stage:
    """What was accepted against one snapshot."""

    head: str | None
    """The last commit at that snapshot's time."""
    files: Draft
    """The project without the accepts of later stages, which may have rewritten this one's."""
    reviews: list[FileReview]
    """Of the files that hold an accept, in the order of those."""


def standing_accepts(context: Context, run: Run, buffers: Buffers) -> list[Stage]:
    """Oldest first. The last has the files as they are."""
    finish_writes(context, run.root)
    offers, blobs = context.store.hunks.offers(run.id), context.home.objects(run.id)
    snapshots = zip(
        (*run.facts.earlier, run.facts.snapshot), (*earlier_accepts(context.store, run), offers), strict=True
    )
    stages, files = list[Stage](), WorkingCopy(run.root, NO_BUFFERS).draft(blobs)
    for snapshot, offered in reversed(list(snapshots)):
        groups, placement = taken_groups(offered), Placement(offered, files)
        held = (taken_file(context, run, each, buffers).unsaved for each in groups.values() if buffers)
        if unsaved := [path for paths in held for path in paths]:
            raise FanlaneError(f"What you accepted in {first_paths(unsaved)} is not saved. Save it, and commit again.")
        ordered = sorted(groups, key=lambda key: min(each.accepted for each in groups[key] if each.accepted))
        reviews = [review for review in map(placement.review, ordered) if review.taken]
        stages.insert(0, Stage(snapshot.head, files, reviews))
        if len(stages) <= len(run.facts.earlier):
            files = Draft(_Over(files), files)
            take_out(Placement(offered, files), {each for review in reviews for each in review.taken}, force=True)
    if not any(stage.reviews for stage in stages):
        raise FanlaneError(
            f"Your files hold no accepted hunk of run {run.id}, so there is nothing to commit.",
            instead("See its hunks", "review", run=run.id),
        )
    return stages


@dataclass(frozen=True)
class _Over:
    """A draft as the files of another. Its own `read` takes an id."""

    draft: Draft

    def entry(self, path: str) -> Entry | None:
        return self.draft.entry(path)

    def read(self, path: str) -> bytes | None:
        entry = self.draft.hold(path)
        return self.draft.read(entry.oid) if entry else None
