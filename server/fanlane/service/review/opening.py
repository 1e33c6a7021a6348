"""Which lane a review opens on, and what that lane says for itself. A lane's hunks are one solution."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fanlane.agents.transcript_reading import summary
from fanlane.model.hunk import Offer
from fanlane.model.run import Run, Tally
from fanlane.service.context import Context
from fanlane.service.review.comparing import Ranking, ranking
from fanlane.service.review.needs import lane_taken


@dataclass(frozen=True)
class LaneChoice:
    """Nothing says which lane the user wants to see."""

    lanes: Sequence[str]
    """Those that have hunks, the best first and referees last."""
    ranking: Ranking


def opening(context: Context, run: Run, tallies: Mapping[str, Tally]) -> str | LaneChoice | None:
    """`None` while no lane has hunks."""
    proposing = [lane.id for lane in run.lanes if lane.id in tallies and tallies[lane.id].offered]
    if len(proposing) < 2:
        return next(iter(proposing), None)
    ranked, offers = ranking(context, run), context.store.hunks.offers(run.id)
    lanes, taken = [each.id for each in ranked.order if each.id in proposing], lane_taken(offers, run.referees)
    is_one_solution = any(set(lanes) <= set(group) for group in ranked.same)
    likeliest = [taken, ranked.pick] if _has_turned_to(taken, ranked.pick, offers) else [ranked.pick, taken]
    for lane in (*likeliest, lanes[0] if is_one_solution else None):
        if lane and lane in lanes and tallies[lane].open:
            return lane
    return LaneChoice([*lanes, *(lane for lane in proposing if lane in run.referees)], ranked)


def _has_turned_to(taken: str | None, pick: str | None, offers: Sequence[Offer]) -> bool:
    """One hunk from another lane, among those of the pick, is no change of mind."""
    return not any(pick in each.lanes and taken not in each.lanes for each in offers if each.accepted is not None)


@dataclass(frozen=True)
class Introduction:
    summary: str
    """The agent's last message, or the end of a command's output."""
    ranking: Ranking


def introduction(context: Context, run: Run, lane: str) -> Introduction:
    found = run.lane(lane)
    # A lane whose runner died, or that an earlier release stored, has its last words only in its transcript.
    said = found.summary or (summary(context.home.lane(run.id, lane).transcript) if found.has_ended else "")
    return Introduction(said, ranking(context, run))
