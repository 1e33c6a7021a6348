"""Orders a run's lanes, and names the first as the pick if the evidence favours it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from fanlane.compare.agreement import groups, lane_footprint, support
from fanlane.compare.behaviour import Behaviour, behaviours
from fanlane.compare.questions import Question, question
from fanlane.compare.reasons import reason
from fanlane.compare.score import Contender, LaneScore
from fanlane.compare.votes import Votes, count
from fanlane.compare.wording import listed
from fanlane.model.check import Evidence, LaneEvidence, Ruling
from fanlane.model.files import Blobs

__all__ = ["Contender", "Ranked", "rank"]


@dataclass(frozen=True, slots=True)
class Ranked:
    id: str
    reason: str
    is_pick: bool = False
    """Whether the evidence favours it. At most the first is."""
    doubt: str = ""
    """For a first lane that is not the pick, a sentence that says why there is none."""
    question: Question | None = None
    """For a first lane, what the user could say to part it from its rivals."""
    level: tuple[str, ...] = ()
    """For a first lane, itself and the rivals that it is level with or contradicts. More tests could part them."""


def rank(
    lanes: Sequence[Contender], evidence: Evidence | None, blobs: Blobs, rulings: Sequence[Ruling] = ()
) -> list[Ranked]:
    """Best first. Lanes that nothing tells apart keep their order."""
    results = {lane.id: lane.changes for lane in lanes if lane.changes}
    twins = {lane: [each for each in group if each != lane] for group in groups(results) for lane in group}
    footprints = {lane: lane_footprint(changes, blobs) for lane, changes in results.items()}
    changed = [lane for lane in lanes if lane.changes]
    overlaps = support(list(footprints.values()), lambda own, other: _speaks_for(changed[other], changed[own]))
    supports = dict(zip(results, overlaps, strict=True))
    sources = {lane.id: (*lane.read, *lane.kin) for lane in lanes}
    votes = count(evidence, twins, sources, rulings) if evidence else {}
    sound = [
        name
        for name, found in (evidence.lanes if evidence else {}).items()
        if not (found.original or found.check).regressed
    ]
    in_tests = behaviours(votes, _witnesses([lane for lane in changed if lane.id in sound], votes))
    scores = [
        LaneScore(
            lane,
            (evidence.lanes.get(lane.id) if evidence else None) or (LaneEvidence(lane.check) if lane.check else None),
            votes.get(lane.id, Votes()),
            frozenset(evidence.changed_behaviour if evidence else ()),
            twins.get(lane.id, ()),
            footprints.get(lane.id, frozenset()),
            supports.get(lane.id, Fraction(0)),
            sum(each.id in twins.get(lane.id, ()) and _speaks_for(each, lane) for each in changed),
            in_tests.get(lane.id, Behaviour()),
        )
        for lane in lanes
    ]
    scores.sort(key=lambda each: each.key)
    ranked = [Ranked(each.lane.id, reason(each, evidence.referees if evidence else ())) for each in scores]
    if ranked:
        first, rivals = scores[0], [each for each in scores[1:] if each.lane.changes]
        if not first.lane.changes and any(lane.reverts or lane.has_work_elsewhere for lane in lanes):
            doubt = "no lane offers a change of its own"
        elif rivals and all(each.check and each.check.state == "error" for each in (first, *rivals)):
            doubt = "no lane has a verdict"
        else:
            doubt = _unfit(first, bool(evidence and evidence.base.ran_nothing)) or _unfavoured(first, rivals)
        ranked[0] = replace(ranked[0], is_pick=not doubt, doubt=doubt and f"No pick: {doubt}.")
        if evidence and first.lane.changes and first.lane.state == "done" and not first.harm:
            answered = {(each.author, each.test) for each in rulings}
            asked = question(scores, evidence, answered)
            ranked[0] = replace(ranked[0], question=asked, level=_level(first, rivals, asked))
    return ranked


def _witnesses(sound: Sequence[Contender], votes: Mapping[str, Votes]) -> list[str]:
    """A fork is one only where it behaves as none of its kin does."""
    fit = [lane for lane in sound if not lane.read and not votes[lane.id].overruled]
    results = {lane.id: (votes[lane.id].passes, votes[lane.id].fails) for lane in fit}
    return [lane.id for lane in fit if results[lane.id] not in map(results.get, lane.kin)]


def _level(first: LaneScore, rivals: Sequence[LaneScore], asked: Question | None) -> tuple[str, ...]:
    if not first.check or first.check.state == "error":
        return ()
    parted = (*asked.passing, *asked.failing) if asked else ()
    level = [
        each.lane.id
        for each in rivals
        if each.lane.id in parted or (each.by_tests == first.by_tests and each.footprint != first.footprint)
    ]
    return (first.lane.id, *level) if level else ()


def _speaks_for(other: Contender, lane: Contender) -> bool:
    """Whether it is evidence that the two agree. A combined lane or a fork repeats what its sources say."""
    return not (other.read or other.kin) and other.id not in (*lane.read, *lane.kin)


def _unfit(first: LaneScore, base_ran_nothing: bool) -> str:
    """What keeps a lane from being the pick, whatever the others did."""
    name, found, check = first.lane.id, first.evidence, first.check
    if not first.lane.changes:
        return "none changed anything"
    if first.lane.state != "done":
        return f"{name} did not finish"
    if first.lane.conflicts:
        return f"{name} is in conflict with your newer work"
    if not found or not check:
        return f"{name} was not tested"
    if "error" in (check.state, found.check.state) or check.unbuilt:
        return f"{name} has no verdict"
    # A test that most lanes rewrite is no longer the base's. To miss the new form of one, of several, is a detail.
    failing = {failure.name for failure in found.check.failures}.difference(found.check.already_failing)
    is_detail = bool(failing) and failing < set(found.changed_behaviour)
    if first.harm or check.regressed or (found.check.regressed and not is_detail):
        return f"{name} does not pass all that passes on the base"
    if first.votes.overruled:
        return f"{name} goes against your answer"
    if (first.fails_its_own and not is_detail) or (check.state != "passed" and not check.failures):
        return f"{name} fails its check"
    if base_ran_nothing and check.state != "passed":
        return f"no test passes on the base, and {name} fails its check too"
    return ""


def _shows_the_same(first: Votes, other: Votes) -> bool:
    """Tests of their private names may differ, but are not enough: they say nothing of the other lane."""
    differing = first.shown ^ other.shown
    if differing and (first.missed_proofs or any(not author for author, _ in differing)):
        return False
    return not first.shown.isdisjoint(other.shown)


def _unfavoured(first: LaneScore, rivals: Sequence[LaneScore]) -> str:
    """Why the evidence does not favour the first lane. A smaller diff ranks higher, but does not make a pick."""
    assert first.evidence and first.check
    name, shown = first.lane.id, first.votes.shown
    if first.evidence.reach == "tests" and any(each.evidence and each.evidence.reach != "tests" for each in rivals):
        return f"{name} changes only tests"
    if first.keeps_old_behaviour:
        return f"{name} keeps the behaviour that most lanes change"
    if not shown and first.votes.missed_proofs:
        return f"{name} fails a new test, as the base does, and no test shows that it fixes anything"
    # Numbers rank lanes, but many that miss a case are no reason to pass over one that handles it.
    peers = (each for each in rivals if each.by_facts == first.by_facts and not each.fails_its_own)
    if better := [each.lane.id for each in peers if each.votes.proofs.keys() > first.votes.proofs.keys()]:
        return f"{name} passes only some of the new tests that pass with {listed(better, 4)}"
    level = [each for each in rivals if each.by_tests == first.by_tests]
    if not shown and first.check.state != "passed" and len(level) == len(rivals):
        return f"{name} fixes none of the tests that fail on the base"
    unlike = [each for each in level if each.footprint != first.footprint]
    # Lanes that pass the same proofs are all right, as far as is known, and any of them will do.
    unlike = [each for each in unlike if not _shows_the_same(first.votes, each.votes)]

    def agreeing(one: LaneScore, others: Sequence[LaneScore]) -> int:
        alike = (each for each in others if each is not one and each.footprint == one.footprint)
        return sum(_speaks_for(each.lane, one.lane) for each in alike)

    if unlike and agreeing(first, level) <= max(agreeing(each, unlike) for each in unlike):
        return f"the tests do not tell {name} from {listed([each.lane.id for each in unlike], 4)}"
    return ""
