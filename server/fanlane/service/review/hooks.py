"""Keeps the user's git hooks, which run on the host, from running what a lane wrote unless the user says so."""

from collections.abc import Sequence

from fanlane.keep.commit import hooks_of
from fanlane.model.errors import FanlaneError, NextStep, again
from fanlane.model.hunk import FileHunk, Offer
from fanlane.model.run import Run
from fanlane.model.text import first_paths
from fanlane.service.context import Context


class HooksAtRisk(FanlaneError):
    """Nothing has been run. A front end that can ask does so."""


def paths_in(offer: Offer) -> list[str]:
    return [each.path for each in offer.hunk.changes] if isinstance(offer.hunk, FileHunk) else [offer.hunk.path]


def check_hooks(context: Context, run: Run, accepted: Sequence[Offer], verb: str, *ways: NextStep) -> None:
    """A hunk in the hooks' own folder counts as flagged, whatever the user has named that."""
    hooks = hooks_of(run.root, context.environ)
    places = {*hooks, *(each.parent for each in hooks)} - {run.root, run.root.parent}
    risky = {
        path
        for offer in accepted
        for path in paths_in(offer)
        if "runs-on-host" in offer.hunk.flags or places & {run.root / path, *(run.root / path).parents}
    }
    if hooks and risky:
        raise HooksAtRisk(
            f"Your git hooks run outside any sandbox, and may run what a lane wrote in {first_paths(sorted(risky))}. "
            "Read that first. Nothing has been run.",
            *ways,
            again(f"{verb} and run the hooks", run_hooks=True),
        )
