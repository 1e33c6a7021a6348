"""A referee: the offer of one, what its tests show, and its opinion."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from fanlane.compare.belief import finding
from fanlane.compare.wording import listed
from fanlane.model.lane import Lane, LaneSpec
from fanlane.model.run import Run, Tally
from fanlane.model.text import counted, one_line
from fanlane.protocol import wire
from fanlane.views import markdown, words
from fanlane.views.actions import action, lane_actions

if TYPE_CHECKING:
    from fanlane.service.lanes.refereeing import Candidates
    from fanlane.service.review.comparing import Ranking

OPINION = "Its opinion, which does not count"
_TITLES = {"review": "Read its tests", "accept": "Accept its tests", "conversation": "Show its conversation"}


def planned(spec: LaneSpec | None) -> str:
    """For the confirmation."""
    return f"{_terms(spec)}; it starts once, if the best lanes are level or contradict each other" if spec else ""


def started(lane: Lane) -> str:
    return f"Lane {lane.id} referees {words.lanes_named(lane.read)}: {_terms(lane.spec)}."


def _terms(spec: LaneSpec) -> str:
    paid = [f"paid by {'; '.join(spec.payers)}", _limit(spec.policy.budget)] if spec.payers else ["with no key"]
    return one_line(", ".join([spec.label, *paid]), 600)


def _limit(budget: float | None) -> str:
    return f"up to {words.money(budget)}" if budget else "with no budget"


def choice(run: Run, found: "Candidates", budget: float | None) -> wire.Reply:
    budget = found.budget if budget is None else budget
    given: dict[str, Any] = {"run": run.id, "budget": budget}
    titles = {name: one_line(words.joined(name, detail), 400) for name, detail in found.agents.items()}
    agents = [action("referee-agent", title, "referee", agent=name, **given) for name, title in titles.items()]
    ask = wire.Input(argument="command", prompt=f"Run {run.id}: the shell command that referees", kind="line")
    program = action("referee-command", "A shell command", "referee", ask, **given)
    message = f"Run {run.id}: Who should referee, {_limit(budget)}?"
    return wire.Reply(message=message, actions=[*agents, program], is_choice=True)


def offer(run: Run, ranking: "Ranking") -> str:
    """Why a referee may help. It is not offered again once one has finished."""
    if not ranking.level or any(lane.is_referee and lane.state == "done" for lane in run.lanes):
        return ""
    *others, last = sorted(ranking.level)
    lanes = f"{words.listed(others, 8)} and {last}"
    if ranking.question:
        return f"Lanes {lanes} contradict each other. A referee can write tests that tell them apart."
    return f"By the tests alone, lanes {lanes} are level. A referee can write tests that tell them apart."


def referees(run: Run) -> list[wire.Referee]:
    return [
        wire.Referee(
            lane=lane.id,
            title=f"Lane {lane.id} ({words.agent(lane)})",
            finding=found_by(run, lane),
            opinion=lane.summary if lane.state == "done" else "",
            actions=list(_actions(run, lane)),
        )
        for lane in run.lanes
        if lane.is_referee
    ]


def _actions(run: Run, lane: Lane) -> Iterator[wire.Action]:
    for each in lane_actions(run, lane, run.tallies.get(lane.id, Tally())):
        if each.id in _TITLES:
            yield each.model_copy(update={"title": _TITLES[each.id]})


def found_by(run: Run, lane: Lane) -> str:
    """What its tests show, and how far they count."""
    evidence = run.facts.evidence
    if not lane.has_ended:
        return f"It is still {lane.state}."
    if lane.state != "done":
        return f"It did not finish ({words.latest(lane) or words.state(lane)}), so no test of its counts."
    if not lane.files:
        return "Its tests are part of the base now." if lane.absorbed else "It wrote no test."
    if lane.conflicts:
        return "Its tests conflict with your newer work, so they do not count."
    if not evidence or lane.id not in evidence.referees:
        return "Its tests have not been run on the lanes as they are now."
    found = finding(evidence, lane.id)
    sentences = [
        found.parting and f"The lanes differ on {_named(found.parting)}, which the ranking counts.",
        found.passed_by_all and f"Every lane passes {_named(found.passed_by_all)}.",
        found.passed_by_none
        and f"No lane passes {_named(found.passed_by_none)}: either the referee is wrong, or every lane is. "
        "The ranking leaves that out.",
        found.private and f"Only one lane can run {_named(found.private)}, which does not count.",
    ]
    return " ".join(each for each in sentences if each) or "The check names no new test of its, and none fails."


def _named(tests: tuple[str, ...]) -> str:
    if tests == ("",):
        return "the check with its tests"
    return listed(tests) if len(tests) < 3 else f"{counted(len(tests), 'test')} ({listed(tests, 2)})"


def in_markdown(referee: wire.Referee) -> list[list[str]]:
    opinion = [f"{OPINION}:", "", markdown.fenced(referee.opinion, "text")] if referee.opinion else []
    return [[f"**{markdown.escaped(referee.title)}**: {markdown.escaped(referee.finding)}"], opinion]
