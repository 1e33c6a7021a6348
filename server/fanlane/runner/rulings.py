"""Which of the user's answers still hold, as lanes are rewritten and discarded."""

from dataclasses import replace

from fanlane.compare.questions import source_of
from fanlane.model.check import Ruling
from fanlane.model.run import Run
from fanlane.store.store import Store


def without_lapsed(store: Store, run: Run) -> tuple[Ruling, ...]:
    """An answer lapses when its lane rewrites the test."""
    present = {lane.id for lane in run.lanes}

    def stands(ruling: Ruling) -> bool:
        source = source_of(ruling.test, store.hunks.result(run.id, ruling.author), store.home.objects(run.id))
        return ruling.author not in present or ruling.source == (source.text if source else "")

    return tuple(filter(stands, run.facts.rulings))


def holding(store: Store, run: Run) -> tuple[Ruling, ...]:
    """Those that count now. Of one whose lane is discarded, `against` keeps the lanes that have had no turn since."""
    evidence, turns, found = run.facts.evidence, {lane.id: lane.turn for lane in run.lanes}, []
    for ruling in without_lapsed(store, run):
        if ruling.author not in turns:
            if unchanged := {lane: turn for lane, turn in ruling.against.items() if turns.get(lane) == turn}:
                found.append(replace(ruling, against=unchanged))
        elif evidence and ruling.test in evidence.tests_of(ruling.author):
            found.append(ruling)
    return tuple(found)
