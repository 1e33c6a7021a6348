"""Which of the user's answers still hold. One lapses while its lane has another version of the test."""

from dataclasses import replace

from fanlane.compare.questions import source_of
from fanlane.model.check import Ruling
from fanlane.model.run import Run
from fanlane.store.store import Store


def with_lapses(store: Store, run: Run) -> tuple[Ruling, ...]:
    """For storing beside new evidence, as a view reads no files."""
    present = {lane.id for lane in run.lanes}

    def has_lapsed(ruling: Ruling) -> bool:
        source = source_of(ruling.test, store.hunks.result(run.id, ruling.author), store.home.objects(run.id))
        return ruling.source != (source.text if source else "")

    return tuple(
        replace(each, has_lapsed=has_lapsed(each)) if each.author in present else each for each in run.facts.rulings
    )


def holding(store: Store, run: Run) -> tuple[Ruling, ...]:
    return replace(run, facts=replace(run.facts, rulings=with_lapses(store, run))).rulings_in_force
