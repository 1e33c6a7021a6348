"""A stored run's ranking, for the user and for a runner that has to decide on a referee."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fanlane.compare.ranking import Contender, Ranked, rank
from fanlane.model.check import Ruling
from fanlane.model.files import Change
from fanlane.model.run import Run
from fanlane.runner.rulings import holding
from fanlane.store.store import Store


@dataclass(frozen=True)
class Standings:
    order: Sequence[Ranked]
    results: Mapping[str, Sequence[Change]]
    """By lane, the referees' too."""
    rulings: tuple[Ruling, ...]
    """Those of the user's answers that still hold."""


def ranked(store: Store, run: Run) -> Standings:
    results = {lane.id: store.hunks.result(run.id, lane.id) for lane in run.lanes}
    lanes = [
        Contender(
            each.id,
            each.state,
            results[each.id],
            each.added,
            each.removed,
            each.check,
            reverts=bool(each.reverts),
            has_work_elsewhere=bool(each.elsewhere),
            conflicts=each.conflicts,
            read=each.read,
            kin=run.kin_of(each),
        )
        for each in run.attempts
    ]
    blobs, rulings = store.home.objects(run.id), holding(store, run)
    return Standings(rank(lanes, run.facts.evidence, blobs, rulings), results, rulings)
